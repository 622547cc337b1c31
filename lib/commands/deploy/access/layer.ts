import { isWithin } from "../../../inventory/grants/left-over";
import { liveGrants } from "../../../inventory/grants/live";
import { clusterId } from "../../../model/names";
import { showChanges } from "../changes";
import { converge } from "../converge";
import type { Deployment } from "../deployment";
import { destroyLayer } from "../destroy";
import { currentState, migrateState } from "../migrate";
import { adminsHaveAccess } from "../order";
import type { ClusterInAzure } from "../recovery/orphaned";
import { lackingRights, removalHandOver, reportLeftOver, requireGrants } from "./hand-over";
import { revocationOf, revoke, unrecordedGrants } from "./revoke";

const LAYER = "infra-access";

/** Deploys the layer; or, for a caller who may not, sees that someone else has. */
export async function upAccess(deployment: Deployment): Promise<void> {
  const stack = deployment.stacks[LAYER];
  const lacking = await deployment.step(LAYER, "check rights", () => lackingRights(deployment));
  if (lacking.length > 0) return requireGrants(deployment, stack, lacking);
  await migrateState(deployment, stack);
  await converge(deployment, stack);
}

/** On somebody else's cluster the admins may hold roles that are not ours, and ours do not go with the cluster. */
async function remainsOnCluster(deployment: Deployment): Promise<boolean> {
  const { arm, environment } = deployment;
  if (!environment.cluster.existing) return (await adminsHaveAccess(deployment)) === true;
  const { ours } = await liveGrants(arm, environment);
  return ours.some(({ scope }) => isWithin(scope, clusterId(environment)));
}

export async function accessRemains(deployment: Deployment): Promise<boolean> {
  if ((await lackingRights(deployment)).length > 0) return remainsOnCluster(deployment);
  if ((await currentState(deployment, deployment.stacks[LAYER])).resources.length > 0) return true;
  return (await unrecordedGrants(deployment)).length > 0;
}

/** Removes the layer; or, for a caller who may not, sees that someone else has. */
export async function downAccess(deployment: Deployment, inAzure: ClusterInAzure): Promise<void> {
  const lacking = await lackingRights(deployment);
  if (lacking.length === 0) {
    await destroyLayer(deployment, deployment.stacks[LAYER], inAzure);
    return revokeTheRest(deployment);
  }
  if (await accessRemains(deployment)) throw removalHandOver(deployment, lacking);
  deployment.say(LAYER, "✓ its roles on the cluster are gone");
  reportLeftOver(deployment, await unrecordedGrants(deployment), "down");
}

/** Deletes the grants that the state did not know of, or has forgotten. */
async function revokeTheRest(deployment: Deployment): Promise<void> {
  const grants = await deployment.step(LAYER, "find grants", async (details) => {
    const found = await unrecordedGrants(deployment);
    details.changes = found.map(revocationOf);
    return found;
  });
  if (grants.length === 0) return;
  const text = showChanges(deployment, deployment.stacks[LAYER], grants.map(revocationOf));
  await deployment.approve(text, "Delete these left-over grants?");
  await revoke(deployment, grants);
}
