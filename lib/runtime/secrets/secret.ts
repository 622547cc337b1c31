import type { KubeClient } from "../../clients/kube/client";
import type { Task } from "../contract";
import type { HealthCheck, Wait } from "../wait";

export async function makeSecret(_wait: Wait, _task: Extract<Task, { kind: "secret" }>): Promise<string> {
  throw new Error("not written yet");
}

export async function secretCheck(_client: KubeClient, _task: Extract<Task, { kind: "secret" }>): Promise<HealthCheck> {
  throw new Error("not written yet");
}
