import { conditionOf, isTrue, lastWarning, ofKind, ownedBy, titleOf, type Live, type Pod } from "./objects";
import { describeFailure, oldPodTrouble, podTrouble } from "./pod";
import { about, failed, healthy, heldUp, waiting, worst, type Verdict } from "./verdict";

type Count =
  | "observedGeneration"
  | "replicas"
  | "updatedReplicas"
  | "readyReplicas"
  | "availableReplicas"
  | "desiredNumberScheduled"
  | "updatedNumberScheduled"
  | "numberAvailable";

export type KubeWorkload = Live<
  {
    readonly replicas?: number;
    readonly suspend?: boolean;
    readonly ttlSecondsAfterFinished?: number;
    readonly updateStrategy?: { readonly type?: string; readonly rollingUpdate?: { readonly partition?: number } };
    readonly schedule?: string;
    readonly jobTemplate?: { readonly metadata?: { readonly labels?: Readonly<Record<string, string>> } };
    readonly selector?: { readonly matchLabels?: Readonly<Record<string, string>> };
  },
  Partial<Record<Count, number>> & { readonly updateRevision?: string }
>;

/** On the Job of an app, once a wait has watched it. If that Job has failed, the next wait runs it again. */
export const WATCHED_ANNOTATION = "drydock/watched";

const REVISION = "deployment.kubernetes.io/revision";

function refusal(message: string | undefined): Verdict | undefined {
  if (!message) return undefined;
  const reason = `its pods are refused: ${message}`;
  if (/exceeded quota/.test(message)) {
    // Pods that are on their way out still count against a quota.
    return failed(reason, "raise the namespace's quota, or ask for less", 45);
  }
  const final = /denied (the )?request|violates PodSecurity|is invalid|failed quota|usage per (Container|Pod)/;
  return final.test(message) ? failed(reason, "change the workload so that it meets the rule", 10) : waiting(reason);
}

/** Controllers other than the Deployment's report a refusal only as an event, which outlives its cause. */
function refusalEvent(owner: Live, objects: readonly Live[]): Verdict | undefined {
  const event = lastWarning(objects, owner, "FailedCreate");
  const createdSince = ownedBy(objects, "Pod", owner).some(
    ({ metadata }) => (metadata.creationTimestamp ?? "") > (event?.lastTimestamp ?? ""),
  );
  return createdSince ? undefined : refusal(event?.message);
}

function judgeDeployment(deployment: KubeWorkload, objects: readonly Live[]): Verdict {
  const { name, namespace, annotations } = deployment.metadata;
  const wanted = deployment.spec?.replicas ?? 1;
  const { replicas = 0, updatedReplicas = 0, availableReplicas = 0 } = deployment.status ?? {};
  if (updatedReplicas >= wanted && replicas === updatedReplicas && availableReplicas >= wanted) {
    return healthy(`${wanted} of ${wanted} pods ready`);
  }

  // Only the newest ReplicaSet speaks for this rollout: older pods neither pass it nor fail it.
  const current = ownedBy<KubeWorkload>(objects, "ReplicaSet", deployment).find(
    ({ metadata }) => metadata.annotations?.[REVISION] === annotations?.[REVISION],
  );
  const old = replicas > updatedReplicas ? `, ${replicas - updatedReplicas} old` : "";
  const progress = `${current?.status?.availableReplicas ?? 0} of ${wanted} pods ready${old}`;
  if (!current) return waiting(progress);

  const verdict = heldUp(progress, [
    refusal(conditionOf(current, "ReplicaFailure")?.message),
    ...ownedBy<Pod>(objects, "Pod", current).map((pod) => podTrouble(pod, objects)),
  ]);
  const { reason, message } = conditionOf(deployment, "Progressing") ?? {};
  if (reason !== "ProgressDeadlineExceeded" || !message?.includes(`"${current.metadata.name}"`)) return verdict;
  const next = verdict.next ?? `kubectl describe deployment -n ${namespace} ${name}`;
  return (
    worst([verdict, failed(`its rollout passed its progress deadline with ${verdict.reason}`, next, 30)]) ?? verdict
  );
}

function judgeStatefulSet(set: KubeWorkload, objects: readonly Live[]): Verdict {
  const { replicas: wanted = 1, updateStrategy } = set.spec ?? {};
  const { replicas = 0, readyReplicas = 0, updatedReplicas = 0, updateRevision } = set.status ?? {};
  const toUpdate = updateStrategy?.type === "OnDelete" ? 0 : wanted - (updateStrategy?.rollingUpdate?.partition ?? 0);
  const progress = `${readyReplicas} of ${wanted} pods ready`;
  if (replicas === wanted && readyReplicas >= wanted && updatedReplicas >= toUpdate) return healthy(progress);

  const isCurrent = ({ metadata }: Pod): boolean => metadata.labels?.["controller-revision-hash"] === updateRevision;
  const troubles = ownedBy<Pod>(objects, "Pod", set).map((pod) =>
    (isCurrent(pod) ? podTrouble : oldPodTrouble)(pod, objects),
  );
  return heldUp(`${progress}, ${updatedReplicas} up to date`, [refusalEvent(set, objects), ...troubles]);
}

