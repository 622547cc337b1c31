import { unlessRefused } from "../../clients/azure/arm";
import { DrydockError } from "../../errors";
import type { Existing } from "../../inventory/existing/existing";
import { assignmentsAt } from "../../inventory/grants/planned";
import type { Layer } from "../../model/layers";
import { clusterId, groupId } from "../../model/names";
import type { Deployment } from "./deployment";

/** Whether an admin of the file holds a role on the cluster itself, as after infra-access. Undefined if ARM won't say. */
export async function adminsHaveAccess({ arm, environment }: Deployment): Promise<boolean | undefined> {
  const cluster = clusterId(environment).toLowerCase();
  const admins = environment.access.clusterAdmins.map(({ id }) => id);
  const assignments = await unlessRefused(assignmentsAt(arm, clusterId(environment)));
  return assignments?.some(
    ({ properties: { scope, principalId } }) =>
      scope.toLowerCase() === cluster && admins.includes(principalId.toLowerCase()),
  );
}

/** The lowest layer that must be deployed before this one. It goes by ARM, since other layers' state may be closed. */
export async function missingBelow(
  deployment: Deployment,
  { group, cluster }: Existing,
  layer: Layer,
): Promise<Layer | undefined> {
  if (layer === "infra") return undefined;
  if (!cluster || (deployment.environment.cluster.existing && !group)) return "infra";
  if (layer === "infra-access") return undefined;
  // Until infra-access has run, a cluster admin may not even read the cluster.
  return cluster === "closed" || (await adminsHaveAccess(deployment)) === false ? "infra-access" : undefined;
}

export function tooEarly(deployment: Deployment, layer: Layer, below: Layer): DrydockError {
  const { environment } = deployment;
  const cluster = `Azure has no cluster ${clusterId(environment)}`;
  const missing = environment.cluster.existing ? `${cluster}, or no group ${groupId(environment)}` : cluster;
  const seen =
    below === "infra" ? missing : "the cluster's admins have no role on it yet, or the caller is not one of them";
  return new DrydockError(`${deployment.label(layer)} needs ${deployment.label(below)} to be deployed first`, {
    details: [seen],
    next: `run \`${deployment.command("up", below)}\``,
  });
}

export function stillAbove(deployment: Deployment, layer: Layer, above: Layer): DrydockError {
  return new DrydockError(`${deployment.label(layer)} cannot go while ${deployment.label(above)} remains`, {
    next: `run \`${deployment.command("down", above)}\` first, or leave out --layer`,
  });
}
