import { systemPoolOf } from "../../lib/model/automatic";
import type { MaintenanceWindow } from "../../lib/model/environment";
import { CLUSTER_API, CLUSTER_TYPE } from "../../lib/model/ids";
import { VERSIONS } from "../../lib/model/versions";
import type { ArmResource } from "./arm-deployment";
import { checkClusterSpec } from "./cluster-refusals";
import type { InGroupProps } from "./in-group";
import { type ApiServerAccess, apiServerAccessProfile, type ClusterNetwork, networkProfile } from "./network";

/** What cannot change once the cluster exists says so; a plan that tries is refused. */
export interface ClusterSpec {
  /** Cannot change. */
  readonly name: string;
  /** At most 80 characters. Cannot change. */
  readonly nodeResourceGroup: string;
  /** A floor: a cluster that has upgraded itself past it is left there. @default the version table's */
  readonly kubernetesVersion?: string;
  /** One, or two during a canary upgrade. @default the version table's */
  readonly istioRevisions?: readonly string[];
  /**
   * `hosted` leaves it wholly to AKS. A pool of your own needs three zones and a size with a local disk. Cannot change.
   * @default Standard_D4lds_v5 in zones 1, 2 and 3
   */
  readonly systemPool?: "hosted" | { readonly vmSize?: string; readonly zones?: readonly number[] };
  /** Cannot change, bar `vnet.outbound`. */
  readonly network?: ClusterNetwork;
  /** Only `authorizedIpRanges` can change. @default public */
  readonly apiServer?: ApiServerAccess;
  /** @default AKS upgrades at any time */
  readonly maintenance?: MaintenanceWindow;
  /** Turns Container Insights on. @default off */
  readonly logAnalyticsWorkspaceId?: string;
}

export function istioRevisionsOf({ istioRevisions = [VERSIONS.istioRevision] }: ClusterSpec): string[] {
  return istioRevisions.toSorted();
}

export function clusterBody(spec: ClusterSpec & InGroupProps): ArmResource {
  checkClusterSpec(spec, spec.resourceGroup.locationInput);
  const { name, nodeResourceGroup, kubernetesVersion, network = {}, apiServer = {}, logAnalyticsWorkspaceId } = spec;
  const { vnet } = network;
  const pool = systemPoolOf(spec.systemPool);
  return {
    type: CLUSTER_TYPE,
    apiVersion: CLUSTER_API,
    name,
    sku: { name: "Automatic", tier: "Standard" },
    identity: vnet
      ? { type: "UserAssigned", userAssignedIdentities: { [vnet.identityId]: {} } }
      : { type: "SystemAssigned" },
    properties: {
      kubernetesVersion,
      nodeResourceGroup,
      hostedSystemProfile: {
        enabled: true,
        nodeSubnetID: vnet?.nodeSubnetId,
        systemNodeSubnetID: vnet?.systemSubnetId,
      },
      agentPoolProfiles: pool && [
        {
          name: "systempool",
          mode: "System",
          count: 1,
          vmSize: pool.vmSize,
          availabilityZones: pool.zones,
          osType: "Linux",
          osSKU: "AzureLinux",
          osDiskType: "Ephemeral",
          vnetSubnetID: vnet?.nodeSubnetId,
        },
      ],
      // The operators tolerate no taint, so they need AKS's own default pool.
      nodeProvisioningProfile: { mode: "Auto", defaultNodePools: "Auto" },
      autoUpgradeProfile: { upgradeChannel: "stable", nodeOSUpgradeChannel: "NodeImage" },
      aadProfile: { managed: true, enableAzureRBAC: true },
      disableLocalAccounts: true,
      oidcIssuerProfile: { enabled: true },
      securityProfile: { workloadIdentity: { enabled: true } },
      networkProfile: networkProfile(network),
      apiServerAccessProfile: apiServerAccessProfile(apiServer, vnet),
      ingressProfile: {
        // The mesh does not bring the Gateway API's CRDs.
        gatewayAPI: { installation: "Standard" },
        webAppRouting: {
          enabled: true,
          nginx: { defaultIngressControllerType: "None" },
          // From 1.36 this is on by default, and cannot run beside the mesh.
          gatewayAPIImplementations: { appRoutingIstio: { mode: "Disabled" } },
        },
      },
      serviceMeshProfile: {
        mode: "Istio",
        // Without the CNI plugin, sidecars need capabilities that Baseline Pod Security denies.
        istio: { revisions: istioRevisionsOf(spec), components: { proxyRedirectionMechanism: "CNIChaining" } },
      },
      azureMonitorProfile: { metrics: { enabled: true } },
      addonProfiles: {
        // AKS adds these two at creation, and an update that left them out could be read as turning them off.
        azurepolicy: { enabled: true },
        azureKeyvaultSecretsProvider: { enabled: true, config: { enableSecretRotation: "true" } },
        omsagent: logAnalyticsWorkspaceId && {
          enabled: true,
          config: { logAnalyticsWorkspaceResourceID: logAnalyticsWorkspaceId, useAADAuth: "true" },
        },
      },
    },
  };
}

/** The same weekly window for Kubernetes upgrades and for node images. */
export function maintenanceResources({ name, maintenance }: ClusterSpec, clusterId: string): ArmResource[] {
  if (!maintenance) return [];
  const { day, start, hours, utcOffset } = maintenance;
  const schedule = { weekly: { dayOfWeek: day, intervalWeeks: 1 } };
  return ["aksManagedAutoUpgradeSchedule", "aksManagedNodeOSUpgradeSchedule"].map((configuration) => ({
    type: `${CLUSTER_TYPE}/maintenanceConfigurations`,
    apiVersion: CLUSTER_API,
    name: `${name}/${configuration}`,
    dependsOn: [clusterId],
    properties: { maintenanceWindow: { schedule, startTime: start, durationHours: hours, utcOffset } },
  }));
}

/** What AKS refuses to change. The keys are stored in users' state: add to them, never rename one. */
export function immutableSettings(spec: ClusterSpec): Record<string, string> {
  const { name, nodeResourceGroup, network = {}, apiServer = {} } = spec;
  const { serviceCidr, dnsServiceIP, podCidr } = networkProfile(network);
  const pool = systemPoolOf(spec.systemPool);
  const settings = {
    name,
    "node resource group": nodeResourceGroup,
    systemPool: pool ? `${pool.vmSize} in zones ${pool.zones.join(", ")}` : "hosted",
    "network.serviceCidr": serviceCidr,
    "network.dnsServiceIp": dnsServiceIP,
    "network.podCidr": podCidr,
    "network.vnet.identityId": network.vnet?.identityId,
    "network.vnet.nodeSubnetId": network.vnet?.nodeSubnetId,
    "network.vnet.systemSubnetId": network.vnet?.systemSubnetId,
    "network.vnet.apiServerSubnetId": network.vnet?.apiServerSubnetId,
    "API server access": apiServer.private ? "private" : "public",
    privateDnsZoneId: apiServer.privateDnsZoneId,
  };
  return Object.fromEntries(Object.entries(settings).map(([key, value]) => [key, value?.toLowerCase() ?? "none"]));
}
