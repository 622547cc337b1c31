apiVersion: v1
kind: ConfigMap
metadata: { name: osdu-config }
data: { domain: example.com, cimpl_tenant: osdu }
---
# The charts' bootstraps and CronJobs run as this.
apiVersion: v1
kind: ServiceAccount
metadata: { name: bootstrap-sa }
---
# The services look for RabbitMQ in their own namespace.
apiVersion: v1
kind: Service
metadata: { name: rabbitmq }
spec: { type: ExternalName, externalName: rabbitmq.platform.svc.cluster.local }
