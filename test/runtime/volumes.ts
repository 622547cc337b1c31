import { volumeName } from "../../lib/model/volumes";

function template(path, size) {
  const metadata = { name: volumeName(path), annotations: { "drydock/mount-path": path } };
  return { metadata, spec: { resources: { requests: { storage: size } } } };
}

/** A claim as a StatefulSet makes it. */
export function claim({
  app = "queue",
  namespace = "shop",
  path = "/data",
  size = "8Gi",
  replica = 0,
  bound = true,
} = {}) {
  const { metadata, spec } = template(path, size);
  const name = `${metadata.name}-${app}-${replica}`;
  return {
    kind: "PersistentVolumeClaim",
    metadata: { ...metadata, name, namespace, uid: name },
    spec: { ...spec, volumeName: bound ? `pv-${name}` : undefined },
    status: { capacity: bound ? { storage: size } : undefined },
  };
}

export function statefulSet({ app = "queue", replicas = 1, volumes = { "/data": "8Gi" } } = {}) {
  const volumeClaimTemplates = Object.entries(volumes).map(([path, size]) => template(path, size));
  return { kind: "StatefulSet", metadata: { name: app, namespace: "shop" }, spec: { replicas, volumeClaimTemplates } };
}
