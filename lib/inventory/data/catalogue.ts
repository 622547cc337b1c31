import { type ArmClient, STORAGE_API, unlessRefused } from "../../clients/azure/arm";
import { DrydockError } from "../../errors";
import { readsHere, type Restore, sourceOf } from "../../model/backups";
import type { Environment } from "../../model/environment";
import { databaseOfContainer, type EnvironmentKey, inBackupAccount } from "../../model/names";
import { parseJson } from "../../records";
import { archiveOf, type Database, imageOnDisk, type ObjectStore } from "../../runtime/cnpg";
import { archivedUntil, gapsOf, judgeArchiving, lastBaseBackup, windowOf } from "../../runtime/health/backup";
import type { Archive, Backups } from "../existing/existing";

// Only a database may read its blobs, and it goes with the cluster. So what drydock has seen of its archives is kept
// where Resource Manager serves it: in the metadata of an empty container beside its own, which no template rewrites.

/** A container's metadata may take 8 KiB. */
const MOST_ARCHIVES = 12;
const MOST_GAPS = 3;

type Container = { name: string; properties?: { metadata?: { archives?: string } } };

export function catalogueId(owner: EnvironmentKey, database: string): string {
  return inBackupAccount(owner, `catalogue-${database}`);
}

async function readArchives(arm: ArmClient, owner: EnvironmentKey, database: string): Promise<Archive[]> {
  const id = catalogueId(owner, database);
  const { archives = "[]" } = (await arm.get<Container>(id, STORAGE_API))?.properties?.metadata ?? {};
  const read = parseJson<Archive[]>(archives);
  if (Array.isArray(read)) return read;
  throw new DrydockError(`drydock's list of the archives of ${database} is damaged`, {
    next: `delete the empty container ${id}. It holds no backups, and the next \`up\` writes it anew`,
  });
}

/** The databases that have a backup container, in the file or not. Undefined when the caller may not look. */
export async function readBackups(arm: ArmClient, owner: EnvironmentKey): Promise<Backups | undefined> {
  const containers = await unlessRefused(arm.list<Container>(inBackupAccount(owner), STORAGE_API));
  const databases = containers?.flatMap(({ name }) => databaseOfContainer(name) ?? []);
  const entries = databases?.map(async (name) => [name, await readArchives(arm, owner, name)] as const);
  return entries && new Map(await Promise.all(entries));
}

/** The archives of a restore's source. @param own This environment's, which are known already. */
export async function readSource(
  arm: ArmClient,
  environment: Environment,
  restore: Restore,
  own: Backups | undefined,
): Promise<readonly Archive[] | "none" | undefined> {
  const backups = readsHere({ restore }, environment) ? own : await readBackups(arm, sourceOf(environment, restore));
  return backups && (backups.get(restore.database) ?? "none");
}

function observe(database: Database, stores: readonly ObjectStore[], cluster?: string): Archive | undefined {
  const [name, last, stopped] = [
    archiveOf(database)?.serverName,
    lastBaseBackup(database, stores),
    archivedUntil(database),
  ];
  // The backups in an archive that refuses it are not its own.
  if (!name || !last || judgeArchiving(database)?.state === "failed") return undefined;
  const { firstRecoverabilityPoint: from } = windowOf(database, stores);
  return {
    name,
    writer: database.metadata.uid ?? "",
    ...(cluster && { cluster }),
    image: imageOnDisk(database),
    storage: database.spec?.storage?.size ?? "",
    ...(from && { from }),
    until: stopped ?? last,
    stopped: stopped !== undefined,
  };
}

/** What is on record, brought up to date with the base backups that the cluster shows. */
export function withObserved(
  noted: Backups,
  databases: readonly Database[],
  stores: readonly ObjectStore[],
  cluster?: string,
): Backups {
  const backups = new Map(noted);
  for (const database of databases) {
    const { name, uid } = database.metadata;
    const [seen, known] = [observe(database, stores, cluster), backups.get(name)];
    if (!known) continue;
    // Whatever it wrote when it was last stopped, it has run since.
    const others = known
      .filter((archive) => archive.name !== seen?.name)
      .map((archive) => (archive.writer === uid ? { ...archive, stopped: false } : archive));
    const gaps = gapsOf(database).slice(-MOST_GAPS);
    const archives = [...others, ...(seen ? [seen] : [])]
      .map((archive) => (archive.writer === uid && gaps.length > 0 ? { ...archive, gaps } : archive))
      .sort((a, b) => a.until.localeCompare(b.until));
    backups.set(name, archives.slice(-MOST_ARCHIVES));
  }
  return backups;
}
