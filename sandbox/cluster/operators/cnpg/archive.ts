import { timestamp, type Pod, type Service } from "../../objects";
import type { World } from "../../world";
import { hasEndpoints } from "../presence";
import type { Archives, Writer } from "./barman";
import { dataMajorOf, majorOf, SIDECAR, type Database, type ObjectStore, type Plugin } from "./types";

/** One server's folder in an object store. */
export interface Archive {
  readonly store: ObjectStore | undefined;
  readonly serverName: string;
}

function archiveOf(world: World, { metadata }: Database, plugin: Plugin | undefined): Archive | undefined {
  const { barmanObjectName, serverName = metadata.name } = plugin?.parameters ?? {};
  return plugin && { store: world.find<ObjectStore>("ObjectStore", barmanObjectName, metadata.namespace), serverName };
}

export function writtenArchive(world: World, database: Database): Archive | undefined {
  const plugin = database.spec.plugins?.find(({ enabled = true }) => enabled);
  return archiveOf(world, database, plugin);
}

export function recoverySource(world: World, database: Database): Archive | undefined {
  const { externalClusters, bootstrap } = database.spec;
  return archiveOf(world, database, externalClusters?.find(({ name }) => name === bootstrap?.recovery?.source)?.plugin);
}

export function folderOf(archive: Archive | undefined): string | undefined {
  if (!archive?.store) return undefined;
  return `${archive.store.spec.configuration.destinationPath.replace(/\/+$/, "")}/${archive.serverName}`;
}

/** The operator finds a plugin through a labelled Service. */
export function unknownPlugin(world: World, { spec }: Database): string | undefined {
  const plugins = [...(spec.plugins ?? []), ...(spec.externalClusters ?? []).flatMap(({ plugin }) => plugin ?? [])];
  const services = world.all<Service>("Service");
  const served = (name: string): boolean =>
    services.some(
      (service) => service.metadata.labels?.["cnpg.io/pluginName"] === name && hasEndpoints(world, service),
    );
  return plugins.find(({ name, enabled = true }) => enabled && !served(name))?.name;
}

/** Workload identity needs both the label on the pod and the client id on its service account. */
export function canSignIn({ spec }: Database, archive: Archive | undefined): boolean {
  if (!archive?.store?.spec.configuration.azureCredentials?.inheritFromAzureAD) return true;
  const clientId = spec.serviceAccountTemplate?.metadata?.annotations?.["azure.workload.identity/client-id"];
  return !!clientId && spec.inheritedMetadata?.labels?.["azure.workload.identity/use"] === "true";
}

export function hasSidecar({ spec }: Pod): boolean {
  return !!spec.initContainers?.some(({ name }) => name === SIDECAR);
}

/** pg_upgrade gives the data a new system id. */
export function writerOf(database: Database): Writer {
  const major = dataMajorOf(database);
  return { system: `${database.metadata.uid}/${major}`, major };
}

/** The window is that of the folder, whoever took its backups. */
export async function reportWindow(world: World, archive: Archive, archives: Archives): Promise<void> {
  const times = archives.backupTimes(folderOf(archive) ?? "").map((time) => timestamp(time));
  const window = { firstRecoverabilityPoint: times[0] ?? null, lastSuccessfulBackupTime: times.at(-1) ?? null };
  if (archive.store) await world.setStatus(archive.store, { serverRecoveryWindow: { [archive.serverName]: window } });
}

/** Before it reads anything, a restore checks that the archive which it will write to is empty. */
export function canRestore(world: World, database: Database, archives: Archives): boolean {
  const [source, target] = [recoverySource(world, database), writtenArchive(world, database)];
  if (!canSignIn(database, source) || !canSignIn(database, target)) return false;
  if (archives.isUsed(folderOf(target) ?? "")) return false;
  const time = database.spec.bootstrap?.recovery?.recoveryTarget?.targetTime;
  return !archives.restoreFailure(folderOf(source) ?? "", majorOf(database), time ? Date.parse(time) : undefined);
}
