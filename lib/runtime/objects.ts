import type { KubeClient } from "../clients/kube/client";
import type { Task } from "./contract";
import type { HealthCheck } from "./wait";

/** `workloads` is the check of the release's workloads. */
export async function objectsCheck(
  _client: KubeClient,
  _task: Extract<Task, { kind: "objects" }>,
  _workloads: HealthCheck,
): Promise<HealthCheck> {
  throw new Error("not written yet");
}
