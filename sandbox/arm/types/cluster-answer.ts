import { randomUUID } from "node:crypto";
import { isRecord, unlessEmpty } from "../../../lib/records";
import { field, listField, merge, textField, type Json } from "../protocol";
import type { ArmResource } from "../store";
import type { Write } from "./resource-type";

/** What AKS turns on in a new Automatic cluster, asked or not, with the identities that it makes for each. */
export function additions({ target }: Write, nodeResourceGroup: string): Json {
  const group = `${target.subscription}/resourcegroups/${nodeResourceGroup}`;
  const identity = (name: string): Json => ({
    resourceId: `${group}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/${name}`,
    clientId: randomUUID(),
    objectId: randomUUID(),
  });
  const addOn = (name: string, config: Json | null): Json => ({
    [name]: { enabled: true, config, identity: identity(`${name.toLowerCase()}-${target.name}`) },
  });
  return {
    addonProfiles: {
      ...addOn("azureKeyvaultSecretsProvider", { enableSecretRotation: "true" }),
      ...addOn("azurepolicy", null),
    },
    identityProfile: { kubeletidentity: identity(`${target.name}-agentpool`) },
    ingressProfile: {
      webAppRouting: { enabled: true, dnsZoneResourceIds: null, identity: identity(`webapprouting-${target.name}`) },
    },
    apiServerAccessProfile: { enablePrivateCluster: false, enableVnetIntegration: true, subnetId: "" },
    securityProfile: { imageCleaner: { enabled: true, intervalHours: 168 }, workloadIdentity: { enabled: true } },
    workloadAutoScalerProfile: { keda: { enabled: true }, verticalPodAutoscaler: { enabled: true } },
    nodeResourceGroupProfile: { restrictionLevel: "ReadOnly" },
    enableRBAC: true,
    supportPlan: "KubernetesOfficial",
  };
}

/** An id as AKS spells it. */
export const respelt = (id: string): string => id.replace("/resourceGroups/", "/resourcegroups/");

/** A stored cluster as AKS hands it back: respelt, reordered, and without its empty lists. */
export function clusterAnswer(cluster: ArmResource): Json {
  const { properties } = cluster;
  const pools = listField<Json>(properties, "agentPoolProfiles").map((pool) => {
    const zones = listField(pool, "availabilityZones");
    return { ...pool, availabilityZones: unlessEmpty([...zones.slice(1), ...zones.slice(0, 1)]) };
  });
  const identities = field(cluster, "identity.userAssignedIdentities");
  const userAssignedIdentities = isRecord(identities)
    ? Object.fromEntries(Object.entries(identities).map(([id, value]) => [respelt(id), value]))
    : undefined;
  const network = (key: string): string[] => [textField(properties, `networkProfile.${key}`)];
  return {
    ...cluster,
    id: respelt(cluster.id),
    type: "Microsoft.ContainerService/ManagedClusters",
    kind: field(cluster, "sku.name"),
    identity: { ...merge(cluster.identity, {}), userAssignedIdentities },
    properties: {
      ...merge(properties, { networkProfile: { podCidrs: network("podCidr"), serviceCidrs: network("serviceCidr") } }),
      agentPoolProfiles: unlessEmpty(pools),
      apiServerAccessProfile: {
        ...merge(properties.apiServerAccessProfile, {}),
        authorizedIPRanges: unlessEmpty(listField(properties, "apiServerAccessProfile.authorizedIPRanges")),
      },
    },
  };
}
