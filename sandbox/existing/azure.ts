import { randomUUID } from "node:crypto";
import { parseId, ROLE_ASSIGNMENT } from "../arm/ids";
import { merge, textField } from "../arm/protocol";
import { Resources } from "../arm/resources";
import { CLUSTER_ADMIN, ROLE_NAMES } from "../arm/roles";
import type { ArmResource, Store } from "../arm/store";
import { SAFEGUARDS } from "../arm/types/cluster";
import { respelt } from "../arm/types/cluster-answer";
import { clusterBodyOf, clusterIdOf, type ExistingCluster, groupIdOf } from "./cluster";
import { type Entry, logWorkspaceOf, monitoringOf } from "./monitoring";

const OTHER_TEAM = "5a9db0c5-0000-4000-8000-0000000000b1";

function grant(scope: string, role: string, principalType: string, principalId: string): Entry {
  const definition = Object.keys(ROLE_NAMES).find((id) => ROLE_NAMES[id] === role);
  const roleDefinitionId = `${parseId(scope).subscription}/providers/Microsoft.Authorization/roleDefinitions/${definition}`;
  const properties = { roleDefinitionId, principalId, principalType, description: null, condition: null };
  return [`${scope}/providers/${ROLE_ASSIGNMENT}/${randomUUID()}`, { properties }];
}

/** Puts the cluster in Azure, with all that az and other people left around it. */
export async function leaveInAzure(store: Store, cluster: ExistingCluster): Promise<ArmResource> {
  const { location, tenantId, excludedNamespaces } = cluster;
  const resources = new Resources(store, {});
  const put = ([id, body]: Entry): Promise<ArmResource> => {
    const now = new Date().toISOString();
    const by = "someone@example.com";
    const systemData = { createdBy: by, createdAt: now, lastModifiedBy: by, lastModifiedAt: now };
    return resources.put({ caller: "owner", tenantId }, parseId(id), { ...body, systemData });
  };
  const [group, id] = [groupIdOf(cluster), clusterIdOf(cluster)];
  const registry = `${group}/providers/Microsoft.ContainerRegistry/registries/sharedimages`;

  await put([group, { location }]);
  const made = await put([id, clusterBodyOf(cluster, logWorkspaceOf(cluster))]);
  const nodes = groupIdOf(cluster, textField(made, "properties.nodeResourceGroup"));
  const kubelet = textField(made, "properties.identityProfile.kubeletidentity.objectId");
  const others: Entry[] = [
    [nodes, { location, managedBy: id }],
    grant(nodes, "Contributor", "ServicePrincipal", textField(made, "identity.principalId")),
    ...monitoringOf(cluster),
    // With `--attach-acr`.
    [registry, { location, sku: { name: "Standard" } }],
    grant(registry, "AcrPull", "ServicePrincipal", kubelet),
    grant(id, "Azure Kubernetes Service RBAC Reader", "Group", OTHER_TEAM),
    [id + SAFEGUARDS, { properties: { excludedNamespaces } }],
  ];
  for (const entry of others) await put(entry);
  // az grants this to whoever runs it, on the id that AKS gave it.
  const creators = await put(grant(id, CLUSTER_ADMIN, "User", cluster.creator));
  store.set(creators.id, merge(creators, { properties: { scope: respelt(id) } }));
  store.disown(group);
  return made;
}
