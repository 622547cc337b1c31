airflowVersion: 3.1.7
defaultAirflowTag: 3.1.7
executor: KubernetesExecutor
postgresql: { enabled: false }
redis: { enabled: false }
statsd: { enabled: false }

data: { metadataSecretName: airflow-secrets }
apiSecretKeySecretName: airflow-secrets
jwtSecretName: airflow-secrets
fernetKeySecretName: airflow-fernet
secret: [{ envName: ADMIN_PASSWORD, secretName: airflow-secrets, secretKey: admin-password }]

# As values, and not as `pool`, so that the hooks and the pods that the scheduler starts get them too.
# The label lets a pod through to the database.
labels: { app.kubernetes.io/instance: airflow }
nodeSelector: { workload: platform }
tolerations: [{ key: workload, value: platform, effect: NoSchedule }]

apiServer: &sized
  resources: { requests: { cpu: 250m, memory: 512Mi }, limits: { cpu: "1", memory: 1Gi } }
scheduler: *sized
dagProcessor: *sized
triggerer: *sized
workers: *sized
migrateDatabaseJob: *sized
createUserJob:
  <<: *sized
  args:
    - bash
    - -c
    - exec airflow users create -r Admin -u admin -e admin@example.com -f OSDU -l Admin -p "$ADMIN_PASSWORD"
