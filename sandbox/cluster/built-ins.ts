import { until, type Api } from "./api";
import { type CrdFolders, type CustomKind, definitions } from "./crds";
import { DISK_DRIVER } from "./nodes/disks";
import { hasCondition, type Manifest, type Resource } from "./objects";
import { managedPolicies } from "./policy/validating-policies";

const NAMESPACES = ["gatekeeper-system", "aks-istio-system", "aks-istio-ingress", "aks-istio-egress"];
const KINDS: CustomKind[] = [
  ...(["NodePool", "AKSNodeClass", "PodMonitor", "GatewayClass", "Gateway", "HTTPRoute", "ReferenceGrant"] as const),
  ...(["PeerAuthentication", "AuthorizationPolicy", "RequestAuthentication"] as const),
  ...(["DestinationRule", "ServiceEntry", "VirtualService"] as const),
];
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
  {
    apiVersion: "gateway.networking.k8s.io/v1",
    kind: "GatewayClass",
    metadata: { name: "istio" },
    spec: { controllerName: "istio.io/gateway-controller" },
  },
  { apiVersion: "karpenter.azure.com/v1beta1", kind: NODE_CLASS.kind, metadata: { name: NODE_CLASS.name }, spec: {} },
  {
    apiVersion: "karpenter.sh/v1",
    kind: "NodePool",
    metadata: { name: "default" },
    spec: { template: { spec: { nodeClassRef: NODE_CLASS, requirements: DEFAULT_REQUIREMENTS } } },
  },
];

/** Creates what a new AKS Automatic cluster with the Istio add-on already holds. */
export async function installBuiltIns(api: Api, upstreamCrds?: CrdFolders): Promise<void> {
  const crds = definitions(KINDS, upstreamCrds);
  const namespaces = NAMESPACES.map((name) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } }));
  await Promise.all([...crds, ...namespaces, ...STORAGE_CLASSES, ...managedPolicies([])].map((one) => api.apply(one)));
  await until("its custom resource definitions", async () => {
    const all = await api.list<Resource>("/apis/apiextensions.k8s.io/v1/customresourcedefinitions");
    if (!all.every((crd) => hasCondition(crd, "Established"))) return false;
    // Discovery follows a moment later.
    const paths = await Promise.allSettled(CUSTOM_OBJECTS.map((object) => api.pathOf(object)));
    return paths.every(({ status }) => status === "fulfilled");
  });
  await Promise.all(CUSTOM_OBJECTS.map((object) => api.apply(object)));
}
