import { type KubeClient, unlessMissing } from "../../../clients/kube/client";
import { loadEnvironments } from "../../../config/load";
import { UserError } from "../../../errors";
import { type DeletionTarget, describeRemain, findRemains } from "../../../inventory/data/remains";
import type { Existing } from "../../../inventory/existing/existing";
import type { Environment } from "../../../model/environment";
import { backupContainerId } from "../../../model/names";
import { tenantOf } from "../../../model/tenancy";
import { type Verdict, waiting } from "../../../runtime/health/verdict";
import { Wait } from "../../../runtime/wait";
import { withCluster } from "../cluster";
import type { Deployment } from "../deployment";
import { deleteBackups } from "./catalogue";

const DELETION_SECONDS = 600;

interface DeletionRequest {
  readonly targets: readonly DeletionTarget[];
  /** Names that are no mistake even if nothing of them is found. */
  readonly known: readonly string[];
  /** False when there is no cluster to look in, or its disks will go with it. */
  readonly inCluster: boolean;
  /** The apps whose disks go with the cluster, if they cannot be deleted in it. */
  readonly doomed?: readonly string[];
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
  { backups, volumes }: Existing,
  { targets, known, inCluster, doomed = [] }: DeletionRequest,
): Promise<() => Promise<void>> {
  if (targets.length === 0) return async () => {};
  const { environment, context } = deployment;
  const backedUp = backups && [...backups.keys()];
  const lines: string[] = [];
  const deletions: { target: DeletionTarget; withBackups: boolean; outcome: string }[] = [];

  for (const target of targets) {
    const { name, spare } = target;
    const remains = inCluster
      ? await withCluster(deployment, (kube) => findRemains(kube, target, tenantOf(environment)))
      : [];
    const hasBackups = backedUp?.includes(name) ?? false;
    if (remains.length === 0 && !known.includes(name) && (spare || !hasBackups)) {
      throw noSuchData(environment.name, target, [...known, ...(backedUp ?? []), ...volumes.map(({ app }) => app)]);
    }
    const readers = hasBackups ? restoresFrom(context.projectDirectory, environment, name) : [];
    const users = spare ? [`databases.${name}`, ...readers] : readers;
    const going = remains.map(describeRemain);
    const [withBackups, backupsStay] = [hasBackups && users.length === 0, hasBackups && users.length > 0];
    const goesWithCluster = !inCluster && doomed.includes(name);
    if (goesWithCluster) going.push("any disks that it has, with the cluster");
    if (withBackups) going.push(`all its backups: ${backupContainerId(environment, name)}`);
    lines.push(`--delete-data ${name} deletes, for good:`, ...going.map((line) => `  - ${line}`));
    if (going.length === 0) lines.push("  nothing that was found");
    if (backupsStay) lines.push(`  its backups stay, as they are used by ${users.join(", ")}`);
    if (!spare && readers.length > 0)
      lines.push("  to delete them too, take that `restore` out, and give this flag again");
    if (!backedUp) lines.push("  any backups stay, as the caller may not read their storage account");
    const deleted = goesWithCluster ? `✓ gave up the disks of ${name}` : `✓ deleted the data of ${name}`;
    const outcome = going.length > 0 ? deleted : `! --delete-data ${name} deleted nothing`;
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

/** Returns once nothing of the data is left in the cluster. */
function deleteRemains(
  { environment, progress, signal }: Deployment,
  client: KubeClient,
  target: DeletionTarget,
): Promise<void> {
  const wait = new Wait(`deleting the data of ${target.name}`, DELETION_SECONDS, {
    client,
    reporter: progress,
    signal,
  });
  const attempt = async (): Promise<Verdict | undefined> => {
    const remains = await findRemains(client, target, tenantOf(environment));
    for (const object of remains) {
      const path = await client.pathOf(object);
      // AKS locks the group that holds the disks, so only the volume's driver can delete one.
      if (object.kind !== "PersistentVolume") await client.delete(path);
      else await unlessMissing(client.patch(path, { spec: { persistentVolumeReclaimPolicy: "Delete" } }));
      // Once its operator has been uninstalled, nothing else takes a database's finalizer off.
      if (object.kind === "Database") await unlessMissing(client.patch(path, { metadata: { finalizers: null } }));
    }
    return remains.length > 0 ? waiting(`${remains.map(describeRemain).join("; ")} still to go`) : undefined;
  };
  return wait.during(() => wait.poll(attempt));
}

function noSuchData(environment: string, target: DeletionTarget, others: readonly string[]): UserError {
  const { name, spare, spareVolumes = [] } = target;
  if (spare || spareVolumes.length > 0) {
    const what = spare ? "that database" : "every volume of that app";
    return new UserError(`--delete-data ${name}: ${what} is still in the environment file`, {
      next: "leave the flag out, if the old one has gone already. To delete this one, remove its entry first",
    });
  }
  return new UserError(`--delete-data ${name}: ${environment} has no database, volume or backup of that name`, {
    details: others.length > 0 ? [`it has data of: ${[...new Set(others)].join(", ")}`] : [],
    next: "correct the name; or, if it is deleted already, leave the flag out",
  });
}
