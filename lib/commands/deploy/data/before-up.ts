import { DrydockError } from "../../../errors";
import { type Archive, type Existing, issuerOf } from "../../../inventory/existing/existing";
import { readsHere } from "../../../model/backups";
import type { Environment } from "../../../model/environment";
import type { Layer } from "../../../model/layers";
import { archiveOf, type Database, isMajorUpgrade, keyOf, majorOf } from "../../../runtime/cnpg";
import { refuseChange } from "../../../runtime/health/database-change";
import { failed, type Verdict } from "../../../runtime/health/verdict";
import { deleteFlags } from "../../../runtime/replacement";
import { plural } from "../../../text";
import { refuseRestore } from "./restore-fit";

export interface Decision {
  /** Why the run must change nothing. */
  readonly refusal?: DrydockError;
  /** What to say before it does. */
  readonly warnings: readonly string[];
}

export interface UpRequest {
  readonly environment: Pick<Environment, "name" | "subscriptionId" | "protect" | "databases">;
  readonly wanted: readonly Database[];
  readonly deleteData: readonly string[];
  readonly layers: readonly Layer[];
}

interface Judged {
  readonly refusal?: Verdict;
  readonly warnings: readonly (string | undefined)[];
}

/** The deployed databases that the stack no longer has: removed, renamed, or moved to another namespace. */
export function droppedDatabases({ databases }: Pick<Existing, "databases">, wanted: readonly Database[]): Database[] {
  return databases.filter((each) => !wanted.map(keyOf).includes(keyOf(each)));
}

function wouldDrop({ environment: { name, protect }, wanted }: UpRequest, dropped: readonly Database[]): DrydockError {
  const flags = deleteFlags(dropped.map(({ metadata }) => metadata.name));
  const summary = `${name}: this change would drop ${plural(dropped.length, "a database", "databases")}; nothing was applied`;
  return new DrydockError(summary, {
    details: [
      ...dropped.map(({ metadata }) => {
        const moved = wanted.find((each) => each.metadata.name === metadata.name)?.metadata.namespace;
        const fate = moved ? `would start empty in ${moved}` : "is no longer in the environment file";
        return `database ${metadata.name}, in namespace ${metadata.namespace}, ${fate}`;
      }),
      `to rename or move a database, ${dropped.every(archiveOf) ? "" : "deploy it with `backup` first, then "}add a new entry that restores from it, and keep the old one until then`,
    ],
    next: `put it back as it was; or, to delete its data for good, ${protect ? "turn `protect` off and " : ""}add ${flags}`,
  });
}

/** The databases that this run drops, and also restores from. Their identities go first, and with them their archiving. */
export function droppedSources(
  existing: Existing,
  environment: UpRequest["environment"],
  wanted: readonly Database[],
): Database[] {
  const live = existing.databases.map(keyOf);
  const read = Object.entries(environment.databases).flatMap(([name, { namespace, restore }]) => {
    const isHere = restore && readsHere({ restore }, environment);
    return isHere && !live.includes(`${namespace}/${name}`) ? restore.database : [];
  });
  return droppedDatabases(existing, wanted).filter((each) => archiveOf(each) && read.includes(each.metadata.name));
}

function unusedName(database: string, archives: readonly Archive[]): string {
  let number = 2;
  while (archives.some(({ name }) => name === `${database}-${number}`)) number++;
  return `${database}-${number}`;
}

/** Barman asks whether an archive is empty only for a new database, and only once that has been made. */
function refuseUsedArchive(existing: Existing, desired: Database, live?: Database): Verdict | undefined {
  const { name } = desired.metadata;
  const archives = existing.backups?.get(name) ?? [];
  const used = archives.find((archive) => archive.name === archiveOf(desired)?.serverName);
  if (!used) return undefined;
  const isItsOwn = existing.unseen ? used.cluster === issuerOf(existing) : used.writer === live?.metadata.uid;
  const afresh = `set \`backup.archive: ${unusedName(name, archives)}\``;
  if (isItsOwn) {
    // Raising the major version in the archive that it writes now is refused with better advice.
    if (existing.unseen || majorOf(used.image) === majorOf(desired.spec?.imageName)) return undefined;
    return failed(`the archive "${used.name}" is of PostgreSQL ${majorOf(used.image)}`, afresh);
  }
  const reason = `the archive "${used.name}", which it would write, holds the backups of an earlier database`;
  if (live || desired.spec?.bootstrap?.recovery)
    return failed(reason, `${afresh}; those backups then stay as they are`);
  const newest = archives.at(-1) ?? used;
  const next = `to restore the newest backups of ${name}, of ${newest.until} or later, set \`restore: { archive: ${newest.name} }\` and leave \`backup.archive\` out; or, to start empty, ${afresh}`;
  return failed(reason, next);
}

