import type { KubeObject } from "../../lib/clients/kube/contract";
import { UserError } from "../../lib/errors";
import { archiveWritten } from "../../lib/model/backups";
import { DEFAULTS } from "../../lib/model/defaults";
import { guaranteed, SIDECARS } from "../../lib/model/pods";
import { BARMAN_PLUGIN as PLUGIN } from "../../lib/runtime/contract";

export interface PostgresBackup {
  /** `https://<account>.blob.core.windows.net/<container>`. */
  readonly containerUrl: string;
  /** A five-field cron, in UTC. @default 0 2 * * * */
  readonly schedule?: string;
  /** How far back a restore can reach. @default 30d */
  readonly retention?: string;
  /**
   * The folder in the container. It must be empty at first, and changes with the major version, and only with it.
   * @default the database's name, or `<restore.archive>-restored` after a restore from the same container
   */
  readonly archive?: string;
}

export interface PostgresRestore {
  readonly containerUrl: string;
  readonly archive: string;
  /** An RFC 3339 time. @default the end of the archive */
  readonly time?: string;
  /** The source's image, for a database that names none. @default the version table's */
  readonly image?: string;
  /** The size of the source's volumes, for a database that gives none. @default 8Gi */
  readonly storage?: string;
}

/** What a backup or a restore adds: fields of the Cluster, and objects beside it. */
export interface ClusterAddition {
  readonly spec: object;
  readonly objects: readonly KubeObject[];
}

function objectStore(metadata: KubeObject["metadata"], destinationPath: string, retentionPolicy?: string): KubeObject {
  return {
    apiVersion: "barmancloud.cnpg.io/v1",
    kind: "ObjectStore",
    metadata,
    spec: {
      retentionPolicy,
      configuration: {
        destinationPath,
        azureCredentials: { inheritFromAzureAD: true },
        wal: { compression: "gzip" },
        data: { compression: "gzip" },
      },
      // The sidecar lands in a bare Pod, which Safeguards denies without requests.
      instanceSidecarConfiguration: { resources: guaranteed(SIDECARS.backup.cpu, SIDECARS.backup.memory) },
    },
  };
}

export function backingUp(
  metadata: KubeObject["metadata"],
  backup: PostgresBackup,
  restore?: PostgresRestore,
): ClusterAddition {
  const { name } = metadata;
  const { containerUrl, retention = DEFAULTS.backup.retention } = backup;
  const beingRead = restore?.containerUrl === containerUrl ? restore.archive : undefined;
  const serverName = archiveWritten(name, backup.archive, beingRead);
  if (serverName === beingRead) {
    throw new UserError(`database ${name}: backup.archive and restore.archive are both ${serverName}`, {
      next: "give backup.archive a new name, so that the restore does not write over what it reads",
    });
  }
  return {
    spec: { plugins: [{ name: PLUGIN, isWALArchiver: true, parameters: { barmanObjectName: name, serverName } }] },
    objects: [objectStore(metadata, containerUrl, retention)],
  };
}

/** The backups after the first, which the database's wait takes. Helm does not keep it: a stopped database has none. */
export function backupSchedule(
  metadata: KubeObject["metadata"],
  { schedule = DEFAULTS.backup.schedule }: PostgresBackup,
): KubeObject {
  const { name } = metadata;
  if (schedule.trim().split(/\s+/).length !== 5) {
    throw new UserError(`database ${name}: backup.schedule needs five fields, as in "0 2 * * *", not "${schedule}"`);
  }
  return {
    apiVersion: "postgresql.cnpg.io/v1",
    kind: "ScheduledBackup",
    metadata,
    spec: {
      cluster: { name },
      // CloudNativePG's cron starts with seconds.
      schedule: `0 ${schedule.trim()}`,
      backupOwnerReference: "cluster",
      method: "plugin",
      pluginConfiguration: { name: PLUGIN },
    },
  };
}

export function restoring(metadata: KubeObject["metadata"], restore: PostgresRestore): ClusterAddition {
  const { containerUrl, archive, time } = restore;
  // No database's name holds a dot, so this store is nobody else's.
  const store = `${metadata.name}.source`;
  return {
    spec: {
      bootstrap: {
        recovery: { source: "source", database: "app", owner: "app", recoveryTarget: time && { targetTime: time } },
      },
      externalClusters: [
        { name: "source", plugin: { name: PLUGIN, parameters: { barmanObjectName: store, serverName: archive } } },
      ],
    },
    objects: [objectStore({ ...metadata, name: store }, containerUrl)],
  };
}
