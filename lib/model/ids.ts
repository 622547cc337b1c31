export const CLUSTER_TYPE = "Microsoft.ContainerService/managedClusters";
/** Azure leaves out of its answer the fields that an older version lacks, so a cluster is judged in this one. */
export const CLUSTER_API = "2026-04-01";
export const IDENTITY_TYPE = "Microsoft.ManagedIdentity/userAssignedIdentities";
export const IDENTITY_API = "2023-01-31";
export const VAULT_TYPE = "Microsoft.KeyVault/vaults";
export const VAULT_API = "2023-07-01";
export const REGISTRY_TYPE = "Microsoft.ContainerRegistry/registries";

export function subscriptionScope(subscriptionId: string): string {
  return `/subscriptions/${subscriptionId}`;
}

export function resourceGroupId(subscriptionId: string, name: string): string {
  return `${subscriptionScope(subscriptionId)}/resourceGroups/${name}`;
}

/** The id of a resource in a scope, with a name for each level of its type. Without the last, it is the collection's. */
export function resourceId(scope: string, type: string, ...names: string[]): string {
  const [provider, ...levels] = type.split("/");
  return [scope, "providers", provider, ...levels.flatMap((level, index) => [level, names[index] ?? []].flat())].join(
    "/",
  );
}

/** The resource group that an id lies in. */
export function groupOf(id: string): string {
  return id.split("/", 5).join("/");
}

/** The name that ends a resource's id. */
export function nameOf(id: string): string {
  return id.slice(id.lastIndexOf("/") + 1);
}
