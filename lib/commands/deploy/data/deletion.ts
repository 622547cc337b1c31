import { type KubeClient, unlessMissing } from "../../../clients/kube/client";
import { loadEnvironments } from "../../../config/load";
import { UserError } from "../../../errors";
import { type DeletionTarget, describeRemain, findRemains } from "../../../inventory/data/remains";
import type { Existing } from "../../../inventory/existing/existing";
import type { Environment } from "../../../model/environment";
import { backupContainerId } from "../../../model/names";
import { type Verdict, waiting } from "../../../runtime/health/verdict";
import { Wait } from "../../../runtime/wait";
import { withCluster } from "../cluster";
import type { Deployment } from "../deployment";
import { deleteBackups } from "./catalogue";

const DELETION_SECONDS = 600;

interface DeletionRequest {
  readonly databases: readonly DeletionTarget[];
  /** Names that are no mistake even if nothing of them is found. */
  readonly known: readonly string[];
  /** False when there is no cluster to look in, or its disks will go with it. */
  readonly inCluster: boolean;
}

/** The entries, in any environment of the project, whose `restore` reads this database's backups. */
export function restoresFrom(projectDirectory: string, source: Environment, database: string): string[] {
  const siblings = loadEnvironments([], projectDirectory).filter(({ project }) => project === source.project);
  return siblings.flatMap(({ name: environment, databases }) =>
    Object.entries(databases)
      .filter(([, { restore }]) => restore?.environment === source.name && restore.database === database)
      .map(([name]) => `databases.${name}.restore in ${environment}`),
  );
}

/** Finds what `--delete-data` means, says exactly that, and asks. What it returns does the deleting. */
export async function prepareDeletion(
  deployment: Deployment,
  { backups }: Existing,
  { databases, known, inCluster }: DeletionRequest,
): Promise<() => Promise<void>> {
  if (databases.length === 0) return async () => {};
  const { environment, context } = deployment;
  const backedUp = backups && [...backups.keys()];
  const lines: string[] = [];
  const deletions: { target: DeletionTarget; withBackups: boolean; outcome: string }[] = [];

  for (const target of databases) {
    const { name, spare } = target;
    const remains = inCluster ? await withCluster(deployment, (kube) => findRemains(kube, target)) : [];
    const hasBackups = backedUp?.includes(name) ?? false;
    if (remains.length === 0 && !known.includes(name) && (spare || !hasBackups)) {
      throw noSuchData(environment.name, target, [...known, ...(backedUp ?? [])]);
    }
    const readers = hasBackups ? restoresFrom(context.projectDirectory, environment, name) : [];
    const users = spare ? [`databases.${name}`, ...readers] : readers;
    const going = remains.map(describeRemain);
    const [withBackups, backupsStay] = [hasBackups && users.length === 0, hasBackups && users.length > 0];
    if (withBackups) going.push(`all its backups: ${backupContainerId(environment, name)}`);
    lines.push(`--delete-data ${name} deletes, for good:`, ...going.map((line) => `  - ${line}`));
    if (going.length === 0) lines.push("  nothing that was found");
    if (backupsStay) lines.push(`  its backups stay, as they are used by ${users.join(", ")}`);
    if (!spare && readers.length > 0)
      lines.push("  to delete them too, take that `restore` out, and give this flag again");
    if (!backedUp) lines.push("  any backups stay, as the caller may not read their storage account");
    const outcome = going.length > 0 ? `✓ deleted the data of ${name}` : `! --delete-data ${name} deleted nothing`;
    deletions.push({ target, withBackups, outcome: backupsStay ? `${outcome}; its backups stay` : outcome });
  }
  await deployment.approve(lines.join("\n"), `Delete this data from ${environment.name}?`);

  return () =>
    deployment.step(undefined, "delete data", async () => {
      for (const { target, withBackups, outcome } of deletions) {
        if (inCluster) await withCluster(deployment, (kube) => deleteRemains(deployment, kube, target));
        // Last, since a running database would go on writing to it.
        if (withBackups) await deleteBackups(deployment, target.name);
        deployment.say(undefined, outcome);
      }
    });
}

/** Returns once nothing of the database is left in the cluster. */
function deleteRemains({ progress, signal }: Deployment, client: KubeClient, target: DeletionTarget): Promise<void> {
  const wait = new Wait(`deleting database ${target.name}`, DELETION_SECONDS, { client, reporter: progress, signal });
  const attempt = async (): Promise<Verdict | undefined> => {
    const remains = await findRemains(client, target);
    for (const object of remains) {
      const path = await client.pathOf(object);
      // AKS locks the group that holds the disks, so only the volume's driver can delete one.
      if (object.kind !== "PersistentVolume") await client.delete(path);
      else await unlessMissing(client.patch(path, { spec: { persistentVolumeReclaimPolicy: "Delete" } }));
    }
    return remains.length > 0 ? waiting(`${remains.map(describeRemain).join("; ")} still to go`) : undefined;
  };
  return wait.during(() => wait.poll(attempt));
}

function noSuchData(environment: string, { name, spare }: DeletionTarget, others: readonly string[]): UserError {
  if (spare) {
    return new UserError(`--delete-data ${name}: that database is still in the environment file`, {
      next: "leave the flag out, if the old one has gone already. To delete this one, remove its entry first",
    });
  }
  return new UserError(`--delete-data ${name}: ${environment} has no database, volume or backup of that name`, {
    details: others.length > 0 ? [`it has data of: ${[...new Set(others)].join(", ")}`] : [],
    next: "correct the name; or, if it is deleted already, leave the flag out",
  });
}
