import type { Construct } from "constructs";
import { DataAzurermUserAssignedIdentity } from "@cdktf/provider-azurerm/lib/data-azurerm-user-assigned-identity";
import { AksAutomatic } from "../constructs/azure/aks-automatic";
import type { ExistingCluster } from "../constructs/azure/existing-cluster";
import type { Identity } from "../lib/model/access";
import type { Model } from "../lib/model/model";
import { clusterGroup } from "../lib/model/names";

// How the upper layers find what infra made.

/** Project `a-b` with `c` has the names of project `a` with `b-c`, but not its tags. */
export function findCluster(stack: Construct, { environment, names }: Model): ExistingCluster {
  const ownerTags = environment.cluster.existing
    ? undefined
    : { project: environment.project, environment: environment.name };
  const resourceGroupName = clusterGroup(environment);
  return AksAutomatic.lookup(stack, "cluster", { name: names.cluster, resourceGroupName, ownerTags });
}

export function findIdentity(stack: Construct, model: Model, { id, name }: Identity): DataAzurermUserAssignedIdentity {
  const found = stack.node.tryFindChild(id) as DataAzurermUserAssignedIdentity | undefined;
  return (
    found ?? new DataAzurermUserAssignedIdentity(stack, id, { name, resourceGroupName: model.names.resourceGroup })
  );
}
