import { isTransient, KubeStatusError } from "../clients/kube/errors";
import { MOST_ZONES } from "../model/pods";
import { takeLastBackup } from "./base-backup";
import { databaseCheck } from "./checks";
import { type Database, HIBERNATION, isStopped } from "./cnpg";
import { collection, listIfServed, partsOf, pathOf } from "./collections";
import { POOL_LABEL } from "./contract";
import { ARCHIVED_UNTIL } from "./health/backup";
import { canHibernate, instancesIn } from "./health/database";
import { type Live, ofKind } from "./health/objects";
import { healthy, waiting } from "./health/verdict";
import type { KubeWorkload } from "./health/workload";
import { within } from "./holdings";
import type { Wait } from "./wait";

/** Each marks a change that a teardown made, so that waking undoes those and never a person's own. */
const STOPPED_ANNOTATION = "drydock/stopped";
const BUDGETS_ANNOTATION = "drydock/budgets-lifted";

/**
 * The operator brings instances back one at a time, the primary first. With more instances than zones, the second may
 * share the first one's zone, and the zone spread would hold it for ever. This lifts the spread from the pods, whose
 * volumes already tie each to a zone, and leaves it on the Jobs that place those volumes. Only `null` will do: the
 * operator ignores a `remove`, and after `[]` it would replace the pods without end.
 */
const POD_PATCH = "cnpg.io/podPatch";
const FOLLOW_VOLUMES = JSON.stringify([{ op: "add", path: "/spec/topologySpreadConstraints", value: null }]);

/** How long a database that is not healthy gets to become so, before it is given up for hibernation. */
const RECOVERY_SECONDS = 10;

/** Undoes what a teardown did, and sees that every instance can come back, now and after any later stop. */
export async function wakeDatabase(wait: Wait, namespace: string, name: string): Promise<void> {
  const path = pathOf("Cluster", { namespace, name });
  const database = await wait.retry(() => wait.client.get<Database>(path));
  const annotations = database?.metadata.annotations ?? {};
  const [stopped, lifted] = [STOPPED_ANNOTATION in annotations, BUDGETS_ANNOTATION in annotations];
  // It is not Helm's to set, since it must outlast a scale-down, which may leave two of three volumes in one zone.
  const crowded = (database?.spec?.instances ?? 0) > MOST_ZONES.database && !(POD_PATCH in annotations);
  if (!stopped && !lifted && !crowded) return;
  const patch = {
    metadata: {
      annotations: {
        [STOPPED_ANNOTATION]: null,
        [BUDGETS_ANNOTATION]: null,
        [ARCHIVED_UNTIL]: null,
        ...(stopped && { [HIBERNATION]: null }),
        ...(crowded && { [POD_PATCH]: FOLLOW_VOLUMES }),
      },
    },
    ...(lifted && { spec: { enablePDB: true } }),
  };
  await wait.retry(() => wait.client.patch(path, patch));
}

async function deleteParts(wait: Wait, kind: "Pod" | "PodDisruptionBudget", { metadata }: Database): Promise<void> {
  await wait.retry(async () => {
    const parts = await wait.client.list<Live>(partsOf(kind, metadata.namespace, metadata.name));
    for (const part of kind === "Pod" ? instancesIn(parts) : parts) {
      await wait.client.delete(`${collection(kind, metadata.namespace)}/${part.metadata.name}`);
    }
  });
}

/** True once the pods are gone; false if the operator is not going to remove them. */
async function podsGo(wait: Wait, { metadata: { namespace, name } }: Database, byOperator: boolean): Promise<boolean> {
  let gone = false;
  await wait.watch({
    paths: databaseCheck(namespace, name).paths,
    judge: (objects) => {
      const [database] = ofKind<Database>(objects, "Cluster");
      const left = instancesIn(objects).length;
      const refused = byOperator && database !== undefined && !canHibernate(database);
      gone = left === 0 && !refused;
      if (refused) return healthy(`${name} is not healthy, so it cannot hibernate`, RECOVERY_SECONDS);
      return gone ? healthy("stopped") : waiting(`${name} has ${left} of its pods left`, "check the operator's log");
    },
  });
  return gone;
}

async function stop(wait: Wait, database: Database, operatorRuns: boolean): Promise<string> {
  const { namespace, name } = database.metadata;
  const patch = (body: unknown): Promise<unknown> =>
    wait.retry(() =>
      wait.client.patch(pathOf("Cluster", database.metadata), body).catch((error: unknown) => {
        // The webhooks of an operator that is down let no change through.
        if (operatorRuns || !(error instanceof KubeStatusError && isTransient(error))) throw error;
      }),
    );

  if (!isStopped(database)) {
    const until = operatorRuns ? await takeLastBackup(wait, database) : undefined;
    const annotations = { [HIBERNATION]: "on", [STOPPED_ANNOTATION]: "true", [ARCHIVED_UNTIL]: until ?? null };
    await patch({ metadata: { annotations } });
  }
  if (!operatorRuns) {
    await deleteParts(wait, "PodDisruptionBudget", database);
    await deleteParts(wait, "Pod", database);
  }
  if (await podsGo(wait, database, operatorRuns)) return `${namespace}/${name} is stopped`;

  // The operator would replace deleted pods and budgets, but with budgets switched off the drain can evict the pods.
  if (database.spec?.enablePDB !== false) {
    await patch({ metadata: { annotations: { [BUDGETS_ANNOTATION]: "true" } }, spec: { enablePDB: false } });
  }
  await deleteParts(wait, "PodDisruptionBudget", database);
  return `${namespace}/${name} is too unhealthy to hibernate and is left for the drain to stop`;
}

/** Stops each database on a pool, whether or not the file still lists it. Volumes are never touched. */
export async function stopDatabases(wait: Wait, pool: string, tenant?: string): Promise<string> {
  const onPool = collection("Cluster", undefined, { labelSelector: `${POOL_LABEL}=${pool}` });
  const isOurs = await wait.retry(() => within(wait.client, tenant));
  const labelled = await wait.retry(() => listIfServed<Database>(wait.client, onPool));
  const databases = labelled.filter(({ metadata }) => isOurs(metadata.namespace));
  if (databases.length === 0) return "there are none";

  const operators = collection("Deployment", undefined, { labelSelector: "app.kubernetes.io/name=cloudnative-pg" });
  const deployments = await wait.retry(() => wait.client.list<KubeWorkload>(operators));
  const operatorRuns = deployments.some(({ status }) => (status?.availableReplicas ?? 0) > 0);
  const outcomes = await Promise.all(databases.map((database) => stop(wait, database, operatorRuns)));
  return `${outcomes.join("; ")}; volumes are kept`;
}
