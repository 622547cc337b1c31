import type { Stack } from "../../clients/terraform/stack";
import { endpointOf } from "./cluster";
import { converge } from "./converge";
import type { Deployment } from "./deployment";
import { withAddress } from "./lookups";
import { currentState, migrateState } from "./migrate";
import { type ClusterInAzure, forget, orphanedResources } from "./recovery/orphaned";

/** @param warning Shown beside the question. */
export async function destroyLayer(
  deployment: Deployment,
  stack: Stack,
  inAzure: ClusterInAzure,
  warning?: string,
): Promise<void> {
  await migrateState(deployment, stack);
  const { resources } = await currentState(deployment, stack);
  if (resources.length === 0) return deployment.say(stack.layer, "✓ not deployed");
  const orphans = orphanedResources(resources, inAzure);
  if (orphans.length > 0) await forget(deployment, stack, orphans);
  if (orphans.length === resources.length) return deployment.say(stack.layer, "✓ down");
  // A refresh would look the cluster or an identity up, and fail.
  const refresh = !inAzure.lostScope && !inAzure.unreachable && !inAzure.lostGroup;
  // Without one, nothing would tell Helm where the cluster is: `up` leaves no lookup in the state.
  const endpoint = stack.layer === "software" && inAzure.lostGroup && (await endpointOf(deployment));
  await converge(
    deployment,
    endpoint ? stack.withOnly(withAddress(stack.config, endpoint)) : stack,
    { destroy: true, refresh },
    warning,
  );
}
