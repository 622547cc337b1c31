mode: standalone
existingSecret: minio-root
persistence: { storageClass: managed-csi, size: 10Gi }
# One pod at a time can have the disk.
deploymentUpdate: { type: Recreate }
resources: { requests: { cpu: 250m, memory: 256Mi }, limits: { cpu: "1", memory: 1Gi } }
# The chart's default is an administrator with a published password.
users: []
buckets:
  - { name: refi-opa-policies }
  - { name: refi-osdu-records }
  - { name: refi-osdu-schema }
  - { name: refi-osdu-system-schema }
