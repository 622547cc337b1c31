import type { KubeClient } from "../clients/kube/client";
import { APP_LABEL, type AppVolume, isVolumeName, MOUNT_ANNOTATION, readClaimName, volumeKey } from "../model/volumes";
import { quantity } from "../quantity";
import { collection } from "./collections";
import type { Live } from "./health/objects";

export type Claim = Live<
  { readonly volumeName?: string; readonly resources?: { readonly requests?: { readonly storage?: string } } },
  { readonly capacity?: { readonly storage?: string } }
>;

export type StatefulSet = Live<{ readonly replicas?: number; readonly volumeClaimTemplates?: readonly Claim[] }>;

/** A volume of an app, as the cluster has it. */
export interface FoundVolume extends Omit<AppVolume, "size"> {
  readonly claims: readonly Claim[];
  /** Of its largest disk. Missing while it has none, and so no data. */
  readonly size?: string;
  /** Of the StatefulSet that mounts it, if one does. */
  readonly replicas?: number;
}

export function claimsPath(namespace?: string, app?: string): string {
  return collection("PersistentVolumeClaim", namespace, { labelSelector: app ? `${APP_LABEL}=${app}` : APP_LABEL });
}

export function sizeOf({ spec }: Claim): string {
  return spec?.resources?.requests?.storage ?? "0";
}

export function hasDisk({ spec }: Claim): boolean {
  return Boolean(spec?.volumeName);
}

/** Those of its claim templates that come from `volumes`. */
export function templatesOf(set?: StatefulSet): Claim[] {
  return set?.spec?.volumeClaimTemplates?.filter(({ metadata }) => isVolumeName(metadata.name)) ?? [];
}

export function volumesAmong(claims: readonly Claim[], sets: readonly StatefulSet[]): FoundVolume[] {
  const found = new Map<string, FoundVolume>();
  const volumeOf = ({ metadata }: Claim, namespace = "", app: string, name: string): FoundVolume => {
    const path = metadata.annotations?.[MOUNT_ANNOTATION] ?? name;
    return found.get(volumeKey({ namespace, app, name })) ?? { namespace, app, name, path, claims: [] };
  };
  for (const set of sets) {
    for (const template of templatesOf(set)) {
      const volume = volumeOf(template, set.metadata.namespace, set.metadata.name, template.metadata.name);
      found.set(volumeKey(volume), { ...volume, replicas: set.spec?.replicas });
    }
  }
  for (const claim of claims) {
    const owner = readClaimName(claim.metadata.name);
    if (!owner || claim.metadata.deletionTimestamp) continue;
    const volume = volumeOf(claim, claim.metadata.namespace, owner.app, owner.name);
    const size = hasDisk(claim) && quantity(sizeOf(claim)) > quantity(volume.size ?? 0) ? sizeOf(claim) : volume.size;
    found.set(volumeKey(volume), { ...volume, size, claims: [...volume.claims, claim] });
  }
  return [...found.values()];
}

/** Every app's volumes, whether or not the app is still there. */
export async function findVolumes(kube: KubeClient): Promise<FoundVolume[]> {
  const [claims, sets] = await Promise.all([
    kube.list<Claim>(claimsPath()),
    kube.list<StatefulSet>(collection("StatefulSet", undefined)),
  ]);
  return volumesAmong(claims, sets);
}

/** Those of the volumes that are not among the others. */
export function without<Volume extends Omit<AppVolume, "size">>(
  volumes: readonly Volume[],
  others: readonly Omit<AppVolume, "size">[],
): Volume[] {
  const keys = new Set(others.map(volumeKey));
  return volumes.filter((volume) => !keys.has(volumeKey(volume)));
}
