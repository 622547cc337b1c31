import { createHash } from "node:crypto";
import type { ClusterSettings, Environment } from "./environment";
import { CLUSTER_TYPE, nameOf, resourceGroupId, resourceId, VAULT_TYPE } from "./ids";
import type { Layer } from "./layers";

/** As much of an environment as its names follow from. */
export type EnvironmentKey = Pick<Environment, "project" | "name" | "subscriptionId"> & {
  readonly cluster?: Pick<ClusterSettings, "existing">;
};

const BACKUP_CONTAINER_PREFIX = "db-";

export function hash(...parts: string[]): string {
  return createHash("sha256").update(parts.join("\n")).digest("hex").slice(0, 8);
}

/** `<prefix>-<project>-<environment>[-<suffix>]`, cut and given a hash only where Azure's limit demands it. */
function conventional({ project, name }: EnvironmentKey, prefix: string, limit: number, ...suffix: string[]): string {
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
  /** The action group, and the start of each rule group's name. */
  readonly alerts: string;
  readonly dnsIdentity: string;
  readonly backupResourceGroup: string;
  readonly backupAccount: string;
  readonly vaultResourceGroup: string;
  readonly vault: string;
  readonly appIdentity: (app: string) => string;
  readonly vaultIdentity: (namespace: string) => string;
  readonly databaseIdentity: (database: string) => string;
  readonly backupContainer: (database: string) => string;
}

/** The names of an environment's resources in Azure. Every layer finds the ones below it by these, so none may change. */
export function azureNames(environment: EnvironmentKey): AzureNames {
  const { project, name, subscriptionId } = environment;
  // Storage accounts and vaults each share one namespace across all of Azure, so their names always carry a hash.
  const worldwide = `${project}${name}`.replaceAll("-", "").slice(0, 14) + hash(subscriptionId, project, name);
  return {
    resourceGroup: conventional(environment, "rg", 90),
    // Not `rg-...-nodes`, which would also be the group of an environment called `dev-nodes`.
    nodeResourceGroup: conventional(environment, "nrg", 80),
    cluster: environment.cluster?.existing?.name ?? conventional(environment, "aks", 63),
    logAnalytics: conventional(environment, "log", 63),
    monitorWorkspace: conventional(environment, "amw", 44),
    collectionEndpoint: conventional(environment, "dce", 44),
    metricsRule: conventional(environment, "dcr", 44, "metrics"),
    logsRule: conventional(environment, "dcr", 44, "logs"),
    grafana: conventional(environment, "amg", 23),
    alerts: conventional(environment, "alerts", 200),
    dnsIdentity: conventional(environment, "id", 128, "dns"),
    backupResourceGroup: conventional(environment, "rgb", 90),
    backupAccount: `st${worldwide}`,
    vaultResourceGroup: conventional(environment, "rgv", 90),
    vault: `kv${worldwide}`,
    appIdentity: (app) => conventional(environment, "id", 128, "app", app),
    vaultIdentity: (namespace) => conventional(environment, "id", 128, "vault", namespace),
    databaseIdentity: (database) => conventional(environment, "id", 128, "db", database),
    backupContainer: (database) => BACKUP_CONTAINER_PREFIX + database,
  };
}

/** The name of something that is attached to the cluster. On somebody else's, it also says whose it is. */
export function nameOnCluster(environment: EnvironmentKey, name: string): string {
  return environment.cluster?.existing ? conventional(environment, name, 64) : name;
}

/** The database whose backups a container is for, if it is such a one. */
export function databaseOfContainer(name: string): string | undefined {
  return name.startsWith(BACKUP_CONTAINER_PREFIX) ? name.slice(BACKUP_CONTAINER_PREFIX.length) : undefined;
}

/** The names of the Helm releases that are not simply an app's. No app's name holds a dot. */
export const RELEASE_NAMES = {
  nodeClass: (pool: string): string => `node-class-${pool}`,
  nodePool: (pool: string): string => `node-pool-${pool}`,
  database: (name: string): string => `db-${name}`,
  // Helm has room for three characters before the longest database's name.
  backupSchedule: (database: string): string => `bk.${database}`,
  route: (app: string): string => `route.${app}`,
  podMonitors: "pod.monitors",
};

/** The Secret that holds a database's credentials. */
export function databaseSecretName(cluster: string, database = "app"): string {
  return `${cluster}-${database.replaceAll("_", "-")}`;
}

export function groupId(
  environment: EnvironmentKey,
  group: Extract<keyof AzureNames, `${string}Group`> = "resourceGroup",
): string {
  return resourceGroupId(environment.subscriptionId, azureNames(environment)[group]);
}

/** The name of the group that holds the cluster: infra's own, unless the cluster is somebody else's. */
export function clusterGroup(environment: EnvironmentKey): string {
  return environment.cluster?.existing?.resourceGroup ?? azureNames(environment).resourceGroup;
}

export function clusterId(environment: EnvironmentKey): string {
  const group = resourceGroupId(environment.subscriptionId, clusterGroup(environment));
  return resourceId(group, CLUSTER_TYPE, azureNames(environment).cluster);
}

export interface Vault {
  readonly id: string;
  readonly name: string;
  /** infra makes it. */
  readonly isOurs: boolean;
}

export function vaultOf(environment: EnvironmentKey & Pick<Environment, "keyVault">): Vault | undefined {
  const { keyVault } = environment;
  if (keyVault !== true) return keyVault && { ...keyVault, name: nameOf(keyVault.id), isOurs: false };
  const name = azureNames(environment).vault;
  return { id: resourceId(groupId(environment, "vaultResourceGroup"), VAULT_TYPE, name), name, isOurs: true };
}

/** A blob container, or without its name, all of an account's. */
export function containerId(group: string, account: string, ...name: string[]): string {
  return resourceId(group, "Microsoft.Storage/storageAccounts/blobServices/containers", account, "default", ...name);
}

/** A container in the environment's backup account, or all of them. */
export function inBackupAccount(environment: EnvironmentKey, ...container: string[]): string {
  return containerId(groupId(environment, "backupResourceGroup"), azureNames(environment).backupAccount, ...container);
}

export function backupContainerId(environment: EnvironmentKey, database: string): string {
  return inBackupAccount(environment, azureNames(environment).backupContainer(database));
}

export function backupContainerUrl(environment: EnvironmentKey, database: string): string {
  const { backupAccount, backupContainer } = azureNames(environment);
  return `https://${backupAccount}.blob.core.windows.net/${backupContainer(database)}`;
}

/** Where a layer's remote state lives. infra-access has its own container, so that its readers can be fewer. */
export function stateBlob({ project, name }: EnvironmentKey, layer: Layer): { container: string; key: string } {
  return {
    container: layer === "infra-access" ? "tfstate-access" : "tfstate",
    key: `${project}/${name}/${layer}.tfstate`,
  };
}
