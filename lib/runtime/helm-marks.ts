import type { KubeObject } from "../clients/kube/contract";

/** An object as its release would make it. Helm refuses to upgrade one that lacks these marks. */
export function withHelmMarks(
  { name, namespace }: { name: string; namespace: string },
  object: KubeObject,
): KubeObject {
  const { labels, annotations } = object.metadata;
  const metadata = {
    namespace,
    ...object.metadata,
    labels: { ...labels, "app.kubernetes.io/managed-by": "Helm" },
    annotations: { ...annotations, "meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": namespace },
  };
  return { ...object, metadata };
}
