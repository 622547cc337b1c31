import type { KubeClient } from "../../clients/kube/client";
import { readClaimName } from "../../model/volumes";
import { type Claim, type FoundVolume, findVolumes, hasDisk, sizeOf } from "../../runtime/claims";
import { STORAGE_CLASS } from "../../runtime/contract";
import type { Live } from "../../runtime/health/objects";
import type { Storage } from "./remains";

export interface SpareDisk {
  /** The instance that had it, as `shop/main-3`. */
  readonly claim: string;
  readonly namespace?: string;
  /** Missing for a database's. */
  readonly app?: string;
  readonly detail: string;
  readonly next: string;
}

function letGo(volume?: string): string {
  return `kubectl patch pv ${volume} -p '{"spec":{"persistentVolumeReclaimPolicy":"Delete"}}'`;
}

/** Disks that outlived their claim, as after fewer `instances` or a major upgrade. */
async function findUnclaimed(kube: KubeClient): Promise<SpareDisk[]> {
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
      namespace: claimRef?.namespace,
      app: readClaimName(claimRef?.name ?? "")?.app,
      detail: `its instance is gone, and its volume ${name} is kept, with its disk`,
      next: `to delete it: ${letGo(name)}`,
    }));
}

/** A claim outlives its replica, its volume's entry and its app. */
function unmounted({ namespace, app, path, claims, replicas }: FoundVolume): SpareDisk[] {
  const isSpare = ({ metadata }: Claim): boolean => Number(readClaimName(metadata.name)?.replica) >= (replicas ?? 0);
  return claims
    .filter(hasDisk)
    .filter(isSpare)
    .map((claim) => {
      const { name } = claim.metadata;
      const [why, next] =
        replicas === undefined
          ? [
              "nothing mounts it",
              `deploy that volume again to use it; or delete it with \`drydock up ENV --delete-data ${app}\``,
            ]
          : [
              "its replica is gone",
              `more replicas use it again; to delete it: ${letGo(claim.spec?.volumeName)} && kubectl delete pvc -n ${namespace} ${name}`,
            ];
      const detail = `the disk of app ${app} at ${path} (${sizeOf(claim)}) is kept, though ${why}`;
      return { claim: `${namespace}/${name}`, namespace, app, detail, next };
    });
}

/** The disks that nothing uses, and that are still paid for. @param volumes The apps', if they are known already. */
export async function findSpareDisks(kube: KubeClient, volumes?: readonly FoundVolume[]): Promise<SpareDisk[]> {
  const [unclaimed, found] = await Promise.all([findUnclaimed(kube), volumes ?? findVolumes(kube)]);
  return [...unclaimed, ...found.flatMap(unmounted)];
}
