import type { KubeObject } from "../clients/kube/contract";
import { postgresVersion } from "../model/image";
import { BARMAN_PLUGIN } from "./contract";
import type { Live } from "./health/objects";

// CloudNativePG's objects, and the plain facts that can be read off them.

interface Plugin {
  readonly name: string;
  readonly enabled?: boolean;
  readonly parameters?: { readonly serverName?: string; readonly barmanObjectName?: string };
}

/** A CloudNativePG Cluster. */
export type Database = Live<
  {
    readonly instances?: number;
    readonly imageName?: string;
    readonly resources?: unknown;
    readonly enablePDB?: boolean;
    readonly storage?: { readonly size?: string };
    readonly postgresql?: { readonly parameters?: Readonly<Record<string, string>> };
    readonly plugins?: readonly Plugin[];
    readonly bootstrap?: { readonly recovery?: { readonly recoveryTarget?: object } };
    readonly externalClusters?: readonly { readonly plugin?: Plugin }[];
  },
  {
    readonly phase?: string;
    readonly phaseReason?: string;
    readonly readyInstances?: number;
    readonly currentPrimary?: string;
    /** The image that last ran on its volumes. */
    readonly pgDataImageInfo?: { readonly image: string };
  }
>;

export interface RecoveryWindow {
  readonly firstRecoverabilityPoint?: string;
  readonly lastSuccessfulBackupTime?: string;
  readonly lastFailedBackupTime?: string;
}

export type ObjectStore = Live<unknown, { readonly serverRecoveryWindow?: Readonly<Record<string, RecoveryWindow>> }>;

export type Backup = Live<
  { readonly cluster: { readonly name: string } },
  { readonly phase?: string; readonly error?: string; readonly stoppedAt?: string }
>;

/** The name of both the annotation that asks for hibernation and the condition that reports on it. */
export const HIBERNATION = "cnpg.io/hibernation";

export function isDatabase(object: KubeObject): object is KubeObject & Database {
  return object.kind === "Cluster" && object.apiVersion.startsWith("postgresql.cnpg.io/");
}

/** `shop/main`. */
export function keyOf({ metadata: { namespace, name } }: Database): string {
  return `${namespace}/${name}`;
}

export function isStopped({ metadata }: Database): boolean {
  return metadata.annotations?.[HIBERNATION] === "on";
}

/** Where a database archives: its ObjectStore, and the server name within it. */
export function archiveOf({ metadata, spec }: Database): { store?: string; serverName: string } | undefined {
  const plugin = spec?.plugins?.find(({ name, enabled }) => name === BARMAN_PLUGIN && enabled !== false);
  return (
    plugin && { store: plugin.parameters?.barmanObjectName, serverName: plugin.parameters?.serverName ?? metadata.name }
  );
}

export function majorOf(image = ""): number | undefined {
  return postgresVersion(image)?.major;
}

/** The image whose major version its files are in. During an upgrade that is not yet the one in its spec. */
export function imageOnDisk({ spec, status }: Database): string {
  return status?.pgDataImageInfo?.image ?? spec?.imageName ?? "";
}

export function isMajorUpgrade(live: Database, desired: Database): boolean {
  return (majorOf(desired.spec?.imageName) ?? 0) > (majorOf(live.spec?.imageName) ?? Infinity);
}

/** The way to have a database made again, for one that holds nothing. */
export function startAfresh({ metadata: { namespace, name } }: Database): string {
  return `run \`kubectl delete clusters.postgresql.cnpg.io -n ${namespace} ${name}\`, and deploy again`;
}
