# yaml-language-server: $schema=../../../environment.schema.json
project: osdu
location: westus3
owner: platform@example.com

# These three ids are placeholders. They work in the sandbox, and are refused for Azure.
subscriptionId: 00000000-0000-0000-0000-000000000001
tenantId: 00000000-0000-0000-0000-000000000002
access: { clusterAdmins: [{ id: 00000000-0000-0000-0000-000000000003, type: Group }] }

cluster: { systemPool: hosted }
dns: { zone: example.com, resourceGroup: rg-dns }
keyVault: true
pools: { platform: { limits: { cpu: "64", memory: 256Gi } } }
# The API server calls ECK's webhook, and ECK calls Elasticsearch. Neither caller has a sidecar.
namespaces: { elastic-system: { mesh: false }, elastic: { mesh: false } }

databases:
  pg:
    namespace: platform
    # prettier-ignore
    databases: [partition, entitlements, legal, schema, storage, file, dataset, register, workflow, well_delivery,
      seismic, reservoir, keycloak, airflow]

x-osm: &osm # Each database is named as its owner is.
  OSM_POSTGRES_URL: { template: "jdbc:postgresql://pg-rw.platform:5432/{OSM_POSTGRES_USERNAME}" }
  POSTGRES_DATASOURCE_URL_SYSTEM: { template: "{OSM_POSTGRES_URL}" }
  POSTGRES_DB_USERNAME_SYSTEM: { template: "{OSM_POSTGRES_USERNAME}" }
  POSTGRES_DB_PASSWORD_SYSTEM: { template: "{OSM_POSTGRES_PASSWORD}" }
x-minio: &minio
  MINIO_ACCESS_KEY: { template: "{minio-root/rootUser}" }
  MINIO_SECRET_KEY: { template: "{minio-root/rootPassword}" }
  AWS_REGION: us-east-1
x-openid: &openid
  OPENID_PROVIDER_URL: http://keycloak.platform:8080/realms/osdu
  OPENID_PROVIDER_CLIENT_ID: datafier
  OPENID_PROVIDER_CLIENT_SECRET: { template: "{keycloak/DATAFIER_SECRET}" }
x-elastic: &elastic
  ELASTIC_HOST_SYSTEM: elasticsearch-es-http.elastic.svc
  ELASTIC_PORT_SYSTEM: "9200"
  ELASTIC_USER_SYSTEM: { template: "{es-user/username}" }
  ELASTIC_PASS_SYSTEM: { template: "{es-user/password}" }
x-redis: &redis { REDIS_PASSWORD: { template: "{redis-credentials/redis-password}" } }

