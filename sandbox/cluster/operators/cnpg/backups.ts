import { hasCondition, isReady, ownedBy, timestamp, type Pod, type Resource } from "../../objects";
import type { World } from "../../world";
import { canSignIn, folderOf, hasSidecar, reportWindow, writerOf, writtenArchive, type Archive } from "./archive";
import { NO_ACCESS, type Archives } from "./barman";
import { instancesOf } from "./instances";
import { API_VERSION, ARCHIVING, CLUSTER, dataMajorOf, HIBERNATION, majorOf, type Database } from "./types";

interface BackupSpec {
  cluster: { name: string };
  method?: string;
  target?: string;
  pluginConfiguration?: { name: string };
}

export type Backup = Resource<BackupSpec, { phase: string }>;
export type Schedule = Resource<
  BackupSpec & { immediate?: boolean; suspend?: boolean; backupOwnerReference?: string },
  { lastCheckTime: string }
>;

/** One run of barman, which keeps to the archive that it was started on. */
interface Run {
  readonly archive: Archive;
  readonly pod: Pod;
  readonly startedAt: string;
}

/** Makes the backup that `immediate` asks for. The cron schedule itself never fires. */
export async function startSchedule(world: World, schedule: Schedule): Promise<void> {
  const { metadata, spec, status } = schedule;
  if (status?.lastCheckTime || spec.suspend) return;
  const now = timestamp();
  if (spec.immediate) {
    const { cluster, method, target, pluginConfiguration } = spec;
    await world.ensure({
      apiVersion: API_VERSION,
      kind: "Backup",
      metadata: {
        name: `${metadata.name}-${now.replace(/\D/g, "")}`,
        namespace: metadata.namespace,
        labels: { [CLUSTER]: cluster.name, "cnpg.io/scheduled-backup": metadata.name },
        ownerReferences: spec.backupOwnerReference === "self" ? ownedBy(schedule) : undefined,
      },
      spec: { cluster, method, target, pluginConfiguration },
    });
  }
  await world.setStatus(schedule, { lastCheckTime: now, lastScheduleTime: spec.immediate ? now : undefined });
}

function isDone({ status }: Backup): boolean {
  return status?.phase === "completed" || status?.phase === "failed";
}

/** Takes each database's base backups, one at a time. A failed one is never tried again. */
export class Backups {
  /** By the Backup's uid. */
  private readonly runs = new Map<string | undefined, Run>();

  constructor(
    private readonly world: World,
    private readonly archives: Archives,
  ) {}

  async advance(backup: Backup): Promise<void> {
    const { metadata, spec } = backup;
    if (isDone(backup)) return void this.runs.delete(metadata.uid);
    const database = this.world.find<Database>("Cluster", spec.cluster.name, metadata.namespace);
    if (!database) return this.world.setStatus(backup, { phase: "pending" });
    if (database.metadata.annotations?.[HIBERNATION] === "on") {
      return this.fail(backup, "cannot backup a hibernated cluster");
    }
    const archive = writtenArchive(this.world, database);
    if (spec.method !== "plugin" || !archive) {
      const lack = spec.method === "plugin" ? "plugin configured" : "backup section";
      return this.fail(backup, `cannot proceed with the backup as the cluster has no ${lack}`);
    }
    const run = this.runs.get(metadata.uid);
    return run ? this.finish(backup, database, run) : this.start(backup, database, archive);
  }

  private async start(backup: Backup, database: Database, archive: Archive): Promise<void> {
    const pod = this.hasTurn(backup) ? this.targetOf(backup, database) : undefined;
    if (!pod) return this.world.setStatus(backup, { phase: "pending" });
    if (!hasSidecar(pod)) {
      return this.fail(backup, `requested plugin is not available: ${backup.spec.pluginConfiguration?.name}`);
    }
    if (!canSignIn(database, archive)) {
      return this.fail(backup, `rpc error: code = Unknown desc = exit status ${NO_ACCESS}`);
    }
    const instanceID = { podName: pod.metadata.name };
    await this.world.setStatus(backup, { phase: "started", method: "plugin", instanceID });
    this.runs.set(backup.metadata.uid, { archive, pod, startedAt: timestamp() });
  }

  /** On the primary it ends once its WAL is archived, under any name. On a replica it waits for nothing. */
  private async finish(backup: Backup, database: Database, { archive, pod, startedAt }: Run): Promise<void> {
    const { name, namespace, uid } = pod.metadata;
    if (this.world.find("Pod", name, namespace)?.metadata.uid !== uid) {
      return this.fail(backup, `instance manager was restarted during backup on pod ${name}`);
    }
    if (name === database.status?.currentPrimary && !hasCondition(database, ARCHIVING)) return;
    const now = Date.now();
    const [folder, current] = [folderOf(archive), folderOf(writtenArchive(this.world, database))];
    if (current && name === database.status?.currentPrimary) this.archives.archiveWal(current, writerOf(database), now);
    this.archives.addBackup(folder ?? "", writerOf(database), now);
    await reportWindow(this.world, archive, this.archives);
    await this.world.setStatus(backup, { phase: "completed", startedAt, stoppedAt: timestamp(now) });
  }

  /** The one that runs, or else the oldest. */
  private hasTurn({ metadata, spec }: Backup): boolean {
    const backups = this.world.all<Backup>("Backup", metadata.namespace);
    const open = backups.filter((other) => other.spec.cluster.name === spec.cluster.name && !isDone(other));
    const [oldest] = open.map((other) => `${other.metadata.creationTimestamp} ${other.metadata.name}`).sort();
    const running = open.some((other) => this.runs.has(other.metadata.uid));
    return !running && oldest === `${metadata.creationTimestamp} ${metadata.name}`;
  }

  /** A replica is preferred. No pod will do while it has an older image, or during a major upgrade. */
  private targetOf({ spec }: Backup, database: Database): Pod | undefined {
    if (dataMajorOf(database) !== majorOf(database)) return undefined;
    const ready = instancesOf(this.world, database).filter(isReady);
    const pods = ready.filter((pod) => pod.spec.containers[0]?.image === database.spec.imageName);
    const primary = pods.find(({ metadata }) => metadata.name === database.status?.targetPrimary);
    return spec.target === "primary" ? primary : (pods.find((pod) => pod !== primary) ?? primary);
  }

  private fail(backup: Backup, error: string): Promise<void> {
    return this.world.setStatus(backup, { phase: "failed", error });
  }
}
