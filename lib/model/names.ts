import { createHash } from "node:crypto";
import type { Environment } from "./environment";
import type { Layer } from "./layers";

type Named = Pick<Environment, "project" | "name" | "subscriptionId">;

function hash(...parts: string[]): string {
  return createHash("sha256").update(parts.join("\n")).digest("hex").slice(0, 8);
}

/** `<prefix>-<project>-<environment>[-<suffix>]`, cut and given a hash only where Azure's limit demands it. */
function conventional({ project, name }: Named, prefix: string, limit: number, ...suffix: string[]): string {
  const parts = [prefix, project, name, ...suffix];
  const whole = parts.join("-");
  return whole.length <= limit ? whole : `${whole.slice(0, limit - 9).replace(/-+$/, "")}-${hash(...parts)}`;
}

export interface AzureNames {
  readonly resourceGroup: string;
  readonly nodeResourceGroup: string;
  readonly cluster: string;
  readonly logAnalytics: string;
  readonly monitorWorkspace: string;
  readonly collectionEndpoint: string;
  readonly metricsRule: string;
  readonly logsRule: string;
  readonly grafana: string;
  readonly dnsIdentity: string;
  readonly backupResourceGroup: string;
  readonly backupAccount: string;
  readonly databaseIdentity: (database: string) => string;
  readonly backupContainer: (database: string) => string;
}

/** Every layer finds the ones below it by these names, so changing one replaces what users have deployed. */
export function azureNames(environment: Named): AzureNames {
  const { project, name, subscriptionId } = environment;
  return {
    resourceGroup: conventional(environment, "rg", 90),
    // Not `rg-...-nodes`, which would also be the group of an environment called `dev-nodes`.
    nodeResourceGroup: conventional(environment, "nrg", 80),
    cluster: conventional(environment, "aks", 63),
    logAnalytics: conventional(environment, "log", 63),
    monitorWorkspace: conventional(environment, "amw", 44),
    collectionEndpoint: conventional(environment, "dce", 44),
    metricsRule: conventional(environment, "dcr", 44, "metrics"),
    logsRule: conventional(environment, "dcr", 44, "logs"),
    grafana: conventional(environment, "amg", 23),
    dnsIdentity: conventional(environment, "id", 128, "dns"),
    backupResourceGroup: conventional(environment, "rgb", 90),
    // Storage accounts share one namespace across all of Azure, so this name always carries a hash.
    backupAccount: `st${`${project}${name}`.replaceAll("-", "").slice(0, 14)}${hash(subscriptionId, project, name)}`,
    databaseIdentity: (database) => conventional(environment, "id", 128, "db", database),
    backupContainer: (database) => `db-${database}`,
  };
}

export function resourceGroupId(subscriptionId: string, name: string): string {
  return `/subscriptions/${subscriptionId}/resourceGroups/${name}`;
}

export function clusterId(environment: Named): string {
  const { resourceGroup, cluster } = azureNames(environment);
  const group = resourceGroupId(environment.subscriptionId, resourceGroup);
  return `${group}/providers/Microsoft.ContainerService/managedClusters/${cluster}`;
}

export function backupContainerId(environment: Named, database: string): string {
  const { backupResourceGroup, backupAccount, backupContainer } = azureNames(environment);
  const group = resourceGroupId(environment.subscriptionId, backupResourceGroup);
  const account = `${group}/providers/Microsoft.Storage/storageAccounts/${backupAccount}`;
  return `${account}/blobServices/default/containers/${backupContainer(database)}`;
}

export function backupContainerUrl(environment: Named, database: string): string {
  const { backupAccount, backupContainer } = azureNames(environment);
  return `https://${backupAccount}.blob.core.windows.net/${backupContainer(database)}`;
}

/** Where a layer's remote state lives. infra-access has its own container, so that its readers can be fewer. */
export function stateBlob({ project, name }: Named, layer: Layer): { container: string; key: string } {
  return {
    container: layer === "infra-access" ? "tfstate-access" : "tfstate",
    key: `${project}/${name}/${layer}.tfstate`,
  };
}
