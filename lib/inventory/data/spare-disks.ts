import type { KubeClient } from "../../clients/kube/client";
import { STORAGE_CLASS } from "../../runtime/contract";
import type { Live } from "../../runtime/health/objects";
import type { Storage } from "./remains";

export interface SpareDisk {
  /** The instance that had it, as `shop/main-3`. */
  readonly claim: string;
  readonly detail: string;
  readonly next: string;
}

/** Disks that outlived their instance, as after fewer `instances` or a major upgrade. They are still paid for. */
export async function findSpareDisks(kube: KubeClient): Promise<SpareDisk[]> {
  const [volumes, claims] = await Promise.all([
    kube.list<Storage>("/api/v1/persistentvolumes"),
    kube.list<Live>("/api/v1/persistentvolumeclaims"),
  ]);
  const isLive = (claimRef: Storage["spec"]["claimRef"]): boolean =>
    claims.some(({ metadata }) => metadata.uid === claimRef?.uid && !metadata.deletionTimestamp);
  return volumes
    .filter(({ spec }) => spec.storageClassName === STORAGE_CLASS && spec.persistentVolumeReclaimPolicy === "Retain")
    .filter(({ spec }) => spec.claimRef && !isLive(spec.claimRef))
    .map(({ metadata: { name }, spec: { claimRef } }) => ({
      claim: `${claimRef?.namespace}/${claimRef?.name}`,
      detail: `its instance is gone, and its volume ${name} is kept, with its disk`,
      next: `to delete it: kubectl patch pv ${name} -p '{"spec":{"persistentVolumeReclaimPolicy":"Delete"}}'`,
    }));
}
