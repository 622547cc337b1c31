import { meshUsers } from "../../lib/model/cluster-needs";
import type { Environment } from "../../lib/model/environment";
import { modelOf } from "../../lib/model/model";
import { HOME_TENANT } from "../arm/entra";
import { CLUSTER } from "../arm/ids";
import type { Json } from "../arm/protocol";
import { CALLERS } from "../arm/rights";
import type { Manifest } from "../cluster/objects";
import { OTHER_TEAMS_OBJECTS } from "./workload";

const STRANGER = "5a9db0c5-0000-4000-8000-0000000000a1";

/** A cluster that somebody else made, before the sandbox started. */
export interface ExistingCluster {
  readonly subscriptionId: string;
  readonly tenantId: string;
  readonly resourceGroup: string;
  readonly name: string;
  readonly location: string;
  readonly kubernetesVersion: string;
  readonly excludedNamespaces: readonly string[];
  /** None, unless its owner has turned the mesh on. */
  readonly istioRevisions?: readonly string[];
  readonly gatewayApi?: boolean;
  /** The user who ran az. */
  readonly creator: string;
  readonly objects: readonly Manifest[];
}

export const SHARED_CLUSTER: ExistingCluster = {
  subscriptionId: "00000000-0000-0000-0000-000000000001",
  tenantId: HOME_TENANT,
  resourceGroup: "Platform_Team",
  name: "Shared_AKS",
  location: "westus2",
  kubernetesVersion: "1.36",
  excludedNamespaces: ["node-agents"],
  creator: CALLERS.owner.id,
  objects: OTHER_TEAMS_OBJECTS,
};

/** The cluster that a file names, with what the file needs of it. What the real one has and holds cannot be known here. */
export function clusterNamedBy(environment: Environment): ExistingCluster | undefined {
  const { subscriptionId, tenantId, location, cluster, safeguards } = environment;
  if (!cluster.existing) return undefined;
  const model = modelOf(environment);
  return {
    ...cluster.existing,
    subscriptionId,
    tenantId,
    location,
    kubernetesVersion: cluster.kubernetesVersion,
    excludedNamespaces: safeguards.excludedNamespaces,
    istioRevisions: meshUsers(model).length > 0 ? cluster.istioRevisions : undefined,
    gatewayApi: model.routed.length > 0,
    creator: STRANGER,
    objects: [],
  };
}

export function groupIdOf({ subscriptionId, resourceGroup }: ExistingCluster, name = resourceGroup): string {
  return `/subscriptions/${subscriptionId}/resourceGroups/${name}`;
}

export function clusterIdOf(cluster: ExistingCluster): string {
  return `${groupIdOf(cluster)}/providers/${CLUSTER}/${cluster.name}`;
}

/**
 * What `az aks create --sku automatic` leaves, beyond what AKS adds to any cluster. It follows the answers recorded for
 * az's own test of that command, which predate 1.36: so the cluster has a system pool and app routing's NGINX.
 */
export function clusterBodyOf(cluster: ExistingCluster, logWorkspace: string): Json {
  const { name, resourceGroup, subscriptionId, location, kubernetesVersion, istioRevisions, gatewayApi } = cluster;
  const cut = (text: string, length: number): string => text.replace(/[^-A-Za-z\d]/g, "").slice(0, length);
  const systemPool = {
    name: "nodepool1",
    mode: "System",
    count: 3,
    vmSize: "standard_d4lds_v5",
    availabilityZones: ["1", "2", "3"],
    osSKU: "AzureLinux",
    osDiskType: "Ephemeral",
    osDiskSizeGB: 150,
    maxPods: 250,
    enableAutoScaling: false,
    nodeTaints: ["CriticalAddonsOnly=true:NoSchedule"],
    nodeImageVersion: "AKSAzureLinux-V3gen2-202611.06.0",
    upgradeSettings: { maxSurge: "10%", maxUnavailable: "0" },
  };
  return {
    location,
    sku: { name: "Automatic", tier: "Standard" },
    identity: { type: "SystemAssigned" },
    properties: {
      kubernetesVersion,
      dnsPrefix: `${cut(name, 10)}-${cut(resourceGroup, 16)}-${cut(subscriptionId, 6)}`,
      agentPoolProfiles: [systemPool],
      servicePrincipalProfile: { clientId: "msi" },
      nodeProvisioningProfile: { mode: "Auto", defaultNodePools: "Auto" },
      autoUpgradeProfile: { upgradeChannel: "stable", nodeOSUpgradeChannel: "NodeImage" },
      aadProfile: { adminGroupObjectIDs: null },
      networkProfile: {
        networkPluginMode: "overlay",
        networkPolicy: "cilium",
        networkDataplane: "cilium",
        loadBalancerSku: "standard",
        outboundType: "managedNATGateway",
        natGatewayProfile: { managedOutboundIPProfile: { count: 1 }, idleTimeoutInMinutes: 4 },
        ipFamilies: ["IPv4"],
      },
      storageProfile: Object.fromEntries(
        ["diskCSIDriver", "fileCSIDriver", "snapshotController"].map((part) => [part, { enabled: true }]),
      ),
      ingressProfile: {
        webAppRouting: { nginx: { defaultIngressControllerType: "AnnotationControlled" } },
        gatewayAPI: gatewayApi ? { installation: "Standard" } : undefined,
      },
      serviceMeshProfile: istioRevisions && {
        mode: "Istio",
        istio: { revisions: istioRevisions, components: { proxyRedirectionMechanism: "CNIChaining" } },
      },
      azureMonitorProfile: {
        metrics: { enabled: true, kubeStateMetrics: { metricLabelsAllowlist: "", metricAnnotationsAllowList: "" } },
      },
      addonProfiles: {
        omsagent: { enabled: true, config: { logAnalyticsWorkspaceResourceID: logWorkspace, useAADAuth: "true" } },
      },
    },
  };
}
