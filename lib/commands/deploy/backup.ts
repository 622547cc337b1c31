import type { KubeClient } from "../../clients/kube/client";
import { loadEnvironment } from "../../config/load";
import { suggest } from "../../config/nearest";
import { DrydockError, ExitCode, UserError } from "../../errors";
import type { Existing } from "../../inventory/existing/existing";
import { skipsLastBackup, takeBackup } from "../../runtime/base-backup";
import { archiveOf, type Database, keyOf } from "../../runtime/cnpg";
import { archivedUntil } from "../../runtime/health/backup";
import { Wait } from "../../runtime/wait";
import { AS_DEPLOYED_VARIABLE } from "../../workspace";
import { refusePlaceholders } from "../placeholders";
import { withCluster } from "./cluster";
import { noteBackups } from "./data/catalogue";
import { Deployment, type RunContext, type RunOptions } from "./deployment";
import { look, lookAgain } from "./look";
import { exportFlags, interruptibly, open } from "./start";

const DEFAULT_TIMEOUT_SECONDS = 3600;

interface Row {
  readonly database: string;
  readonly namespace?: string;
  readonly archive?: string;
  /** When the backup ended. It is missing if it failed. */
  readonly completedAt?: string;
  readonly error?: string;
  readonly exitCode: ExitCode;
}

/** The deployed databases that are meant: the named ones, or all that archive. */
export function chooseDatabases(environment: string, existing: Existing, names: readonly string[]): Database[] {
  const { cluster, unseen, databases } = existing;
  const up = `run \`drydock up ${environment}\``;
  if (!cluster) throw new DrydockError(`${environment} has no cluster, so nothing to back up`, { next: up });
  if (unseen) {
    throw new DrydockError(`${environment}: its cluster cannot be asked for a backup`, {
      details: [unseen],
      next: `\`drydock doctor ${environment}\` shows who is signed in, who must be a cluster admin`,
    });
  }
  const deployed = databases.map(({ metadata }) => metadata.name);
  const unknown = names.find((name) => !deployed.includes(name));
  if (unknown) {
    throw new UserError(`${environment} has no database called ${unknown} in its cluster`, {
      details: [`it has: ${deployed.join(", ") || "none"}`],
      next: `${suggest(unknown, deployed, `name one of those, or ${up}`)}`,
    });
  }
  const chosen = databases.filter((each) => (names.length > 0 ? names.includes(each.metadata.name) : archiveOf(each)));
  if (chosen.length > 0) return chosen;
  throw new UserError(`no database of ${environment} takes backups`, { next: `give one \`backup: true\`, and ${up}` });
}

async function backUpOne(
  { environment, progress, signal }: Deployment,
  client: KubeClient,
  database: Database,
): Promise<Row> {
  const { name, namespace } = database.metadata;
  const archive = archiveOf(database)?.serverName;
  const row = { database: name, namespace, archive };
  const timeout = Math.max(environment.databases[name]?.timeout ?? 0, DEFAULT_TIMEOUT_SECONDS);
  let completedAt: string | undefined;
  try {
    await new Wait(`database ${keyOf(database)}`, timeout, { client, reporter: progress, signal }).run(async (wait) => {
      completedAt = await takeBackup(wait, database);
      return `backed up; the archive "${archive}" restores it as it was at ${completedAt}`;
    });
    return { ...row, completedAt, exitCode: ExitCode.done };
  } catch (cause) {
    const error = signal.aborted
      ? new DrydockError(`the backup of ${name} goes on in the cluster`, {
          next: "run the same command again to wait for it",
        })
      : (cause as Error);
    return { ...row, error: error.message, exitCode: progress.fail(error) };
  }
}

function backUpAll(deployment: Deployment, databases: readonly Database[]): Promise<Row[]> {
  return withCluster(deployment, (kube) => Promise.all(databases.map((each) => backUpOne(deployment, kube, each))));
}

/** For `up`: the last backup of databases that it is about to restore from and delete. */
export async function backUpSources(deployment: Deployment, sources: readonly Database[]): Promise<void> {
  const due = sources.filter((each) => !archivedUntil(each));
  if (due.length === 0 || skipsLastBackup()) return;
  const rows = await deployment.step(undefined, "last backup", () => backUpAll(deployment, due));
  const failure = rows.find(({ error }) => error);
  if (!failure) return;
  throw new DrydockError(
    `${deployment.label()}: ${failure.database} is not restored from and deleted without a last backup; nothing was applied`,
    { next: "put its entry back until it can be backed up; or restore what is archived with --skip-last-backup" },
    failure.exitCode,
  );
}

/** The whole of `drydock backup`. One database's failure stops no other. */
export async function backUp(
  name: string,
  databases: readonly string[],
  flags: Pick<RunOptions, "login" | "json">,
  context: RunContext,
): Promise<ExitCode> {
  const options = { ...flags, layer: "software", parallel: 1 } as const;
  // A backup is most wanted just before a file is put right.
  process.env[AS_DEPLOYED_VARIABLE] = "1";
  const environment = loadEnvironment(name, context.projectDirectory);
  refusePlaceholders(environment, context.cloud);
  exportFlags(options);

  const rows = await interruptibly(
    context.reporter,
    async (signal) => {
      const deployment = new Deployment(environment, options, context, signal);
      await open(deployment);
      const existing = await look(deployment, []);
      const chosen = chooseDatabases(name, existing, databases);
      const done = await backUpAll(deployment, chosen);
      if (!signal.aborted) await noteBackups(deployment, await lookAgain(deployment, existing));
      return done;
    },
    "stopping",
  );
  if (options.json) context.reporter.output(JSON.stringify(rows, null, 2));
  return rows.find(({ exitCode }) => exitCode !== ExitCode.done)?.exitCode ?? ExitCode.done;
}
