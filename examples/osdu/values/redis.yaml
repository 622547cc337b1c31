# Bitnami keeps its versioned images under another name, which the chart takes only with this switch.
global: { security: { allowInsecureImages: true } }
image: { repository: bitnamilegacy/redis, tag: 8.2.1-debian-12-r0 }
auth: { existingSecret: redis-credentials, existingSecretPasswordKey: redis-password }
master: &server
  persistence: { storageClass: redis, size: 8Gi }
  resources: { requests: { cpu: 250m, memory: 256Mi }, limits: { cpu: "1", memory: 1Gi } }
replica: { <<: *server, replicaCount: 2 }
