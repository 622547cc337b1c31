import type { Construct } from "constructs";
import { DataAzurermUserAssignedIdentity } from "@cdktf/provider-azurerm/lib/data-azurerm-user-assigned-identity";
import { AksAutomatic } from "../constructs/azure/aks-automatic";
import type { ExistingCluster } from "../constructs/azure/existing-cluster";
import { lookupChecks } from "../constructs/azure/needs-check";
import type { Identity } from "../lib/model/access";
import { needsOf } from "../lib/model/cluster-needs";
import type { Model } from "../lib/model/model";
import { clusterGroup } from "../lib/model/names";

// How the upper layers find what infra made.

/** Project `a-b` with `c` has the names of project `a` with `b-c`, but not its tags. */
export function lookUpCluster(stack: Construct, { environment, names }: Model): ExistingCluster {
  const ownerTags = environment.cluster.existing
    ? undefined
    : { project: environment.project, environment: environment.name };
  const resourceGroupName = clusterGroup(environment);
  return AksAutomatic.lookup(stack, "cluster", { name: names.cluster, resourceGroupName, ownerTags });
}

/** The cluster, for the layer that runs in it. Somebody else's is refused if it lacks the mesh that the file needs. */
export function findCluster(stack: Construct, model: Model): ExistingCluster {
  const cluster = lookUpCluster(stack, model);
  for (const check of lookupChecks(model.names.cluster, needsOf(model))) cluster.require(check);
  return cluster;
}

export function findIdentity(stack: Construct, model: Model, { id, name }: Identity): DataAzurermUserAssignedIdentity {
  const found = stack.node.tryFindChild(id) as DataAzurermUserAssignedIdentity | undefined;
  return (
    found ?? new DataAzurermUserAssignedIdentity(stack, id, { name, resourceGroupName: model.names.resourceGroup })
  );
}
