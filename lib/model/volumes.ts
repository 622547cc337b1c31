import { createHash } from "node:crypto";
import { sortedEntries } from "../records";

/** On every claim of an app: its name. */
export const APP_LABEL = "drydock/app";
/** On every claim of an app: where it is mounted. */
export const MOUNT_ANNOTATION = "drydock/mount-path";

/** One mount path of an app. Each replica has a disk for it. */
export interface AppVolume {
  readonly namespace: string;
  readonly app: string;
  /** Of its claim template. */
  readonly name: string;
  readonly path: string;
  readonly size: string;
}

export interface AppWithVolumes {
  readonly namespace: string;
  readonly name: string;
  /** Sizes by mount path. */
  readonly volumes: Readonly<Record<string, string>>;
}

/** The same for every spelling of a path. */
export function plainPath(path: string): string {
  return `/${path
    .split("/")
    .filter((part) => part !== "" && part !== ".")
    .join("/")}`;
}

/** Its length is fixed, so a claim's name tells whose it is. Nothing else does on a disk whose claim has gone. */
export function volumeName(path: string): string {
  return `disk-${createHash("sha256").update(plainPath(path)).digest("hex").slice(0, 10)}`;
}

export function isVolumeName(name: string): boolean {
  return /^disk-[0-9a-f]{10}$/.test(name);
}

/** Kubernetes names a claim after its template, its StatefulSet and its replica. Undefined for what is not an app's. */
export function readClaimName(claim: string): { name: string; app: string; replica: number } | undefined {
  const [, name = "", app = "", replica] = /^(\w+-\w+)-(.+)-(\d+)$/.exec(claim) ?? [];
  return isVolumeName(name) ? { name, app, replica: Number(replica) } : undefined;
}

export function volumesOfApp({ namespace, name: app, volumes }: AppWithVolumes): AppVolume[] {
  const sizes = Object.fromEntries(Object.entries(volumes).map(([path, size]) => [plainPath(path), size]));
  return sortedEntries(sizes).map(([path, size]) => ({ namespace, app, name: volumeName(path), path, size }));
}

/** Two volumes with one key are on the same disks. */
export function volumeKey({ namespace, app, name }: Pick<AppVolume, "namespace" | "app" | "name">): string {
  return `${namespace}/${name}-${app}`;
}

/** `shop/queue:/var/lib/rabbitmq`. It holds no space, quote or backslash, so it can travel in a token. */
export function volumeTitle({ namespace, app, path }: Pick<AppVolume, "namespace" | "app" | "path">): string {
  return `${namespace}/${app}:${encodeURI(path)}`;
}

export function readVolumeTitle(title: string): Omit<AppVolume, "size"> {
  const [, namespace = "", app = "", path = ""] = /^([^/]*)\/([^:]*):(.*)$/.exec(title) ?? [];
  return { namespace, app, name: volumeName(decodeURI(path)), path: decodeURI(path) };
}
