import { isDeepStrictEqual } from "node:util";
import type { ArmClient } from "../../clients/azure/arm";
import type { Deployment } from "../../commands/deploy/deployment";
import { readsHere } from "../../config/restore-defaults";
import { DrydockError } from "../../errors";
import type { DatabaseSettings, Environment } from "../../model/environment";
import { azureNames, backupContainerId } from "../../model/names";
import { archiveOf, type Database, imageOnDisk, type ObjectStore } from "../../runtime/cnpg";
import { archivedUntil, gapsOf, judgeArchiving, lastBaseBackup, windowOf } from "../../runtime/health/backup";
import type { Archive, Backups, Existing } from "../existing/existing";
import { unlessRefused } from "../grants/planned";

// Only a database may read its blobs, and it goes with the cluster. So what drydock has seen of its archives is kept
// where Resource Manager serves it: in the metadata of an empty container beside its own, which no template rewrites.

const API_VERSION = "2023-05-01";
const PREFIX = "catalogue-";
/** A container's metadata may take 8 KiB. */
const MOST_ARCHIVES = 12;
const MOST_GAPS = 3;

type Named = Parameters<typeof azureNames>[0];
type Container = { name: string; properties?: { metadata?: { archives?: string } } };

function containersId(owner: Named): string {
  return backupContainerId(owner, "any").replace(/\/[^/]+$/, "");
}

async function readArchives(arm: ArmClient, owner: Named, database: string): Promise<Archive[]> {
  const id = `${containersId(owner)}/${PREFIX}${database}`;
  const { archives = "[]" } = (await arm.get<Container>(id, API_VERSION))?.properties?.metadata ?? {};
  try {
    return [...(JSON.parse(archives) as Archive[])];
  } catch {
    throw new DrydockError(`drydock's list of the archives of ${database} is damaged`, [
      `next: delete the empty container ${id}. It holds no backups, and the next \`up\` writes it anew`,
    ]);
  }
}

/** The databases that have a backup container, in the file or not. Undefined when the caller may not look. */
export async function readBackups(arm: ArmClient, owner: Named): Promise<Backups | undefined> {
  const prefix = azureNames(owner).backupContainer("");
  const containers = await unlessRefused(arm.list<Container>(containersId(owner), API_VERSION));
  const databases = containers
    ?.filter(({ name }) => name.startsWith(prefix))
    .map(({ name }) => name.slice(prefix.length));
  const entries = databases?.map(async (name) => [name, await readArchives(arm, owner, name)] as const);
  return entries && new Map(await Promise.all(entries));
}

/** The archives of a restore's source. @param own This environment's, which are known already. */
export async function readSource(
  arm: ArmClient,
  environment: Environment,
  restore: NonNullable<DatabaseSettings["restore"]>,
  own: Backups | undefined,
): Promise<readonly Archive[] | "none" | undefined> {
  const { environment: name, subscriptionId, database } = restore;
  const source = { project: environment.project, name, subscriptionId };
  const backups = readsHere({ restore }, environment) ? own : await readBackups(arm, source);
  return backups && (backups.get(database) ?? "none");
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

/** Puts on record what the cluster has shown. A caller who may only deploy software cannot, and that stops nothing. */
export async function noteBackups(deployment: Deployment, { backups, noted }: Existing): Promise<void> {
  const { arm, environment } = deployment;
  for (const [database, archives] of backups ?? []) {
    if (isDeepStrictEqual(archives, noted?.get(database))) continue;
    const properties = { publicAccess: "None", metadata: { archives: JSON.stringify(archives) } };
    const id = `${containersId(environment)}/${PREFIX}${database}`;
    if (await unlessRefused(arm.put(id, API_VERSION, { properties }))) continue;
    deployment.say(undefined, `! the caller may not note the last backup of ${database} in its storage account`);
  }
}

/** The record goes first, so that it never tells of backups that are gone. */
export async function deleteBackups({ arm, environment }: Deployment, database: string): Promise<void> {
  await arm.delete(`${containersId(environment)}/${PREFIX}${database}`, API_VERSION);
  await arm.delete(backupContainerId(environment, database), API_VERSION);
}
