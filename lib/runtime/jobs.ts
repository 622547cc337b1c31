import type { KubeClient } from "../clients/kube/client";
import type { KubeObject } from "../clients/kube/contract";
import { collection } from "./collections";
import type { Task } from "./contract";
import type { Wait } from "./wait";

type Containers = { name: string; resources?: unknown }[];
type Job = KubeObject & { spec?: { template?: { spec?: { containers?: Containers; initContainers?: Containers } } } };

async function withLiveResources(client: KubeClient, declared: Job): Promise<Job> {
  const { name, namespace } = declared.metadata;
  const live = await client.get<Job>(`${collection("Job", namespace)}/${name}`);
  const job = structuredClone(declared);
  for (const list of ["containers", "initContainers"] as const) {
    for (const container of job.spec?.template?.spec?.[list] ?? []) {
      const running = live?.spec?.template?.spec?.[list]?.find((each) => each.name === container.name);
      if (running) container.resources = running.resources;
    }
  }
  return job;
}

/** Objects as our chart sends them in an upgrade, where a Job keeps the resources that AKS gave it. */
export function asUpgraded(client: KubeClient, objects: readonly KubeObject[]): Promise<KubeObject[]> {
  const isJob = ({ apiVersion, kind }: KubeObject): boolean => apiVersion === "batch/v1" && kind === "Job";
  return Promise.all(objects.map((object) => (isJob(object) ? withLiveResources(client, object) : object)));
}

/** Comes before the watch, and not when a dependant asks again. */
export async function retryFailedJob(_wait: Wait, _task: Extract<Task, { kind: "job" }>): Promise<void> {
  throw new Error("not written yet");
}
