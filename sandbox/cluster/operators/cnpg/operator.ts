import { condition, conditionOf, isReady, type Condition, type Pod, type Resource } from "../../objects";
import type { Kind, Requeue, World } from "../../world";
import { isRunning } from "../presence";
import { unknownPlugin, writtenArchive } from "./archive";
import { Archiver } from "./archiver";
import { Backups, startSchedule, type Backup, type Schedule } from "./backups";
import type { Archives } from "./barman";
import { runDeclared } from "./declared";
import { claimsOf, instancesOf, nextStep, partsOf, type Step } from "./instances";
import { applicationSecret, budgets, serviceAccount, services } from "./objects";
import { dataMajorOf, HEALTHY, HIBERNATION, imageInfoOf, OPERATOR, type Database } from "./types";
import { upgradeStep } from "./upgrade";

const WATCHED: Kind[] = [
  "Cluster",
  "ScheduledBackup",
  "Backup",
  "ObjectStore",
  "Namespace",
  "Pod",
  "Job",
  "PersistentVolumeClaim",
  "Secret",
  "Service",
  "ServiceAccount",
  "PodDisruptionBudget",
];

/** The CloudNativePG operator, as far as Kubernetes can see it. No PostgreSQL runs. */
export function runCloudNativePg(world: World, archives: Archives): void {
  const isLive = ({ metadata }: Resource): boolean =>
    !metadata.deletionTimestamp && !world.find("Namespace", metadata.namespace)?.metadata.deletionTimestamp;
  const live = <T extends Resource>(kind: Kind): T[] => world.all<T>(kind).filter(isLive);
  const [archiver, backups] = [new Archiver(world, archives), new Backups(world, archives)];
  runDeclared(world);
  world.control(WATCHED, (requeue) => {
    if (!isRunning(world, OPERATOR)) return [];
    return [
      ...live<Database>("Cluster").map((database) => reconcile(world, database, archives, archiver, requeue)),
      ...live<Schedule>("ScheduledBackup").map((schedule) => startSchedule(world, schedule)),
      ...live<Backup>("Backup").map((backup) => backups.advance(backup)),
    ];
  });
}

async function reconcile(
  world: World,
  database: Database,
  archives: Archives,
  archiver: Archiver,
  requeue: Requeue,
): Promise<void> {
  const plugin = unknownPlugin(world, database);
  if (plugin) {
    const phase = "Cluster cannot proceed to reconciliation due to an unknown plugin being required";
    const others = database.status?.conditions?.filter(({ type }) => type !== "Ready") ?? [];
    const conditions = [readiness(database, phase), ...others];
    return world.setStatus(database, { phase, phaseReason: `Unknown plugin: '${plugin}'.`, conditions });
  }
  const archive = writtenArchive(world, database);
  if (archive && !archive.store) return;

  const wanted = budgets(database);
  const unwanted = partsOf(world, "PodDisruptionBudget", database).filter(
    ({ metadata }) => !wanted.some((budget) => budget.metadata.name === metadata.name),
  );
  await Promise.all([
    world.ensure(applicationSecret(database)),
    ...[serviceAccount(database), ...services(database), ...wanted].map((object) => world.converge(object)),
    ...unwanted.map((budget) => world.remove(budget)),
  ]);

  const primary = world.find<Pod>("Pod", claimsOf(world, database)[0]?.metadata.name, database.metadata.namespace);
  const archiving = await archiver.run(database, primary, requeue);
  const pods = instancesOf(world, database);
  const hibernation = hibernationOf(database, pods);
  // A hibernated cluster goes on calling itself healthy and Ready.
  const step: Step =
    hibernation && hibernation.reason !== "WaitingForHealthy"
      ? { phase: HEALTHY, act: () => Promise.all(pods.map((pod) => world.remove(pod))) }
      : (upgradeStep(world, database) ?? nextStep(world, database, archives));
  await world.setStatus(database, statusOf(world, database, step, [archiving, hibernation]));
  await step.act?.();
}

function hibernationOf(database: Database, pods: readonly Pod[]): Condition | undefined {
  if (database.metadata.annotations?.[HIBERNATION] !== "on") return undefined;
  const begun = (conditionOf(database, HIBERNATION)?.reason ?? "WaitingForHealthy") !== "WaitingForHealthy";
  if (!begun && database.status?.phase !== HEALTHY) {
    return condition(database, HIBERNATION, false, "WaitingForHealthy", "Waiting for the cluster to be healthy");
  }
  return pods.length === 0
    ? condition(database, HIBERNATION, true, "Hibernated", "Cluster has been hibernated")
    : condition(database, HIBERNATION, false, "DeletingPods", "Hibernation is in progress");
}

function readiness(database: Database, phase: string): Condition {
  return phase === HEALTHY
    ? condition(database, "Ready", true, "ClusterIsReady", "Cluster is Ready")
    : condition(database, "Ready", false, "ClusterIsNotReady", "Cluster Is Not Ready");
}

function statusOf(world: World, database: Database, step: Step, others: (Condition | undefined)[]): object {
  const { metadata } = database;
  const wanted = imageInfoOf(database);
  const claims = claimsOf(world, database);
  const pods = instancesOf(world, database);
  const primary = pods.find((pod) => pod.metadata.name === claims[0]?.metadata.name);
  return {
    phase: step.phase,
    phaseReason: step.reason ?? null,
    image: wanted.image,
    pgDataImageInfo: dataMajorOf(database) === wanted.majorVersion ? wanted : undefined,
    // Upstream leaves out a count of zero.
    instances: claims.length || null,
    readyInstances: pods.filter(isReady).length || null,
    instanceNames: claims.map((volume) => volume.metadata.name),
    currentPrimary: primary?.metadata.name,
    targetPrimary: claims[0]?.metadata.name,
    writeService: `${metadata.name}-rw`,
    readService: `${metadata.name}-r`,
    conditions: [readiness(database, step.phase), ...others].filter(Boolean),
  };
}