secrets:
  # Where each value starts. Keys that encrypt data are in the vault, which outlives the cluster.
  keycloak: { keys: { KC_BOOTSTRAP_ADMIN_PASSWORD: { generate: 32 }, DATAFIER_SECRET: { generate: 32 } } }
  rabbitmq: { keys: { RABBITMQ_DEFAULT_USER: osdu, RABBITMQ_DEFAULT_PASS: { generate: 32 } } }
  redis-credentials: { keys: { redis-password: { generate: 32 } } }
  minio-root: { keys: { rootUser: osdu, rootPassword: { generate: 32 } } }
  es-user: { type: kubernetes.io/basic-auth, keys: { username: osdu, password: { generate: 32 }, roles: superuser } }
  airflow-secrets:
    keys:
      connection: { template: "{pg-airflow/uri}" }
      admin-password: { generate: 32 }
      api-secret-key: { generate: 32 }
      jwt-secret: { generate: 64 }
  airflow-fernet: { keys: { fernet-key: { keyVault: airflow-fernet-key } } }
  tables:
    keys:
      DATABASES:
        template: "{pg-partition/uri} {pg-entitlements/uri} {pg-legal/uri} {pg-schema/uri} {pg-storage/uri}
          {pg-file/uri} {pg-dataset/uri} {pg-register/uri} {pg-workflow/uri} {pg-well-delivery/uri}"
  register-kms-secret: { keys: { ENCRYPTION_KEY: { keyVault: register-encryption-key } } }

  # The same values, under the names and keys that OSDU's charts read.
  datafier-secret: { keys: *openid }
  storage-keycloak-secret: { keys: *openid }
  file-keycloak-secret: { keys: *openid }
  indexer-keycloak-secret: { keys: *openid }
  notification-keycloak-secret: { keys: *openid }
  register-keycloak-secret: { keys: *openid }
  workflow-keycloak-secret: { keys: *openid }
  entitlements-redis-secret: { keys: *redis }
  storage-redis-secret: { keys: *redis }
  search-redis-secret: { keys: *redis }
  indexer-redis-secret: { keys: *redis }
  dataset-redis-secret: { keys: *redis }
  notification-redis-secret: { keys: *redis }
  legal-minio-secret: { keys: *minio }
  schema-minio-secret: { keys: *minio }
  storage-minio-secret: { keys: *minio }
  file-minio-secret: { keys: *minio }
  policy-minio-secret: { keys: *minio }
  minio-bootstrap-secret: { keys: { <<: *minio, MINIO_HOST: "http://minio.platform", MINIO_PORT: "9000" } }
  elastic-bootstrap-secret: { keys: *elastic }
  search-elastic-secret: { keys: *elastic }
  indexer-elastic-secret: { keys: *elastic }
  rabbitmq-secret:
    keys: { RABBITMQ_ADMIN_USERNAME: osdu, RABBITMQ_ADMIN_PASSWORD: { template: "{rabbitmq/RABBITMQ_DEFAULT_PASS}" } }
  workflow-airflow-secret:
    keys: { AIRFLOW_USERNAME: admin, AIRFLOW_PASSWORD: { template: "{airflow-secrets/admin-password}" } }
  legal-postgres-secret:
    keys: { <<: *osm, OSM_POSTGRES_USERNAME: legal, OSM_POSTGRES_PASSWORD: { template: "{pg-legal/password}" } }
  schema-postgres-secret:
    keys: { <<: *osm, OSM_POSTGRES_USERNAME: schema, OSM_POSTGRES_PASSWORD: { template: "{pg-schema/password}" } }
  storage-postgres-secret:
    keys: { <<: *osm, OSM_POSTGRES_USERNAME: storage, OSM_POSTGRES_PASSWORD: { template: "{pg-storage/password}" } }
  file-postgres-secret:
    keys: { <<: *osm, OSM_POSTGRES_USERNAME: file, OSM_POSTGRES_PASSWORD: { template: "{pg-file/password}" } }
  dataset-postgres-secret:
    keys: { <<: *osm, OSM_POSTGRES_USERNAME: dataset, OSM_POSTGRES_PASSWORD: { template: "{pg-dataset/password}" } }
  register-postgres-secret:
    keys: { <<: *osm, OSM_POSTGRES_USERNAME: register, OSM_POSTGRES_PASSWORD: { template: "{pg-register/password}" } }
  workflow-postgres-secret:
    keys: { <<: *osm, OSM_POSTGRES_USERNAME: workflow, OSM_POSTGRES_PASSWORD: { template: "{pg-workflow/password}" } }
  partition-postgres-secret:
    keys:
      <<: [*osm, { OSM_POSTGRES_USERNAME: partition, PARTITION_POSTGRES_DB_NAME: partition }]
      OSM_POSTGRES_PASSWORD: { template: "{pg-partition/password}" }
  wellbore-postgres-secret:
    keys:
      <<: [*osm, { OSM_POSTGRES_USERNAME: well_delivery, WELLBORE_POSTGRES_DB_NAME: well_delivery }]
      OSM_POSTGRES_PASSWORD: { template: "{pg-well-delivery/password}" }
  entitlements-multi-tenant-postgres-secret:
    keys:
      ENT_PG_URL_SYSTEM: &entitlements-url jdbc:postgresql://pg-rw.platform:5432/entitlements
      ENT_PG_USER_SYSTEM: entitlements
      ENT_PG_PASS_SYSTEM: { template: "{pg-entitlements/password}" }
      ENT_PG_SCHEMA_OSDU: entitlements
      SPRING_DATASOURCE_URL: *entitlements-url
      SPRING_DATASOURCE_USERNAME: entitlements
      SPRING_DATASOURCE_PASSWORD: { template: "{pg-entitlements/password}" }

