apiVersion: kibana.k8s.elastic.co/v1
kind: Kibana
metadata: { name: kibana }
spec:
  version: 8.15.2
  count: 1
  elasticsearchRef: { name: elasticsearch }
  config: { server.publicBaseUrl: "https://kibana.example.com" }
  # TLS ends at the gateway.
  http: { tls: { selfSignedCertificate: { disabled: true } } }
  podTemplate:
    spec:
      nodeSelector: { workload: platform }
      tolerations: [{ key: workload, value: platform, effect: NoSchedule }]
      securityContext: { seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: kibana
          resources: { requests: { cpu: 500m, memory: 1Gi }, limits: { cpu: "1", memory: 2Gi } }
          livenessProbe: { tcpSocket: { port: 5601 }, initialDelaySeconds: 60, periodSeconds: 30 }
