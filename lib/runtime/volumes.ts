import type { Task } from "./contract";
import type { Wait } from "./wait";

export async function keepVolumes(_wait: Wait, _volumes: string): Promise<string> {
  throw new Error("not written yet");
}

export async function resizeVolumes(_wait: Wait, _task: Extract<Task, { kind: "resize-volumes" }>): Promise<string> {
  throw new Error("not written yet");
}
