import { archiveOf, type Database, HIBERNATION, startAfresh } from "../cnpg";
import { judgeArchiving } from "./backup";
import { differences } from "./differences";
import { conditionOf, isTrue, ofKind, ownedBy, type Live, type Pod, type PodSpec } from "./objects";
import { isFinished, oldPodTrouble, podTrouble } from "./pod";
import { about, failed, healthy, heldUp, type Verdict } from "./verdict";
import { judgeJob, type KubeWorkload } from "./workload";

const HEALTHY_PHASE = "Cluster in healthy state";
const ARCHIVER = "plugin-barman-cloud";

/** Phases that the operator does not leave by itself, and how many seconds each is given all the same. */
const DEAD_ENDS: Readonly<Record<string, number>> = {
  "Cluster is unrecoverable and needs manual intervention": 15,
  "Invalid cluster definition": 15,
  "Cluster has incomplete or invalid image catalog": 15,
  "Cluster cannot execute instance online upgrade due to missing architecture binary": 15,
  "Waiting for user action": 15,
  "Unable to create required cluster objects": 60,
  "Cluster cannot proceed to reconciliation due to an unknown plugin being required": 120,
};

/** A Cluster's status names no generation, so after a change it is believed only once the operator has had time. */
const SETTLE_SECONDS = 3;

export function instancesIn(objects: readonly Live[]): Pod[] {
  return ofKind<Pod>(objects, "Pod").filter((pod) => {
    const { "cnpg.io/jobRole": job, "cnpg.io/podRole": role = "instance" } = pod.metadata.labels ?? {};
    return !job && role === "instance" && !isFinished(pod);
  });
}

/** The operator notes the spec that it asked for on each pod, from before admission changed it. */
function isUpToDate(pod: Pod, database: Database): boolean {
  const { spec } = database;
  // Archiving is reported as working by a pod that has no archiver, too.
  if (archiveOf(database) && !pod.spec?.initContainers?.some(({ name }) => name === ARCHIVER)) return false;
  const noted = pod.metadata.annotations?.["cnpg.io/podSpec"];
  const [postgres] = (noted ? (JSON.parse(noted) as PodSpec) : pod.spec)?.containers ?? [];
  if (spec?.imageName && postgres?.image !== spec.imageName) return false;
  return !noted || differences({ resources: spec?.resources }, postgres).length === 0;
}

/** The operator never replaces a Job that is filling a new volume, not even once the Cluster has been corrected. */
function jobTrouble(database: Database, job: KubeWorkload, objects: readonly Live[]): Verdict {
  const verdict = about(job, judgeJob(job, objects));
  const { name, namespace, labels = {} } = job.metadata;
  const { "cnpg.io/jobRole": role = "", "cnpg.io/instanceName": claim } = labels;
  if (verdict.state !== "failed") {
    // It is given seven tries, which take some ten minutes.
    const tries = ownedBy<Pod>(objects, "Pod", job).filter((pod) => pod.status?.phase === "Failed").length;
    if (tries === 0 || role !== "full-recovery") return verdict;
    const next = `kubectl logs -n ${namespace} job/${name}. ${restoreNeeds(database)}`;
    return { ...verdict, reason: `Job ${name}: the restore has failed, and is on try ${tries + 1}`, next };
  }
  const instance = `Once the cause is fixed, start this instance afresh: kubectl delete -n ${namespace} job/${name} pvc/${claim}`;
  const advice: Readonly<Record<string, string>> = {
    initdb: instance,
    join: instance,
    "full-recovery": `${restoreNeeds(database)}. It holds no data yet: correct its entry, ${startAfresh(database)}`,
    "major-upgrade": "Its data has not been changed: to give the upgrade up, put its `image` and `backup.archive` back",
  };
  return advice[role] ? { ...verdict, next: `${verdict.next}. ${advice[role]}` } : verdict;
}

function restoreNeeds({ spec }: Database): string {
  const needs =
    "A restore needs a base backup of the image's major version, enough `storage`, and a `backup.archive` that is not in use";
  return spec?.bootstrap?.recovery?.recoveryTarget
    ? `A \`time\` after the last archived commit is never reached: leave \`time\` out to restore the latest. ${needs}`
    : needs;
}

/** Whether the instances serve, by the Cluster and by the pods and Jobs that carry its label. */
function judgeInstances(objects: readonly Live[]): Verdict {
  const [database] = ofKind<Database>(objects, "Cluster");
  if (!database) return failed("its Cluster does not exist", "run `drydock status` to see what is left of it", 5);
  const { name, namespace, annotations, generation = 1 } = database.metadata;
  if (annotations?.[HIBERNATION] === "on") {
    const wake = `kubectl annotate clusters.postgresql.cnpg.io -n ${namespace} ${name} ${HIBERNATION}-`;
    return failed("it is stopped (hibernated)", `\`drydock up\` wakes what a teardown stopped; otherwise: ${wake}`);
  }

  const wanted = database.spec?.instances ?? 1;
  const { phase = "the operator has not seen it yet", phaseReason, readyInstances } = database.status ?? {};
  // Ready stays true through hibernation and at the start of a change, so the pods have to agree with it.
  const pods = instancesIn(objects).filter((pod) => !pod.metadata.deletionTimestamp && isUpToDate(pod, database));
  const ready = pods.filter((pod) => isTrue(pod, "Ready")).length;
  const progress = `${ready} of ${wanted} instances ready`;
  if (isTrue(database, "Ready") && readyInstances === wanted && ready === wanted) {
    return healthy(progress, generation > 1 ? SETTLE_SECONDS : 0);
  }

  const describe = `kubectl describe clusters.postgresql.cnpg.io -n ${namespace} ${name}`;
  const said = phaseReason ? `${phase}: ${phaseReason.trim()}` : phase;
  const verdict = heldUp(phase === HEALTHY_PHASE ? progress : `${progress} (${said})`, [
    ...ofKind<KubeWorkload>(objects, "Job").map((job) => jobTrouble(database, job, objects)),
    ...instancesIn(objects).map((pod) => (pods.includes(pod) ? podTrouble : oldPodTrouble)(pod, objects)),
  ]);
  const next = verdict.next ?? describe;
  const grace = DEAD_ENDS[phase];
  return grace === undefined || verdict.state === "failed" ? { ...verdict, next } : failed(verdict.reason, next, grace);
}

/** Whether the instances serve, and archive their WAL if they are to. */
export function judgeDatabase(objects: readonly Live[]): Verdict {
  const verdict = judgeInstances(objects);
  const [database] = ofKind<Database>(objects, "Cluster");
  const trouble = database && verdict.state === "healthy" && judgeArchiving(database);
  return trouble ? heldUp(verdict.reason, [trouble]) : verdict;
}

/** The operator hibernates only a healthy cluster, but finishes a hibernation that it has begun. */
export function canHibernate(database: Database): boolean {
  const { reason = "" } = conditionOf(database, HIBERNATION) ?? {};
  return (
    database.status?.phase === HEALTHY_PHASE || ["DeletingPods", "WaitingPodsDeletion", "Hibernated"].includes(reason)
  );
}
