import { DrydockError } from "../../../errors";
import { objectsIn } from "../../../inventory/deployed";
import type { Existing } from "../../../inventory/existing/existing";
import { templateResources } from "../../../inventory/stack-json";
import type { Environment } from "../../../model/environment";
import { VAULT_API, VAULT_TYPE } from "../../../model/ids";
import { azureNames, backupContainerId, clusterId, vaultOf } from "../../../model/names";
import { TENANT_ANNOTATION, tenantOf } from "../../../model/tenancy";
import { isStopped } from "../../../runtime/cnpg";
import type { Deployment } from "../deployment";
import { installedReleases } from "../recovery/helm";
import { describeArchive } from "./before-down";

/** A container is no backup. Only an archive in which one was seen to complete is promised. */
export function backupsLeft({ environment }: Pick<Deployment, "environment">, { backups }: Existing): string[] {
  if (!backups) return ["any backups (the caller may not list them)"];
  return [...backups].map(([name, archives]) => {
    const id = backupContainerId(environment, name);
    if (archives.length === 0) return `the backup container of ${name}, in which no completed backup is known: ${id}`;
    return `the backups of ${name}: ${id}; ${archives.toReversed().map(describeArchive).join("; ")}`;
  });
}

/** Ours is looked for even if `keyVault` has left the file. Where Azure does not say, the file does. */
export async function vaultLeft({ arm, environment }: Pick<Deployment, "arm" | "environment">): Promise<string[]> {
  const { id = "" } = vaultOf({ ...environment, keyVault: true }) ?? {};
  const remains = await arm.get(id, VAULT_API).catch((error: unknown) => {
    if (!(error instanceof DrydockError)) throw error;
    return environment.keyVault === true;
  });
  return remains ? [`the key vault, with its values: ${id}`] : [];
}

/** The plan deletes the record of its template, which reads as if the vault went. */
export function vaultLeaving(environment: Environment, { states }: Pick<Existing, "states">): string[] {
  const deployed = (states.infra?.resources ?? []).flatMap(({ attributes }) => templateResources(attributes));
  const { vault } = azureNames(environment);
  const leaves =
    environment.keyVault !== true && deployed.some(({ type, name }) => type === VAULT_TYPE && name === vault);
  return leaves ? [`the key vault ${vault} stays, with its values: only the record of its deployment goes`] : [];
}

async function leftInCluster(deployment: Deployment, existing: Existing): Promise<string[]> {
  const { states, databases, spareDisks, unseen } = existing;
  const { name } = deployment.environment;
  if (unseen) return [`perhaps more (${unseen})`];
  const destroyed = states.software?.resources ?? [];
  const namespaces = objectsIn(destroyed).flatMap(({ kind, metadata }) => (kind === "Namespace" ? metadata.name : []));
  return [
    ...databases.map((database) => {
      const { name, namespace } = database.metadata;
      return `database ${name} in namespace ${namespace}, ${isStopped(database) ? "stopped" : "not stopped"}, with its volumes`;
    }),
    ...spareDisks.map(({ claim, detail }) => `${claim}: ${detail}`),
    ...(namespaces.length > 0 ? [`namespaces: ${namespaces.join(", ")}`] : []),
    ...(await installedReleases(deployment, destroyed)).map(
      ({ address }) =>
        `${address}, which Helm failed to uninstall (\`drydock up ${name}\` and then \`drydock down ${name}\` removes it)`,
    ),
  ];
}

/** What stays of a cluster that somebody else made. @param others What `down` found there and left, if it looked. */
function leftWithOwner(
  { environment, options }: Deployment,
  { cluster }: Existing,
  others?: readonly string[],
): string[] {
  const tenant = tenantOf(environment);
  if (!tenant || !cluster) return [];
  const whole = `\`drydock down ${environment.name}\``;
  if (options.layer === "software")
    return [`${whole} deletes its namespaces and disks, while the caller has a role on the cluster`];
  const unswept = `any namespace in it with the annotation ${TENANT_ANNOTATION}=${tenant}, and its disks: ${whole} deletes those, for a caller with a role on the cluster`;
  return [`the cluster, which is not this environment's: ${clusterId(environment)}`, ...(others ?? [unswept])];
}

/** Says what `down` has left. Not being able to look is no reason to fail a teardown that is done. */
export async function reportLeftBehind(
  deployment: Deployment,
  existing: Existing,
  others?: readonly string[],
): Promise<void> {
  const stays = deployment.options.layer === "software" && existing.cluster;
  const unseen = (error: unknown): Promise<never> | string[] =>
    error instanceof DrydockError ? [`perhaps more (${error.summary})`] : Promise.reject(error);
  const inCluster = stays ? await leftInCluster(deployment, existing).catch(unseen) : [];
  const left = [
    ...inCluster,
    ...leftWithOwner(deployment, existing, others),
    ...backupsLeft(deployment, existing),
    ...(await vaultLeft(deployment)),
  ];
  deployment.unfinished.leftBehind = left;
  if (left.length === 0) return;
  // PostgreSQL reaches a time only if a later commit is archived, and a stopped database made none.
  const restorable = !stays && [...(existing.backups?.values() ?? [])].flat().length > 0;
  const how = restorable
    ? ["to have a database back, give its entry `restore: { archive: NAME }`, with no `time`"]
    : [];
  const lines = left.map((line) => line.replaceAll("; the archive", "\n    the archive"));
  deployment.progress.say([`${deployment.label()}: left behind`, ...lines, ...how].join("\n  "));
}
