# For all of OSDU's services. Each chart takes the values that it knows.
global: { domain: example.com, dataPartitionId: osdu, onPremEnabled: true }
data:
  logLevel: INFO
  imagePullPolicy: IfNotPresent
  sharedTenantName: osdu
  groupId: group
  bootstrapServiceAccountName: bootstrap-sa
  cronJobServiceAccountName: bootstrap-sa

  bucketPrefix: refi
  bucketName: refi-opa-policies
  minioExternalEndpoint: http://minio.platform:9000
  minioUIEndpoint: http://minio.platform:9001
  elasticHost: elasticsearch-es-http.elastic.svc
  elasticPort: "9200"
  rabbitmqHost: rabbitmq.platform
  osduAirflowUrl: http://airflow-api-server.platform:8080

  # Without these, each of the five charts runs a Redis of its own.
  redisEntHost: &redis redis-master.platform
  redisStorageHost: *redis
  redisSearchHost: *redis
  redisIndexerHost: *redis
  redisDatasetHost: *redis
