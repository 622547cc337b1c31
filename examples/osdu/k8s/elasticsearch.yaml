apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata: { name: elasticsearch }
spec:
  version: 8.15.2
  # The user that OSDU's services sign in as.
  auth: { fileRealm: [{ secretName: es-user }] }
  # ECK gives two Services on port 9200 the same selector, which Safeguards refuses.
  http:
    service:
      spec:
        selector: { elasticsearch.k8s.elastic.co/cluster-name: elasticsearch, serves: http }
  nodeSets:
    - name: default
      count: 3
      config: { node.store.allow_mmap: false }
      volumeClaimTemplates:
        - metadata: { name: elasticsearch-data }
          spec:
            accessModes: [ReadWriteOnce]
            storageClassName: elasticsearch
            resources: { requests: { storage: 128Gi } }
      podTemplate:
        metadata: { labels: { serves: http } }
        spec:
          nodeSelector: { workload: platform }
          tolerations: [{ key: workload, value: platform, effect: NoSchedule }]
          securityContext: { fsGroup: 1000, seccompProfile: { type: RuntimeDefault } }
          topologySpreadConstraints:
            - maxSkew: 1
              topologyKey: topology.kubernetes.io/zone
              whenUnsatisfiable: ScheduleAnyway
              labelSelector: { matchLabels: { elasticsearch.k8s.elastic.co/cluster-name: elasticsearch } }
          containers:
            - name: elasticsearch
              resources: { requests: { cpu: "1", memory: 4Gi }, limits: { cpu: "2", memory: 4Gi } }
              livenessProbe: { tcpSocket: { port: 9200 }, initialDelaySeconds: 90, periodSeconds: 30 }
---
# For elastic-bootstrap, whose chart does not make it.
apiVersion: v1
kind: ServiceAccount
metadata: { name: bootstrap-sa }
