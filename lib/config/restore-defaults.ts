import { archiveWritten, readsHere, type Restore } from "../model/backups";
import { DEFAULTS } from "../model/defaults";
import type { DatabaseSettings, Environment } from "../model/environment";
import { VERSIONS } from "../model/versions";
import { quantity } from "../quantity";
import { mapValues } from "../records";
import type { EnvironmentFile } from "./read";

type Read = (environment: string) => EnvironmentFile | undefined;

function writtenArchive(name: string, { backup, restore }: DatabaseSettings, environment: Environment): string {
  const readsOwn = restore?.database === name && readsHere({ restore }, environment);
  return archiveWritten(name, backup?.archive, readsOwn ? restore.archive : undefined);
}

/** @param chain The entries that led here, each `environment/name`. A restore from one of them takes nothing. */
function restoreOf(file: EnvironmentFile, name: string, read: Read, chain: readonly string[]): Restore | undefined {
  const { environment, typed } = file;
  const given = environment?.databases[name]?.restore;
  if (!given) return undefined;
  const newest = !typed?.[name]?.restore?.archive;
  const restore = { ...given, newest };
  const visited = [...chain, `${file.name}/${name}`];
  if (visited.includes(`${restore.environment}/${restore.database}`)) return restore;

  const other = restore.environment === file.name ? file : read(restore.environment);
  const home = other?.environment;
  const source = home?.databases[restore.database];
  if (!source?.backup || home?.project !== environment.project || home.subscriptionId !== restore.subscriptionId) {
    return restore;
  }
  const archive = writtenArchive(restore.database, source, home);
  // An earlier archive may be of another major version than the source now runs.
  if (!newest && archive !== restore.archive) return restore;
  const { image = VERSIONS.postgresImage, storage } = {
    ...(other && restoreOf(other, restore.database, read, visited)),
    ...source,
  };
  const isLarger = quantity(storage) > quantity(DEFAULTS.database.storage);
  return { ...restore, archive, image, storage: isLarger ? storage : undefined };
}

/** Gives each restore the archive, image and volume size of its source's entry, in this file or another. */
export function withRestoreDefaults(file: EnvironmentFile, read: Read): EnvironmentFile {
  if (!file.environment) return file;
  const databases = mapValues(file.environment.databases, (database, name) => {
    const restore = restoreOf(file, name, read, []);
    return restore ? { ...database, restore } : database;
  });
  return { ...file, environment: { ...file.environment, databases } };
}
