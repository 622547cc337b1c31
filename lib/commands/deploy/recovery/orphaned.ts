import type { Stack } from "../../../clients/terraform/stack";
import type { StateResource } from "../../../clients/terraform/state";
import { taskOf } from "../../../inventory/deployed";
import { type Existing, issuerOf } from "../../../inventory/existing/existing";
import { Inventory } from "../../../inventory/inventory";
import { clusterId, groupId } from "../../../model/names";
import { unique, valueAt } from "../../../records";
import type { Deployment } from "../deployment";
import { resourcesOf } from "../describe/subjects";
import { Recovery } from "./retry";

/** What ARM has today. */
export interface ClusterInAzure {
  /** The cluster's OIDC issuer, which a cluster made anew under the same name does not share. */
  readonly issuer?: string;
  /** The widest of the cluster and its group that no longer exists. */
  readonly lostScope?: string;
  /** The cluster exists, but has no control plane to remove anything from. */
  readonly unreachable?: boolean;
  /** The environment's group no longer exists, though its cluster, which is somebody else's, does. */
  readonly lostGroup?: boolean;
}

export function clusterInAzure({ environment, noControlPlane }: Deployment, existing: Existing): ClusterInAzure {
  const isApart = environment.cluster.existing !== undefined;
  if (!existing.cluster)
    return { lostScope: existing.group || isApart ? clusterId(environment) : groupId(environment) };
  if (noControlPlane) return { unreachable: true };
  return { issuer: issuerOf(existing), ...(isApart && !existing.group && { lostGroup: true }) };
}

function serverOf({ attributes }: StateResource): unknown {
  return valueAt(attributes, "input.server");
}

/** The issuer of the cluster that a wait ran on. */
function clusterOf({ attributes }: StateResource): unknown {
  return taskOf(attributes) && valueAt(attributes, "triggers_replace.cluster");
}

/** The resources that went with a cluster that was deleted by hand. Terraform would wait for it to answer. */
export function orphanedResources(
  resources: readonly StateResource[],
  { issuer, lostScope, unreachable }: ClusterInAzure,
): StateResource[] {
  const waits = resources.filter(clusterOf);
  const current = waits.filter((wait) => clusterOf(wait) === issuer);
  const servers = current.flatMap((wait) => serverOf(wait) ?? []);
  const wholeCluster =
    unreachable || lostScope !== undefined || (issuer !== undefined && waits.length > 0 && current.length === 0);
  return resources.filter((resource) => {
    if (waits.includes(resource)) return wholeCluster || (current.length > 0 && !current.includes(resource));
    // A step that runs at destroy time knows only the address.
    const server = serverOf(resource);
    if (server) return wholeCluster || (servers.length > 0 && !servers.includes(server));
    if (/^(helm|kubernetes)_/.test(resource.type)) return wholeCluster;
    return (
      lostScope !== undefined && String(resource.attributes.id).toLowerCase().startsWith(`${lostScope.toLowerCase()}/`)
    );
  });
}

/** Asks, then takes the resources out of the state. */
export async function forget(deployment: Deployment, stack: Stack, orphans: readonly StateResource[]): Promise<void> {
  const addresses = orphans.map(({ address }) => address);
  const fate = deployment.noControlPlane
    ? "they go with the cluster"
    : "they went with a cluster that no longer exists";
  const resourceAt = resourcesOf(Inventory.of(stack), orphans);
  const names = deployment.options.verbose ? addresses : unique(addresses.map((address) => resourceAt(address).title));
  const heading = `${stack.name}: ${names.length} to forget, as ${fate}`;
  await deployment.approve([heading, ...names.map((name) => `  - ${name}`)].join("\n"), "Forget them?");
  await new Recovery(deployment, stack).attempt(() =>
    deployment.step(stack.layer, "forget", () => stack.run("state", "rm", ...addresses)),
  );
}