x-containers: # For the patches. An item without a name stands for every container.
  service: &service
    resources: { requests: { cpu: 200m, memory: 512Mi }, limits: { cpu: "1", memory: 1Gi } }
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
  spring: &spring
    livenessProbe: { httpGet: { path: /health/liveness, port: 8081 }, initialDelaySeconds: 250 }
    readinessProbe: { httpGet: { path: /health/readiness, port: 8081 } }
  bootstrap: &bootstrap { livenessProbe: { exec: { command: ["true"] } } } # It does its work once, and stays.
  retries: &retries { env: [{ name: RABBITMQ_RETRY_DELAY, value: "0" }, { name: RABBITMQ_RETRY_LIMIT, value: "0" }] }
  eck: &eck { name: manager, livenessProbe: &webhook { tcpSocket: { port: 9443 } }, readinessProbe: *webhook }
  password: &password # ECK makes this Secret.
    env:
      - name: ELASTICSEARCH_PASSWORD
        valueFrom: { secretKeyRef: { name: elasticsearch-es-elastic-user, key: elastic } }
  minio: &minio-probes
    livenessProbe: { httpGet: { path: /minio/health/live, port: 9000 }, initialDelaySeconds: 30 }
    readinessProbe: { httpGet: { path: /minio/health/ready, port: 9000 } }
  keycloak: &keycloak-probes
    startupProbe: { tcpSocket: null, httpGet: { path: /health/started, port: 9000 } }
    livenessProbe: { tcpSocket: null, httpGet: { path: /health/live, port: 9000 } }
    readinessProbe: { tcpSocket: null, httpGet: { path: /health/ready, port: 9000 } }
  port: &port { livenessProbe: &tcp { httpGet: null, tcpSocket: { port: 8080 } }, readinessProbe: *tcp }
  proxy: &proxy { name: istio-proxy, $patch: delete } # Its image, `auto`, has no tag, which Safeguards refuses.
x-pod: &pod { securityContext: { seccompProfile: { type: RuntimeDefault } }, containers: [*service] }
x-patches:
  - &pods { kind: Deployment, merge: { spec: { template: { spec: *pod } } } }
  - &java { kind: Deployment, merge: { spec: { template: { spec: { containers: [*spring] } } } } }
  - &listens { kind: Deployment, merge: { spec: { template: { spec: { containers: [*port] } } } } }
  - &idle { kind: Deployment, merge: { spec: { template: { spec: { containers: [*bootstrap] } } } } }
  - &no-retry { kind: Deployment, merge: { spec: { template: { spec: { containers: [*retries] } } } } }
  - &no-proxy { kind: Deployment, name: opa, merge: { spec: { template: { spec: { containers: [*proxy] } } } } }
x-worker: &worker
  namespace: osdu
  version: 0.0.7-latest
  valuesFiles: [./values/osdu.yaml]
  pool: platform
  dependsOn: [entitlements]
  patch: [*pods, *java]
x-api: &api { <<: *worker, host: osdu.example.com, timeout: 15m }

