import type { Stack } from "../../clients/terraform/stack";
import { converge } from "./converge";
import type { Deployment } from "./deployment";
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
  await converge(deployment, stack, { destroy: true, refresh }, warning);
}
