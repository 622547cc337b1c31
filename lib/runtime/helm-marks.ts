import type { KubeObject } from "../clients/kube/contract";

const NAME = "meta.helm.sh/release-name";
const NAMESPACE = "meta.helm.sh/release-namespace";

export interface Release {
  readonly name: string;
  readonly namespace: string;
}

/** Helm refuses to take over an object that lacks these. */
export function helmMarks({ name, namespace }: Release): Record<"labels" | "annotations", Record<string, string>> {
  return { labels: { "app.kubernetes.io/managed-by": "Helm" }, annotations: { [NAME]: name, [NAMESPACE]: namespace } };
}

export function releaseOf({ metadata: { annotations = {} } }: KubeObject): Release | undefined {
  const { [NAME]: name, [NAMESPACE]: namespace } = annotations;
  return name && namespace ? { name, namespace } : undefined;
}

/** Whether Helm leaves it in the cluster when its release goes. */
export function isKept({ metadata }: KubeObject): boolean {
  return metadata.annotations?.["helm.sh/resource-policy"] === "keep";
}

/** An object as its release would make it. */
export function withHelmMarks(release: Release, object: KubeObject): KubeObject {
  const { labels, annotations } = helmMarks(release);
  const metadata = {
    namespace: release.namespace,
    ...object.metadata,
    labels: { ...object.metadata.labels, ...labels },
    annotations: { ...object.metadata.annotations, ...annotations },
  };
  return { ...object, metadata };
}
