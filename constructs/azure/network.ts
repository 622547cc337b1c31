import { DEFAULTS } from "../../lib/model/defaults";
import type { OwnVnet } from "../../lib/model/environment";

export interface ClusterNetwork {
  /** @default 10.0.0.0/16 */
  readonly serviceCidr?: string;
  /** @default 10.0.0.10 */
  readonly dnsServiceIp?: string;
  /** @default AKS chooses */
  readonly podCidr?: string;
  /** @default AKS makes a VNet, with a managed NAT gateway */
  readonly vnet?: OwnVnet;
}

export interface ApiServerAccess {
  /** Needs `network.vnet`. @default false */
  readonly private?: boolean;
  /** Of a zone called `[SUBZONE.]private[link].LOCATION.azmk8s.io`. @default AKS makes a zone */
  readonly privateDnsZoneId?: string;
  /** @default any address */
  readonly authorizedIpRanges?: readonly string[];
}

export function networkProfile(network: ClusterNetwork): Record<string, string | undefined> {
  const { serviceCidr = DEFAULTS.serviceCidr, dnsServiceIp = "10.0.0.10", podCidr, vnet } = network;
  return {
    networkPlugin: "azure",
    networkPluginMode: "overlay",
    networkDataplane: "cilium",
    networkPolicy: "cilium",
    loadBalancerSku: "standard",
    outboundType: vnet ? (vnet.outbound ?? "loadBalancer") : "managedNATGateway",
    serviceCidr,
    dnsServiceIP: dnsServiceIp,
    podCidr,
  };
}

export function apiServerAccessProfile(access: ApiServerAccess, vnet?: OwnVnet): object {
  return {
    subnetId: vnet?.apiServerSubnetId,
    ...(access.private
      ? { enablePrivateCluster: true, privateDNSZone: access.privateDnsZoneId ?? "system" }
      : // Sent even when empty, so that removing the last range lifts the limit.
        { authorizedIPRanges: (access.authorizedIpRanges ?? []).toSorted() }),
  };
}
