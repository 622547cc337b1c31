import { DrydockError } from "../../../errors";
import { type Archive, type Existing, issuerOf } from "../../../inventory/existing/existing";
import type { Environment } from "../../../model/environment";
import { archiveOf, type Database } from "../../../runtime/cnpg";
import { archivedUntil, refuseBackup } from "../../../runtime/health/backup";
import type { Decision } from "./before-up";
import { lostDisks } from "./volumes";

export interface DownRequest {
  readonly environment: Pick<Environment, "name" | "databases">;
  readonly deleteData: readonly string[];
  /** Whether the software layer has yet to be destroyed, which backs up each database as it stops it. */
  readonly willStop: boolean;
  readonly skipLastBackup?: boolean;
  /** The apps that have disks in the cluster. */
  readonly apps?: readonly string[];
  /** The cluster is somebody else's, and stays. */
  readonly isTenant?: boolean;
}

interface Consequence {
  readonly name: string;
  readonly text: string;
  /** It has backups, and nothing shows that they reach to its last write. */
  readonly unproven?: boolean;
}

const NO_BACKUPS = "it has no backups, so its data will be lost";

export function describeArchive({ name, until }: Archive): string {
  return `the archive "${name}" restores it as it was at ${until}`;
}

function ofSeen(existing: Existing, request: DownRequest, database: Database): Consequence {
  const { name, uid } = database.metadata;
  const archive = existing.backups?.get(name)?.findLast(({ writer }) => writer === uid);
  const written = archiveOf(database)?.serverName;
  const obstacle = refuseBackup(database);
  const backsUp = request.willStop && !request.skipLastBackup && !obstacle;
  if (!archive) {
    const hope = backsUp ? "no backup has completed yet, so its data will be lost unless a last one does" : undefined;
    return { name, text: hope ?? NO_BACKUPS };
  }
  const restores = describeArchive(archive);
  if (!written) return { name, text: `it is no longer backed up: ${restores}, and later writes will be lost` };
  if (archivedUntil(database)) return { name, text: `its last WAL is archived, and ${restores}` };
  if (backsUp) return { name, text: `a last backup is taken before it stops; so far, ${restores}` };
  return {
    name,
    unproven: true,
    text: `${restores}, and later writes may be lost${obstacle ? `, as ${obstacle.reason}` : ""}`,
  };
}

function ofUnseen(existing: Existing, name: string): Consequence {
  const archive = existing.backups?.get(name)?.findLast(({ cluster }) => cluster === issuerOf(existing));
  if (existing.backups && !existing.backups.has(name)) return { name, text: NO_BACKUPS };
  if (!archive) return { name, text: "no completed backup of it is known, so its data may be lost" };
  const restores = describeArchive(archive);
  if (archive.stopped) return { name, text: `it was backed up as it stopped, and ${restores}` };
  return { name, unproven: true, text: `${restores}, and later writes may be lost` };
}

function consequencesOf(existing: Existing, request: DownRequest): Consequence[] {
  if (!existing.unseen) {
    return existing.databases.map((database) => {
      const consequence = ofSeen(existing, request, database);
      // A move that did not finish leaves two of one name.
      const twins = existing.databases.filter(({ metadata }) => metadata.name === consequence.name).length > 1;
      return twins
        ? { ...consequence, text: `in namespace ${database.metadata.namespace}, ${consequence.text}` }
        : consequence;
    });
  }
  const archived = [...(existing.backups ?? [])].filter(([, all]) =>
    all.some(({ cluster }) => cluster === issuerOf(existing)),
  );
  const names = [
    ...existing.databases.map(({ metadata }) => metadata.name),
    ...Object.keys(request.environment.databases),
    ...archived.map(([name]) => name),
  ];
  return [...new Set(names)].map((name) => ofUnseen(existing, name));
}

/** What becomes of each database and disk when the cluster or its namespace is deleted, and whether that must wait for a last backup. */
export function beforeDeletingDisks(existing: Existing, request: DownRequest): Decision {
  if (!existing.cluster) return { warnings: [] };
  const { environment, deleteData, skipLastBackup, apps = [] } = request;
  // What becomes of the named ones is said next, in full.
  const consequences = consequencesOf(existing, request).filter(({ name }) => !deleteData.includes(name));
  const linesOf = (some: readonly Consequence[]): string[] => some.map(({ name, text }) => `database ${name}: ${text}`);
  const unseen = existing.unseen ? [`the cluster was not looked into, as ${existing.unseen}`] : [];
  const unproven = consequences.filter((consequence) => consequence.unproven);
  const heading = request.isTenant
    ? `taking down ${environment.name} deletes its namespaces, and every disk in them. The cluster stays`
    : `taking down ${environment.name}-infra deletes the cluster, and every disk in it with it`;
  const disks = lostDisks(
    existing,
    apps.filter((app) => !deleteData.includes(app)),
  );
  const warnings = [[heading, ...linesOf(consequences), ...disks, ...unseen].join("\n  ")];
  if (unproven.length === 0 || skipLastBackup) return { warnings };
  const summary = `${environment.name}: no disk was deleted, as the last WAL is not known to be archived`;
  const refusal = new DrydockError(summary, {
    details: [...linesOf(unproven), ...unseen],
    next: `run \`drydock up ${environment.name}\` until its databases are healthy, then \`drydock down ${environment.name}\`; or give up those writes with --skip-last-backup`,
  });
  return { refusal, warnings };
}
