import type { Stack } from "../../clients/terraform/stack";
import type { Layer } from "../../model/layers";
import { converge } from "./converge";
import type { Deployment } from "./deployment";
import { currentState, migrateState } from "./migrate";
import { forget, orphanedResources, type ClusterInAzure } from "./recovery/orphaned";

/** @param warning Shown beside the question. */
export async function destroyLayer(
  deployment: Deployment,
  layer: Layer,
  stack: Stack,
  inAzure: ClusterInAzure,
  warning?: string,
): Promise<void> {
  await migrateState(deployment, layer, stack);
  const { resources } = await currentState(deployment, layer, stack);
  if (resources.length === 0) return deployment.say(layer, "✓ not deployed");
  const orphans = orphanedResources(resources, inAzure);
  if (orphans.length > 0) await forget(deployment, layer, stack, orphans);
  if (orphans.length === resources.length) return deployment.say(layer, "✓ down");
  // A refresh would look the cluster up, and fail.
  const refresh = !inAzure.lostScope && !inAzure.unreachable;
  await converge(deployment, layer, stack, { destroy: true, refresh }, warning);
}
