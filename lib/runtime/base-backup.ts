import type { KubeClient } from "../clients/kube/client";
import { DrydockError } from "../errors";
import { archiveOf, type Backup, type Database, isMajorUpgrade, keyOf, type ObjectStore } from "./cnpg";
import { collection, pathOf } from "./collections";
import { BARMAN_PLUGIN, DATABASE_LABEL, type DatabaseTask, SKIP_LAST_BACKUP_VARIABLE } from "./contract";
import {
  archivedUntil,
  type Gap,
  GAPS,
  gapsOf,
  hasEnded,
  judgeProgress,
  lastBaseBackup,
  refuseBackup,
} from "./health/backup";
import { ofKind } from "./health/objects";
import { failed, type Verdict } from "./health/verdict";
import type { Wait } from "./wait";

/** The operator does not retry a backup, and one fails if its instance restarts. */
const ATTEMPTS = 3;

export function skipsLastBackup(): boolean {
  return process.env[SKIP_LAST_BACKUP_VARIABLE] === "1";
}

/** On the primary, a backup ends only when all the WAL before its end has been archived. */
export function backupOf({ metadata: { name, namespace, uid } }: Database): object {
  const apiVersion = "postgresql.cnpg.io/v1";
  const ownerReferences = [{ apiVersion, kind: "Cluster", name, uid }];
  return {
    apiVersion,
    kind: "Backup",
    metadata: { generateName: `${name}-`, namespace, labels: { [DATABASE_LABEL]: name }, ownerReferences },
    spec: { cluster: { name }, target: "primary", method: "plugin", pluginConfiguration: { name: BARMAN_PLUGIN } },
  };
}

/** Joins a backup that an interrupted run left running, or starts one, and waits for its end. */
async function attempt(wait: Wait, database: Database): Promise<Backup> {
  const { name, namespace } = database.metadata;
  const ours = collection("Backup", namespace, { labelSelector: `${DATABASE_LABEL}=${name}` });
  let backup = await wait.retry(async () => {
    const running = (await wait.client.list<Backup>(ours)).find((each) => !hasEnded(each));
    return running ?? wait.client.create<Backup>(collection("Backup", namespace), backupOf(database));
  });
  await wait.watch({
    paths: [ours, collection("Cluster", namespace, { fieldSelector: `metadata.name=${name}` })],
    judge: (objects) => {
      const live = ofKind<Backup>(objects, "Backup").find(({ metadata }) => metadata.uid === backup.metadata.uid);
      backup = live ?? backup;
      return judgeProgress(live, ofKind<Database>(objects, "Cluster")[0]);
    },
  });
  return backup;
}

/** Takes a base backup, and returns the time at which it ended. */
export async function takeBackup(wait: Wait, database: Database): Promise<string> {
  const subject = `database ${keyOf(database)}`;
  const refusal = refuseBackup(database);
  if (refusal) {
    const { reason, next = "try again in a few minutes" } = refusal;
    throw new DrydockError(`${subject} cannot be backed up: ${reason}`, { next });
  }
  for (let count = 1; ; count++) {
    const { metadata, status: { phase, stoppedAt, error } = {} } = await attempt(wait, database);
    if (phase === "completed" && stoppedAt) return stoppedAt;
    if (count < ATTEMPTS) continue;
    throw new DrydockError(`${subject}: its base backup failed ${ATTEMPTS} times: ${error ?? phase}`, {
      next: `see \`kubectl describe backups.postgresql.cnpg.io -n ${metadata.namespace} ${metadata.name}\`, then run the same command again`,
    });
  }
}

/** The database's own ObjectStore, which stays when `backup` is removed. */
async function withStore(wait: Wait, task: DatabaseTask): Promise<[Database | undefined, ObjectStore[]]> {
  const database = await wait.retry(() => wait.client.get<Database>(pathOf("Cluster", task)));
  const store = await wait.retry(() => wait.client.get<ObjectStore>(pathOf("ObjectStore", task)));
  return [database, store ? [store] : []];
}

