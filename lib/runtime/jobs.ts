import { type KubeClient, unlessMissing } from "../clients/kube/client";
import type { KubeObject } from "../clients/kube/contract";
import { collection, pathOf } from "./collections";
import type { Task } from "./contract";
import { isTrue } from "./health/objects";
import { waiting } from "./health/verdict";
import { type KubeWorkload, WATCHED_ANNOTATION } from "./health/workload";
import { withHelmMarks } from "./helm-marks";
import { workloadsOfRelease } from "./release";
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

/**
 * Comes before the watch, and not when a dependant asks again. A Job that has failed is made anew only if an earlier
 * wait has marked it: one that fails before its first wait starts would otherwise run twice.
 */
export async function retryFailedJob(wait: Wait, task: Extract<Task, { kind: "job" }>): Promise<void> {
  const { client, reporter } = wait;
  const [declared] = (await wait.retry(() => workloadsOfRelease(client, task.namespace, task.name, ["Job"]))) ?? [];
  if (!declared) return;
  const { name, namespace } = declared.metadata;
  const path = pathOf("Job", declared.metadata);
  const found = await wait.retry(() => client.get<KubeWorkload>(path));
  // One that is gone is made again, even if it has cleared itself away: it may have failed.
  if (found && isTrue(found, "Complete")) return;

  const hasFailed = found && isTrue(found, "Failed") && found.metadata.annotations?.[WATCHED_ANNOTATION];
  if (hasFailed) {
    reporter.say(`! the Job ${namespace}/${name} failed before, and is run again`);
    // Without a policy, a Job's pods are left behind.
    await wait.retry(() => client.delete(`${path}?propagationPolicy=Foreground`));
  }
  await wait.poll(async () => {
    const live = await client.get<KubeWorkload>(path);
    if (live?.metadata.deletionTimestamp) return waiting("its earlier run is being cleared away");
    if (!live) await client.create(collection("Job", namespace), withHelmMarks(task, declared));
    await unlessMissing(client.patch(path, { metadata: { annotations: { [WATCHED_ANNOTATION]: "true" } } }));
    return undefined;
  });
}
