import { until, type Api } from "./api";
import { type CrdFolders, type CustomKind, definitionName, definitions } from "./crds";
import { DISK_DRIVER } from "./nodes/disks";
import { hasCondition, type Manifest, type Resource } from "./objects";
import { managedPolicies } from "./policy/validating-policies";

const NODE_CLASS = { group: "karpenter.azure.com", kind: "AKSNodeClass", name: "default" };

const STORAGE_CLASSES = ["default", "managed-csi", "managed-csi-premium"].map((name) => ({
  apiVersion: "storage.k8s.io/v1",
  kind: "StorageClass",
  metadata: { name, annotations: { "storageclass.kubernetes.io/is-default-class": String(name === "default") } },
  provisioner: DISK_DRIVER,
  volumeBindingMode: "WaitForFirstConsumer",
  allowVolumeExpansion: true,
}));

const DEFAULT_REQUIREMENTS = [
  { key: "kubernetes.io/arch", operator: "In", values: ["amd64"] },
  { key: "karpenter.sh/capacity-type", operator: "In", values: ["on-demand"] },
  { key: "karpenter.azure.com/sku-family", operator: "In", values: ["D"] },
];

const CUSTOM_OBJECTS: Manifest[] = [
  { apiVersion: "karpenter.azure.com/v1beta1", kind: NODE_CLASS.kind, metadata: { name: NODE_CLASS.name }, spec: {} },
  {
    apiVersion: "karpenter.sh/v1",
    kind: "NodePool",
    metadata: { name: "default" },
    spec: { template: { spec: { nodeClassRef: NODE_CLASS, requirements: DEFAULT_REQUIREMENTS } } },
  },
];

export function namespace(name: string): Manifest {
  return { apiVersion: "v1", kind: "Namespace", metadata: { name } };
}

/** Defines custom kinds, and then creates objects, which may be of those kinds. */
export async function install(
  api: Api,
  kinds: readonly CustomKind[],
  objects: readonly Manifest[],
  upstreamCrds?: CrdFolders,
): Promise<void> {
  await Promise.all(definitions(kinds, upstreamCrds).map((crd) => api.apply(crd)));
  await until("its custom resource definitions", async () => {
    const all = await api.list<Resource>("/apis/apiextensions.k8s.io/v1/customresourcedefinitions");
    const ours = all.filter(({ metadata }) => kinds.some((kind) => definitionName(kind) === metadata.name));
    if (!ours.every((crd) => hasCondition(crd, "Established"))) return false;
    // Discovery follows a moment later.
    const paths = await Promise.allSettled(objects.map((object) => api.pathOf(object)));
    return paths.every(({ status }) => status === "fulfilled");
  });
  await Promise.all(objects.map((object) => api.apply(object)));
}

/** Creates what every new AKS Automatic cluster already holds. */
export function installBuiltIns(api: Api, upstreamCrds?: CrdFolders): Promise<void> {
  const objects = [namespace("gatekeeper-system"), ...STORAGE_CLASSES, ...managedPolicies([]), ...CUSTOM_OBJECTS];
  return install(api, ["NodePool", "AKSNodeClass"], objects, upstreamCrds);
}