/** Archived WAL restores nothing without a base backup before it. Returns the time of the last. */
export async function ensureBaseBackup(wait: Wait, task: DatabaseTask): Promise<string> {
  const [database, stores] = await withStore(wait, task);
  if (!database) throw new DrydockError(`database ${task.namespace}/${task.name} has been deleted`);
  const time = lastBaseBackup(database, stores) ?? (await takeBackup(wait, database));
  const gaps = gapsOf(database);
  const closed = gaps.map((gap) => ({ until: time, ...gap }));
  if (gaps.some(({ until }) => !until)) await noteGaps(wait, task, closed);
  return time;
}

/** Marks the gap that begins when a database stops archiving, so that it gets a new base backup if it starts again. */
export async function noteArchivingStopped(wait: Wait, task: DatabaseTask): Promise<void> {
  const [database, [store]] = await withStore(wait, task);
  const gaps = database ? gapsOf(database) : [];
  if (!database || !store || gaps.some(({ until }) => !until)) return;
  // This machine's clock may be behind the cluster's.
  const backups = Object.values(store.status?.serverRecoveryWindow ?? {}).map(
    (each) => each.lastSuccessfulBackupTime ?? "",
  );
  const [from = ""] = [new Date().toISOString().replace(/\.\d+/, ""), ...backups].sort().reverse();
  await noteGaps(wait, task, [...gaps, { from }]);
}

async function noteGaps(wait: Wait, task: DatabaseTask, gaps: readonly Gap[]): Promise<void> {
  const patch = { metadata: { annotations: { [GAPS]: JSON.stringify(gaps) } } };
  await wait.retry(() => wait.client.patch(pathOf("Cluster", task), patch));
}

/** The time up to which all its WAL is archived. A failure only warns, since stopping a database keeps its volumes. */
export async function takeLastBackup(wait: Wait, database: Database): Promise<string | undefined> {
  if (!archiveOf(database) || skipsLastBackup()) return undefined;
  try {
    const until = await takeBackup(wait, database);
    wait.reporter.say(`✓ database ${keyOf(database)}: took a last backup, which restores it as it was at ${until}`);
    return until;
  } catch (error) {
    if (!(error instanceof DrydockError)) throw error;
    wait.reporter.say(`! stopping with no last backup: ${error.summary}`);
    return undefined;
  }
}

/** The old archive ends with a backup, which is the only way back from a major upgrade. */
export async function backUpBeforeUpgrade(wait: Wait, desired: Database): Promise<void> {
  const live = await wait.retry(() => wait.client.get<Database>(pathOf("Cluster", desired.metadata)));
  if (!live || !archiveOf(live) || !isMajorUpgrade(live, desired)) return;
  if (archivedUntil(live) || skipsLastBackup()) return;
  const refusal = refuseBackup(live);
  if (refusal) {
    throw new DrydockError(`database ${keyOf(live)} is not upgraded without a last backup, and ${refusal.reason}`, {
      next: `first deploy it with its \`image\` and \`backup.archive\` as they were, until it is healthy; or do without: --skip-last-backup, or under cdktf ${SKIP_LAST_BACKUP_VARIABLE}=1`,
    });
  }
  wait.reporter.say(`✓ database ${keyOf(live)}: backed up before its upgrade, at ${await takeBackup(wait, live)}`);
}

/** A backup that waits on a refused archive would complete there as soon as WAL is archived under any other name. */
export async function refuseWhileBackingUp(
  client: KubeClient,
  live: Database,
  desired: Database,
): Promise<Verdict | undefined> {
  const archive = archiveOf(live)?.serverName;
  if (!archive || archive === archiveOf(desired)?.serverName || !refuseBackup(live)) return undefined;
  const { name, namespace } = live.metadata;
  const backups = await client.list<Backup>(collection("Backup", namespace));
  const stuck = backups.find((backup) => backup.spec?.cluster.name === name && !hasEnded(backup));
  if (!stuck) return undefined;
  const reason = `backup ${stuck.metadata.name} has begun in the archive "${archive}", and would end there and spoil it`;
  const next = `end it with \`kubectl delete -n ${namespace} backups.postgresql.cnpg.io/${stuck.metadata.name}\` and \`kubectl delete pods -n ${namespace} -l cnpg.io/cluster=${name}\`, then deploy again`;
  return failed(reason, next);
}
