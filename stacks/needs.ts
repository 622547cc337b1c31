import { DataAzurermUserAssignedIdentity } from "@cdktf/provider-azurerm/lib/data-azurerm-user-assigned-identity";
import type { Construct } from "constructs";
import { AksAutomatic } from "../constructs/azure/aks-automatic";
import type { ExistingCluster } from "../constructs/azure/existing-cluster";
import { sortedEntries } from "../constructs/terraform/text";
import type { DatabaseSettings, Environment } from "../lib/model/environment";
import { azureNames } from "../lib/model/names";

// What more than one layer must conclude from an environment in the same way.

/** The databases that reach Blob storage, and so have an identity. */
export function databasesWithIdentity({ databases }: Environment): [string, DatabaseSettings][] {
  return sortedEntries(databases).filter(([, { backup, restore }]) => backup ?? restore);
}

/** The environment whose backups a restore reads, as far as names need it. */
export function restoreSource(
  { project }: Environment,
  { environment, subscriptionId }: NonNullable<DatabaseSettings["restore"]>,
): Pick<Environment, "project" | "name" | "subscriptionId"> {
  return { project, name: environment, subscriptionId };
}

/** Finds the cluster that infra made. Project `a-b` with `c` has the names of project `a` with `b-c`, but not its tags. */
export function findCluster(scope: Construct, environment: Environment): ExistingCluster {
  const { cluster: name, resourceGroup: resourceGroupName } = azureNames(environment);
  const ownerTags = { project: environment.project, environment: environment.name };
  return AksAutomatic.lookup(scope, "cluster", { name, resourceGroupName, ownerTags });
}

/** Finds an identity that infra made: a database's, or without one, ExternalDNS's. */
export function findIdentity(
  scope: Construct,
  environment: Environment,
  database?: string,
): DataAzurermUserAssignedIdentity {
  const names = azureNames(environment);
  return new DataAzurermUserAssignedIdentity(scope, database ? `identity-database-${database}` : "identity-dns", {
    name: database ? names.databaseIdentity(database) : names.dnsIdentity,
    resourceGroupName: names.resourceGroup,
  });
}
