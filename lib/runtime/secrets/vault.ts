import type { KubeClient } from "../../clients/kube/client";
import type { Task } from "../contract";
import type { HealthCheck, Wait } from "../wait";

export async function waitForVault(_wait: Wait, _task: Extract<Task, { kind: "vault-secret" }>): Promise<string> {
  throw new Error("not written yet");
}

export async function vaultCheck(
  _client: KubeClient,
  _task: Extract<Task, { kind: "vault-secret" }>,
): Promise<HealthCheck> {
  throw new Error("not written yet");
}
