/** The data directory of one database at one major version, with its replicas. */
export interface Writer {
  readonly system: string;
  readonly major: number;
}

interface BaseBackup extends Writer {
  readonly endedAt: number;
  /** Whether the WAL that follows it in the archive is its own. */
  replays: boolean;
}

interface FolderContents {
  readonly backups: BaseBackup[];
  wal?: { readonly system: string; readonly archivedAt: number };
}

/** The exit statuses of barman's commands. */
export const USED_ARCHIVE = 1;
export const NO_ACCESS = 2;

/** What barman has put in each server's folder. Storage outlives a cluster, so this does too. Times are in milliseconds. */
export class Archives {
  private readonly archives = new Map<string, FolderContents>();

  /**
   * @param isOutside Tells of a folder in storage that the sandbox did not make, and so cannot look into.
   * @param earlierBackups Whether any folder may hold backups from before the sandbox.
   */
  constructor(
    private readonly isOutside: (folder: string) => boolean = () => false,
    private readonly earlierBackups = false,
  ) {}

  /** Only WAL counts: base backups alone pass barman's check. */
  isUsed(folder: string): boolean {
    return !!this.archives.get(folder)?.wal;
  }

  /** Barman overwrites another database's WAL without a word. */
  archiveWal(folder: string, { system }: Writer, archivedAt: number): void {
    const archive = this.open(folder);
    for (const backup of archive.backups) backup.replays &&= backup.system === system;
    archive.wal = { system, archivedAt };
  }

  /** Barman does not ask whose archive it is. */
  addBackup(folder: string, writer: Writer, endedAt: number): void {
    const { backups, wal } = this.open(folder);
    backups.push({ ...writer, endedAt, replays: wal?.system === writer.system });
  }

  /** When each base backup ended, oldest first. */
  backupTimes(folder: string): number[] {
    return this.archives.get(folder)?.backups.map(({ endedAt }) => endedAt) ?? [];
  }

  /** Why a restore would fail. It takes the newest base backup, or the newest that had ended by `time`. */
  restoreFailure(folder: string, major: number, time?: number): string | undefined {
    if (!this.archives.has(folder) && this.isOutside(folder)) return undefined;
    const { backups = [], wal } = this.archives.get(folder) ?? {};
    const backup = backups.findLast(({ endedAt }) => time === undefined || endedAt <= time);
    if (!backup) return this.earlierBackups ? undefined : "no target backup found";
    if (backup.major !== major) return "database files are incompatible with server";
    if (!wal || !backup.replays) return "WAL file is from different database system";
    const reached = time === undefined || time < wal.archivedAt;
    return reached ? undefined : "recovery ended before configured recovery target was reached";
  }

  emptyWhere(isDeleted: (folder: string) => boolean): void {
    for (const folder of this.archives.keys()) if (isDeleted(folder)) this.archives.set(folder, { backups: [] });
  }

  private open(folder: string): FolderContents {
    const archive = this.archives.get(folder) ?? { backups: [] };
    this.archives.set(folder, archive);
    return archive;
  }
}