apps:
  storage-classes: { namespace: platform, manifests: ./k8s/storage-classes.yaml }
  common: { namespace: osdu, manifests: ./k8s/common.yaml }
  tables:
    image: ghcr.io/cloudnative-pg/postgresql:18.4-system-trixie
    job: true
    database: pg
    command: [sh, -ec, 'for uri in $DATABASES; do psql "$uri" -v ON_ERROR_STOP=1 -1 -f /tables.sql; done']
    envFrom: [tables]
    files: { /tables.sql: ./files/tables.sql }
  elastic-operator:
    namespace: elastic-system
    chart: eck-operator
    repository: https://helm.elastic.co
    version: 3.3.0
    patch: [{ kind: StatefulSet, merge: { spec: { template: { spec: { containers: [*eck] } } } } }]
  elasticsearch:
    namespace: elastic
    manifests: ./k8s/elasticsearch.yaml
    readyWhen: { status.health: green }
    secrets: [es-user]
    dependsOn: [elastic-operator, storage-classes]
  kibana:
    namespace: elastic
    manifests: ./k8s/kibana.yaml
    readyWhen: { status.health: green }
    host: kibana.example.com
    service: kibana-kb-http
    port: 5601
    dependsOn: [elasticsearch]
  elastic-bootstrap:
    namespace: elastic
    chart: oci://community.opengroup.org:5555/osdu/platform/deployment-and-operations/base-containers-cimpl/elastic-bootstrap/cimpl-helm/elastic-bootstrap
    version: 0.0.7-latest
    valuesFiles: [./values/elastic-bootstrap.yaml]
    secrets: [elastic-bootstrap-secret, search-elastic-secret, indexer-elastic-secret]
    dependsOn: [elasticsearch]
    patch: [*pods, *idle, { kind: Deployment, merge: { spec: { template: { spec: { containers: [*password] } } } } }]
  redis:
    namespace: platform
    chart: oci://registry-1.docker.io/bitnamicharts/redis
    version: 24.1.3
    valuesFiles: [./values/redis.yaml]
    pool: platform
    secrets: [redis-credentials]
    dependsOn: [storage-classes]
  minio:
    namespace: platform
    chart: minio
    repository: https://charts.min.io/
    version: 5.4.0
    valuesFiles: [./values/minio.yaml]
    pool: platform
    secrets: [minio-root]
    patch: [{ kind: Deployment, merge: { spec: { template: { spec: { containers: [*minio-probes] } } } } }]
  rabbitmq:
    namespace: platform
    image: rabbitmq:4.1.0-management-alpine
    cpu: { request: 250m, limit: "1" }
    memory: { request: 512Mi, limit: 1Gi }
    ports: { amqp: { port: 5672, protocol: tcp }, management: 15672 }
    envFrom: [rabbitmq]
    files: { /etc/rabbitmq/conf.d/20-osdu.conf: ./files/rabbitmq.conf }
    volumes: { /var/lib/rabbitmq/mnesia: 8Gi }
  queues:
    namespace: platform
    image: curlimages/curl:8.12.1
    job: true
    command: [sh, /queues.sh]
    envFrom: [rabbitmq]
    files: { /queues.sh: ./files/queues.sh }
    dependsOn: [rabbitmq]
  keycloak:
    namespace: platform
    image: quay.io/keycloak/keycloak:26.5.4
    args: [start, --import-realm]
    replicas: 1
    cpu: { request: 500m, limit: "2" }
    memory: { request: 1Gi, limit: 2Gi }
    ports: { web: 8080, management: 9000 }
    host: keycloak.example.com
    database: pg/keycloak
    env: { KC_DB_URL: { secret: pg-keycloak, key: jdbc-uri } }
    envFrom: [keycloak]
    files:
      /opt/keycloak/conf/keycloak.conf: ./files/keycloak.conf
      /opt/keycloak/data/import/osdu-realm.json: ./files/realm.json
    patch: [{ kind: Deployment, merge: { spec: { template: { spec: { containers: [*keycloak-probes] } } } } }]
  airflow:
    namespace: platform
    chart: airflow
    repository: https://airflow.apache.org
    version: 1.19.0
    valuesFiles: [./values/airflow.yaml]
    database: pg/airflow
    secrets: [airflow-secrets, airflow-fernet]
    host: airflow.example.com
    service: airflow-api-server
    port: 8080
    timeout: 15m

  partition:
    <<: *api
    chart: oci://community.opengroup.org:5555/osdu/platform/system/partition/cimpl-helm/core-plus-partition-deploy
    path: /api/partition
    database: pg/partition
    secrets: [partition-postgres-secret]
    dependsOn: [common, tables]
    patch: [*pods, { <<: *java, name: partition }, { <<: *idle, name: partition-bootstrap }]
  entitlements:
    <<: *api
    chart: oci://community.opengroup.org:5555/osdu/platform/security-and-compliance/entitlements/cimpl-helm/core-plus-entitlements-deploy
    path: /api/entitlements
    database: pg/entitlements
    secrets: [entitlements-multi-tenant-postgres-secret, entitlements-redis-secret, datafier-secret]
    dependsOn: [partition, keycloak, redis]
    patch: [*pods, { <<: *java, name: entitlements }, { <<: *idle, name: entitlements-bootstrap }]
  legal:
    <<: *api
    chart: oci://community.opengroup.org:5555/osdu/platform/security-and-compliance/legal/cimpl-helm/core-plus-legal-deploy
    path: /api/legal
    database: pg/legal
    secrets: [legal-postgres-secret, legal-minio-secret, rabbitmq-secret, datafier-secret]
    dependsOn: [entitlements, minio, queues]
    patch: [*pods, *java, { kind: CronJob, merge: { spec: { jobTemplate: { spec: { template: { spec: *pod } } } } } }]
  schema:
    <<: *api
    chart: oci://community.opengroup.org:5555/osdu/platform/system/schema-service/cimpl-helm/core-plus-schema-deploy
    path: /api/schema-service
    database: pg/schema
    secrets: [schema-postgres-secret, schema-minio-secret, rabbitmq-secret, datafier-secret]
    dependsOn: [entitlements, minio, queues]
    patch: [*pods, { <<: *java, name: schema }, { <<: *idle, name: schema-bootstrap }]
  storage:
    <<: *api
    chart: oci://community.opengroup.org:5555/osdu/platform/system/storage/cimpl-helm/core-plus-storage-deploy
    path: /api/storage
    database: pg/storage
    secrets: [storage-postgres-secret, storage-minio-secret, storage-redis-secret, storage-keycloak-secret]
    dependsOn: [legal]
    patch: [*pods, *java, *no-retry]
  file:
    <<: *api
    chart: oci://community.opengroup.org:5555/osdu/platform/system/file/cimpl-helm/core-plus-file-deploy
    path: /api/file
    database: pg/file
    secrets: [file-postgres-secret, file-minio-secret, file-keycloak-secret]
    dependsOn: [legal]
  search:
    <<: *api
    chart: oci://community.opengroup.org:5555/osdu/platform/system/search-service/cimpl-helm/core-plus-search-deploy
    path: /api/search
    secrets: [search-elastic-secret, search-redis-secret]
    dependsOn: [storage, elastic-bootstrap]
  indexer:
    <<: *api
    chart: oci://community.opengroup.org:5555/osdu/platform/system/indexer-service/cimpl-helm/core-plus-indexer-deploy
    path: /api/indexer
    secrets: [indexer-elastic-secret, indexer-redis-secret, indexer-keycloak-secret, rabbitmq-secret]
    dependsOn: [storage, elastic-bootstrap]
    patch: [*pods, *java, *no-retry]
  dataset:
    <<: *api
    chart: oci://community.opengroup.org:5555/osdu/platform/system/dataset/cimpl-helm/core-plus-dataset-deploy
    path: /api/dataset
    database: pg/dataset
    secrets: [dataset-postgres-secret, dataset-redis-secret]
    dependsOn: [storage]
  register:
    <<: *api
    chart: oci://community.opengroup.org:5555/osdu/platform/system/register/cimpl-helm/core-plus-register-deploy
    path: /api/register
    database: pg/register
    secrets: [register-postgres-secret, register-keycloak-secret, register-kms-secret, rabbitmq-secret]
    dependsOn: [entitlements, queues]
  notification:
    <<: *api
    chart: oci://community.opengroup.org:5555/osdu/platform/system/notification/cimpl-helm/core-plus-notification-deploy
    path: /api/notification
    secrets: [notification-keycloak-secret, notification-redis-secret, rabbitmq-secret]
    dependsOn: [entitlements, queues]
    patch: [*pods, { <<: *listens, name: notification }]
  policy:
    <<: *api
    chart: oci://community.opengroup.org:5555/osdu/platform/security-and-compliance/policy/cimpl-helm/core-plus-policy-deploy
    path: /api/policy
    secrets: [policy-minio-secret, minio-bootstrap-secret]
    dependsOn: [entitlements, minio]
    patch: [*no-proxy, *pods, { <<: *listens, name: policy }]
  secret:
    <<: *api
    chart: oci://community.opengroup.org:5555/osdu/platform/security-and-compliance/secret/cimpl-helm/core-plus-secret-deploy
    path: /api/secret
  workflow:
    <<: *api
    chart: oci://community.opengroup.org:5555/osdu/platform/data-flow/ingestion/ingestion-workflow/cimpl-helm/core-plus-workflow-deploy
    path: /api/workflow
    database: pg/workflow
    secrets: [workflow-postgres-secret, workflow-keycloak-secret, workflow-airflow-secret, rabbitmq-secret]
    dependsOn: [storage, airflow]
    patch: [*pods, { <<: *java, name: workflow }, { <<: *idle, name: workflow-bootstrap }]
  unit:
    <<: *api
    chart: oci://community.opengroup.org:5555/osdu/platform/system/reference/unit-service/cimpl-helm/core-plus-unit-deploy
    path: /api/unit
  crs-conversion:
    <<: *api
    chart: oci://community.opengroup.org:5555/osdu/platform/system/reference/crs-conversion-service/cimpl-helm/core-plus-crs-conversion-deploy
    path: /api/crs/converter
  crs-catalog:
    <<: *api
    chart: oci://community.opengroup.org:5555/osdu/platform/system/reference/crs-catalog-service/cimpl-helm/core-plus-crs-catalog-deploy
    path: /api/crs/catalog
  wellbore:
    <<: *api
    chart: oci://community.opengroup.org:5555/osdu/platform/domain-data-mgmt-services/wellbore/cimpl-helm/core-plus-wellbore-deploy
    path: /api/os-wellbore-ddms
    database: pg/well_delivery
    secrets: [wellbore-postgres-secret]
    dependsOn: [storage]
  wellbore-worker:
    <<: *worker
    chart: oci://community.opengroup.org:5555/osdu/platform/domain-data-mgmt-services/wellbore/cimpl-helm/core-plus-wellbore-worker-deploy
    dependsOn: [wellbore]
  eds-dms:
    <<: *api
    chart: oci://community.opengroup.org:5555/osdu/platform/data-flow/enrichment/eds-dms/cimpl-helm/core-plus-eds-dms-deploy
    path: /api/eds
    dependsOn: [storage]
