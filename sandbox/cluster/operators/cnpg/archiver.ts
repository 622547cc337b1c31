import { condition, conditionOf, isReady, type Condition, type Pod } from "../../objects";
import type { Requeue, World } from "../../world";
import { canSignIn, folderOf, hasSidecar, reportWindow, writerOf, writtenArchive } from "./archive";
import { NO_ACCESS, USED_ARCHIVE, type Archives } from "./barman";
import { ARCHIVING, type Database } from "./types";

/** PostgreSQL leaves a segment that it could not archive alone for this long, whatever is corrected meanwhile. */
const RETRY_MS = 60_000;

export function barmanFailure(status: number): string {
  return `rpc error: code = Unknown desc = unexpected failure invoking barman-cloud-wal-archive: exit status ${status}`;
}

/** What each primary does with its WAL. */
export class Archiver {
  /** The databases whose archiving has worked once, even with nowhere to go. Their archive is never checked again. */
  private readonly unchecked = new Set<string | undefined>();
  /** By the primary pod's uid. */
  private readonly failures = new Map<string | undefined, { message: string; retryAt: number }>();
  private readonly startedSidecars = new Set<string | undefined>();

  constructor(
    private readonly world: World,
    private readonly archives: Archives,
  ) {}

  /** Archives the WAL, and returns the condition that the primary reports. */
  async run(database: Database, primary: Pod | undefined, requeue: Requeue): Promise<Condition | undefined> {
    if (!primary || !isReady(primary)) return conditionOf(database, ARCHIVING);
    await this.startSidecar(database, primary);
    const { uid } = primary.metadata;
    if ((this.failures.get(uid)?.retryAt ?? 0) <= Date.now()) {
      const message = this.attempt(database, primary);
      if (message) this.failures.set(uid, { message, retryAt: Date.now() + RETRY_MS });
      else this.failures.delete(uid);
    }
    const failure = this.failures.get(uid);
    if (failure) {
      requeue(failure.retryAt - Date.now());
      return condition(database, ARCHIVING, false, "ContinuousArchivingFailing", failure.message);
    }
    this.unchecked.add(database.metadata.uid);
    return condition(database, ARCHIVING, true, "ContinuousArchivingSuccess", "Continuous archiving is working");
  }

  /** A sidecar lists the archive's backups as it starts, also where it is refused the archive. */
  private async startSidecar(database: Database, primary: Pod): Promise<void> {
    const archive = writtenArchive(this.world, database);
    if (!archive || !hasSidecar(primary) || this.startedSidecars.has(primary.metadata.uid)) return;
    if (canSignIn(database, archive)) await reportWindow(this.world, archive, this.archives);
    this.startedSidecars.add(primary.metadata.uid);
  }

  private attempt(database: Database, primary: Pod): string | undefined {
    const archive = writtenArchive(this.world, database);
    const folder = folderOf(archive);
    if (!folder) return undefined;
    if (!hasSidecar(primary)) return `wal archive plugin is not available: ${database.spec.plugins?.[0]?.name}`;
    if (!canSignIn(database, archive)) return barmanFailure(NO_ACCESS);
    if (!this.unchecked.has(database.metadata.uid) && this.archives.isUsed(folder)) return barmanFailure(USED_ARCHIVE);
    this.archives.archiveWal(folder, writerOf(database), Date.now());
    return undefined;
  }
}
