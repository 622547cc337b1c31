import { namespace } from "../cluster/built-ins";
import type { Manifest } from "../cluster/objects";

const name = "invoices";
const metadata = { namespace: "billing", name };
const labels = { app: name };
const probe = { tcpSocket: { port: 8080 } };

const pod = {
  containers: [
    {
      name,
      image: "sharedimages.azurecr.io/invoices:3.2.0",
      resources: { requests: { cpu: "100m", memory: "128Mi" } },
      readinessProbe: probe,
      livenessProbe: probe,
      envFrom: [{ secretRef: { name } }],
      volumeMounts: [{ name: "data", mountPath: "/data" }],
    },
  ],
  volumes: [{ name: "data", persistentVolumeClaim: { claimName: name } }],
};

/** Another team's namespaces, and their app, which has a Secret and a disk to lose. */
export const OTHER_TEAMS_OBJECTS: readonly Manifest[] = [
  ...[metadata.namespace, "node-agents"].map(namespace),
  { apiVersion: "v1", kind: "Secret", metadata, stringData: { API_KEY: "not for other teams" } },
  {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata,
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "4Gi" } } },
  },
  {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata,
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } },
  },
  {
    apiVersion: "v1",
    kind: "Service",
    metadata,
    spec: { selector: labels, ports: [{ port: 80, targetPort: 8080 }] },
  },
];
