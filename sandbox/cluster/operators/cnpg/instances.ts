import { isReady, quantity, type Claim, type Pod, type Resource } from "../../objects";
import type { Kind, World } from "../../world";
import { canRestore, hasSidecar, recoverySource, writtenArchive } from "./archive";
import type { Archives } from "./barman";
import { bootstrapJob, claim, instancePod } from "./objects";
import { serverRefusal } from "./server";
import {
  CLAIM_STATUS,
  CLUSTER,
  HEALTHY,
  INSTANCE_NAME,
  INSTANCE_ROLE,
  JOB_ROLE,
  POD_ROLE,
  POD_SPEC,
  type Database,
} from "./types";

/** The phase to report, and the one thing to do about it. */
export interface Step {
  readonly phase: string;
  readonly reason?: string;
  act?(): Promise<unknown>;
}

const WAITING = "Waiting for the instances to become active";

export function partsOf<T extends Resource>(world: World, kind: Kind, { metadata }: Database): T[] {
  return world.all<T>(kind, metadata.namespace).filter((part) => part.metadata.labels?.[CLUSTER] === metadata.name);
}

export function instancesOf(world: World, database: Database): Pod[] {
  return partsOf<Pod>(world, "Pod", database).filter((pod) => pod.metadata.labels?.[POD_ROLE] === "instance");
}

function serialOf({ metadata }: Resource): number {
  return Number(metadata.name.split("-").at(-1));
}

/** The primary's, then the others, oldest first. A switchover is modelled, and a failover is not. */
export function claimsOf(world: World, database: Database): Claim[] {
  const rank = (claim: Claim): number => (claim.metadata.name === database.status?.targetPrimary ? 0 : serialOf(claim));
  return partsOf<Claim>(world, "PersistentVolumeClaim", database)
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .sort((a, b) => rank(a) - rank(b));
}

/** Instances come one at a time: a volume, a Job that fills it, then a Pod that must be ready before the next. */
export function nextStep(world: World, database: Database, archives: Archives): Step {
  const claims = claimsOf(world, database);
  const pods = instancesOf(world, database);
  const store = writtenArchive(world, database)?.store;
  const instances = claims.map((volume, index) => ({
    volume,
    pod: pods.find(({ metadata }) => metadata.name === volume.metadata.name),
    wanted: instancePod(database, volume.metadata.name, index === 0, store),
  }));

  const unfilled = claims.find(({ metadata }) => metadata.annotations?.[CLAIM_STATUS] !== "ready");
  const surplus = instances.length > database.spec.instances ? instances.at(-1) : undefined;
  if (surplus && !unfilled) {
    const act = (): Promise<unknown> => Promise.all([world.remove(surplus.pod), world.remove(surplus.volume)]);
    return { phase: WAITING, act };
  }
  // A pod that crashed on its parameters starts once they are corrected.
  const corrected = serverRefusal(database) ? undefined : pods.find(({ spec }) => spec.containers[0]?.command);
  if (corrected) return { phase: WAITING, act: () => world.remove(corrected) };
  const wrongRole = instances.find(({ pod, wanted }) => pod && roleOf(pod) !== roleOf(wanted));
  if (wrongRole?.pod) {
    const { pod, wanted } = wrongRole;
    const labels = { [INSTANCE_ROLE]: roleOf(wanted) };
    return { phase: "Switchover in progress", act: () => world.patch(pod, { metadata: { labels } }) };
  }
  const absent = instances.find(({ volume, pod }) => volume !== unfilled && !pod);
  if (unfilled && !absent) return fill(world, database, unfilled, unfilled === claims[0], archives);
  if (absent || !pods.every(isReady)) {
    const reason = "Some instances are not yet active. Please wait.";
    // Upstream makes no further pod while one is Pending.
    const held = pods.some(({ status }) => status?.phase === "Pending");
    return { phase: WAITING, reason, act: absent && !held ? () => world.ensure(absent.wanted) : undefined };
  }
  if (claims.length < database.spec.instances) {
    let serial = 1;
    while (claims.map(serialOf).includes(serial)) serial++;
    const name = `${database.metadata.name}-${serial}`;
    return { ...creating(name, claims.length === 0), act: () => world.ensure(claim(database, name)) };
  }
  const storage = database.spec.storage?.size;
  const small = claims.find(({ spec }) => quantity(spec.resources.requests?.storage) < quantity(storage));
  if (small)
    return { phase: HEALTHY, act: () => world.patch(small, { spec: { resources: { requests: { storage } } } }) };
  const outdated = instances.findLast(
    ({ pod, wanted }) => pod?.metadata.annotations?.[POD_SPEC] !== wanted.metadata.annotations?.[POD_SPEC],
  );
  if (!outdated) return { phase: HEALTHY };
  const targetPrimary = claims[1]?.metadata.name;
  // A primary that is to gain the archiver's sidecar could not be demoted without it.
  const gainsSidecar = !!store && !!outdated.pod && !hasSidecar(outdated.pod);
  const switches = database.spec.primaryUpdateMethod === "switchover" && outdated === instances[0] && !gainsSidecar;
  const act = (): Promise<void> =>
    switches && targetPrimary ? world.setStatus(database, { targetPrimary }) : world.remove(outdated.pod);
  return { phase: "Upgrading cluster", act };
}

function roleOf({ metadata }: Pick<Resource, "metadata">): string | undefined {
  return metadata.labels?.[INSTANCE_ROLE];
}

function creating(instance: string, first: boolean): Step {
  return first
    ? { phase: "Setting up primary", reason: `Creating primary instance ${instance}` }
    : { phase: "Creating a new replica", reason: `Creating replica ${instance}-join` };
}

function fill(world: World, database: Database, volume: Claim, first: boolean, archives: Archives): Step {
  const instance = volume.metadata.name;
  const isItsJob = ({ metadata: { labels = {} } }: Resource): boolean =>
    labels[INSTANCE_NAME] === instance && JOB_ROLE in labels;
  const step = creating(instance, first);
  if (partsOf<Pod>(world, "Pod", database).some((pod) => isItsJob(pod) && pod.status?.phase === "Succeeded")) {
    const act = async (): Promise<void> => {
      await world.remove(partsOf(world, "Job", database).find(isItsJob));
      await world.patch(volume, { metadata: { annotations: { [CLAIM_STATUS]: "ready" } } });
    };
    return { ...step, act };
  }
  if (!first) return { ...step, act: () => world.ensure(bootstrapJob(database, instance, "join")) };
  // The first Job starts PostgreSQL, with the Cluster's parameters.
  const refused = !!serverRefusal(database);
  if (!database.spec.bootstrap?.recovery) {
    return { ...step, act: () => world.ensure(bootstrapJob(database, instance, "initdb", undefined, refused)) };
  }
  const source = recoverySource(world, database);
  if (!source?.store) return step;
  const fails = refused || !canRestore(world, database, archives);
  return { ...step, act: () => world.ensure(bootstrapJob(database, instance, "full-recovery", source.store, fails)) };
}