/** A source that another run may yet deploy, or this one, gets only a warning. */
function refuseNoSource(
  { backups, sources }: Existing,
  { environment, layers }: UpRequest,
  name: string,
): Verdict | undefined {
  const { restore } = environment.databases[name] ?? {};
  if (!restore || sources.get(name) !== "none" || !readsHere({ restore }, environment)) return undefined;
  const isComing = restore.database !== name && environment.databases[restore.database]?.backup;
  // infra alone makes the container, into which backups may then be copied.
  if (isComing || !layers.includes("software")) return undefined;
  const kept = [...(backups?.keys() ?? [])].join(", ") || "no database";
  const reason = `there is nothing to restore: ${environment.name} has no backups of ${restore.database}. It keeps those of ${kept}`;
  return failed(reason, "correct `restore.database` or `restore.environment`; or, to start empty, take `restore` out");
}

function wasDeployed({ remembered }: Existing, desired: Database): boolean {
  return remembered.some((each) => keyOf(each) === keyOf(desired));
}

/** For a database that is to be made. */
function warningOnNew(existing: Existing, { environment }: UpRequest, desired: Database): string | undefined {
  const { name } = desired.metadata;
  const { restore } = environment.databases[name] ?? {};
  if (restore) {
    const source = existing.sources.get(name);
    const missing = source === "none" || (source?.length && !source.some((each) => each.name === restore.archive));
    const known = typeof source === "object" ? `. Known are: ${source.map((each) => each.name).join(", ")}` : "";
    return missing
      ? `no backup of ${restore.database} is known in the archive "${restore.archive}" of ${restore.environment}; without one its restore fails${known}`
      : undefined;
  }
  if (desired.spec?.bootstrap?.recovery) return undefined;
  const last = existing.backups?.get(name)?.at(-1);
  if (last)
    return `it starts empty. An earlier one can be restored from the archive "${last.name}", as it was at ${last.until}`;
  return wasDeployed(existing, desired)
    ? "it was deployed, but is no longer in the cluster. It starts empty"
    : undefined;
}

function upgradeWarning(live: Database, desired: Database): string | undefined {
  if (!isMajorUpgrade(live, desired)) return undefined;
  const [from, to] = [live, desired].map(({ spec }) => majorOf(spec?.imageName));
  const before = archiveOf(live) ? "It is backed up first" : "It has no backups to return to";
  return `the upgrade from PostgreSQL ${from} to ${to} stops it until that is done, and is one-way. ${before}`;
}

/** A container from before, with nothing on record, may hold an archive that barman would now write over unasked. */
function uncheckedWarning({ backups }: Existing, live: Database, desired: Database): string | undefined {
  const [archives, name] = [backups?.get(live.metadata.name), archiveOf(desired)?.serverName];
  if (archiveOf(live) || !name || !archives || archives.some((archive) => archive.name === name)) return undefined;
  return `it starts to write the archive "${name}", in a container that exists already. If an earlier database wrote that archive, set another \`backup.archive\` first, or its backups will be spoilt`;
}

function judge(existing: Existing, request: UpRequest, desired: Database): Judged {
  const live = existing.databases.find((each) => keyOf(each) === keyOf(desired));
  const used = refuseUsedArchive(existing, desired, live);
  // Unseen, only one that went with an earlier cluster is known to be missing.
  const isLost = !live && wasDeployed(existing, desired);
  if (existing.unseen && !isLost) return { refusal: used, warnings: [live && upgradeWarning(live, desired)] };
  if (live) {
    const warnings = [
      upgradeWarning(live, desired),
      uncheckedWarning(existing, live, desired),
      archiveOf(live) && !archiveOf(desired)
        ? "it is no longer backed up: its backups stay, and restore nothing that is written from now on"
        : undefined,
    ];
    return { refusal: refuseChange(live, desired) ?? used, warnings };
  }
  const { name } = desired.metadata;
  const [entry, source] = [request.environment.databases[name], existing.sources.get(name)];
  const misfit = entry && typeof source === "object" ? refuseRestore(entry, desired, source) : undefined;
  return {
    refusal: refuseNoSource(existing, request, name) ?? misfit ?? used,
    warnings: [warningOnNew(existing, request, desired)],
  };
}

/** What `up` must refuse or say about data, before it changes any layer. */
export function beforeUp(existing: Existing, request: UpRequest): Decision {
  const { environment, wanted, deleteData } = request;
  const dropped = droppedDatabases(existing, wanted).filter(({ metadata }) => !deleteData.includes(metadata.name));
  if (dropped.length > 0) return { refusal: wouldDrop(request, dropped), warnings: [] };

  const judged = wanted.map((desired) => ({ name: desired.metadata.name, ...judge(existing, request, desired) }));
  const problems = judged.flatMap(({ name, refusal }) =>
    refusal ? { details: [`database ${name}: ${refusal.reason}`], next: refusal.next } : [],
  );
  if (problems.length > 0) {
    const summary = `${environment.name}: its databases cannot be deployed as the file has them; nothing was applied`;
    return { refusal: new DrydockError(summary, problems), warnings: [] };
  }
  const sources = droppedSources(existing, environment, wanted).map(({ metadata: { name } }) => ({
    name,
    warnings: [
      "it is restored from and deleted in one run, so what is written to it after its last backup will be lost. Stop its apps first",
    ],
  }));
  return {
    warnings: [...sources, ...judged].flatMap(({ name, warnings }) =>
      warnings.flatMap((text) => (text ? `database ${name}: ${text}` : [])),
    ),
  };
}