function judgeDaemonSet(set: KubeWorkload, objects: readonly Live[]): Verdict {
  const { desiredNumberScheduled: wanted = 0, updatedNumberScheduled = 0, numberAvailable = 0 } = set.status ?? {};
  const updated = set.spec?.updateStrategy?.type === "OnDelete" || updatedNumberScheduled >= wanted;
  const progress = `${numberAvailable} of ${wanted} pods ready`;
  if (updated && numberAvailable >= wanted) return healthy(progress);

  const generation = set.metadata.annotations?.["deprecated.daemonset.template.generation"];
  const troubles = ownedBy<Pod>(objects, "Pod", set)
    .filter(({ metadata }) => metadata.labels?.["pod-template-generation"] === generation)
    .map((pod) => podTrouble(pod, objects));
  return heldUp(`${progress}, ${updatedNumberScheduled} up to date`, [refusalEvent(set, objects), ...troubles]);
}

function oldestFirst<Kind extends Live>(objects: readonly Kind[]): Kind[] {
  const made = ({ metadata }: Live): string => metadata.creationTimestamp ?? "";
  return objects.toSorted((a, b) => made(a).localeCompare(made(b)));
}

function logsOf({ metadata: { name, namespace } }: Live): string {
  return `kubectl logs -n ${namespace} job/${name}`;
}

export function judgeJob(job: KubeWorkload, objects: readonly Live[]): Verdict {
  if (isTrue(job, "Complete")) return healthy("complete");
  if (job.spec?.suspend) return healthy("suspended");
  const pods = oldestFirst(ownedBy<Pod>(objects, "Pod", job));
  const last = pods.findLast((pod) => pod.status?.phase === "Failed");
  const failure = last ? `; ${describeFailure(last)}` : "";
  if (isTrue(job, "Failed")) {
    const rerun = job.metadata.annotations?.[WATCHED_ANNOTATION]
      ? "the next deployment runs it again"
      : "a failed Job runs again only once it is deleted";
    return failed(`${conditionOf(job, "Failed")?.message ?? "failed"}${failure}`, `${logsOf(job)} (${rerun})`);
  }
  // The Job's own backoffLimit says how many crashes are too many.
  const troubles = pods.map((pod) => podTrouble(pod, objects, Infinity));
  return heldUp(`not complete${failure}`, [refusalEvent(job, objects), ...troubles]);
}

/** No run holds up a deployment, which may be the very one that fixes it. */
function judgeCronJob(cron: KubeWorkload, objects: readonly Live[]): Verdict {
  const when = cron.spec?.suspend ? "suspended" : `runs at ${cron.spec?.schedule}`;
  const degraded = (what: string, next?: string): Verdict => ({ ...healthy(`${when}; ${what}`), next, degraded: true });
  const runs = oldestFirst(ownedBy<KubeWorkload>(objects, "Job", cron));
  const refused = lastWarning(objects, cron, "FailedCreate");
  if (refused && (refused.lastTimestamp ?? "") > (runs.at(-1)?.metadata.creationTimestamp ?? "")) {
    return degraded(`its last run was refused: ${refused.message}`, "change the app so that it meets the rule");
  }
  const notes: string[] = [];
  for (const run of runs.toReversed()) {
    const { name, creationTimestamp: since } = run.metadata;
    const { state, reason, next } = judgeJob(run, objects);
    if (isTrue(run, "Failed")) return degraded(`its last run, at ${since}, failed: ${reason}`, logsOf(run));
    if (state === "failed") return degraded(`its run ${name} is stuck, and holds up later ones: ${reason}`, next);
    if (state === "healthy") return healthy([when, ...notes, `its last run, at ${since}, is ${reason}`].join("; "));
    notes.push(`running since ${since}`);
  }
  return healthy(`${when}; ${notes.join("; ") || "it has not run yet"}`);
}

function judgePod(pod: Pod, objects: readonly Live[]): Verdict {
  const { name, namespace } = pod.metadata;
  if (pod.status?.phase === "Failed") return failed(describeFailure(pod), `kubectl logs -n ${namespace} ${name}`);
  return podTrouble(pod, objects) ?? healthy(pod.status?.phase === "Succeeded" ? "complete" : "ready");
}

export function clearsItself(workload: KubeWorkload): boolean {
  return workload.spec?.ttlSecondsAfterFinished !== undefined;
}

function judgeWorkload(declared: KubeWorkload, objects: readonly Live[]): Verdict {
  const live = ofKind<KubeWorkload>(objects, declared.kind).find((object) => titleOf(object) === titleOf(declared));
  if (!live || live.metadata.deletionTimestamp) {
    return clearsItself(declared)
      ? healthy("finished and cleared away")
      : failed("has been deleted", "run `drydock up`, which puts it back", 5);
  }
  if (live.kind === "Job") return judgeJob(live, objects);
  if (live.kind === "CronJob") return judgeCronJob(live, objects);
  if (live.kind === "Pod") return judgePod(live as Live as Pod, objects);
  if ((live.status?.observedGeneration ?? 0) < (live.metadata.generation ?? 1)) {
    return waiting("its controller has not seen the change yet");
  }
  if (live.kind === "Deployment") return judgeDeployment(live, objects);
  return live.kind === "StatefulSet" ? judgeStatefulSet(live, objects) : judgeDaemonSet(live, objects);
}

/** Judges the workloads that a release declares by the live objects: themselves, their pods, and warnings. */
export function judgeWorkloads(declared: readonly KubeWorkload[], objects: readonly Live[]): Verdict {
  const verdicts = declared.map((workload) => about(workload, judgeWorkload(workload, objects)));
  const degraded = verdicts.find((verdict) => verdict.degraded);
  return worst(verdicts) ?? degraded ?? healthy(verdicts.map(({ reason }) => reason).join("; ") || "no workloads");
}
