# PostgreSQL and RabbitMQ need none: drydock keeps their disks in a class of its own.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: { name: elasticsearch }
provisioner: disk.csi.azure.com
parameters: { skuName: Premium_LRS, cachingMode: ReadOnly }
reclaimPolicy: Retain
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: { name: redis }
provisioner: disk.csi.azure.com
parameters: { skuName: Premium_LRS, cachingMode: ReadOnly }
reclaimPolicy: Retain
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
