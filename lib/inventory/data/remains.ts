import { setTimeout as sleep } from "node:timers/promises";
import type { KubeClient } from "../../clients/kube/client";
import type { KubeObject } from "../../clients/kube/contract";
import { KubeStatusError } from "../../clients/kube/errors";
import { formatDuration } from "../../duration";
import { DrydockError, ExitCode } from "../../errors";
import { DATABASE_LABEL, STORAGE_CLASS } from "../../runtime/contract";

const DELETION_SECONDS = 600;

/** The Cluster goes first, or its operator would make the claims anew. */
const LABELLED = [
  "/apis/postgresql.cnpg.io/v1/clusters",
  "/apis/barmancloud.cnpg.io/v1/objectstores",
  "/apis/networking.k8s.io/v1/networkpolicies",
];

export interface Storage extends KubeObject {
  readonly spec: {
    readonly storageClassName?: string;
    readonly persistentVolumeReclaimPolicy?: string;
    readonly claimRef?: { readonly name: string; readonly namespace: string; readonly uid?: string };
    readonly csi?: { readonly volumeHandle: string };
  };
}

/** Which database is meant: every one of that name, but for the one that the file keeps in `spare`. */
export interface DeletionTarget {
  readonly name: string;
  readonly spare?: string;
}

/** Empty where the kind is not served, as before its operator was ever installed. */
export function listIfServed<Item = KubeObject>(kube: KubeClient, path: string): Promise<Item[]> {
  return kube.list<Item>(path).catch((error: unknown) => {
    if (error instanceof KubeStatusError && error.status === 404) return [];
    throw error;
  });
}

/** All that the cluster holds of a database, in the order of deletion. Each part is found without the others. */
export async function findRemains(kube: KubeClient, { name, spare }: DeletionTarget): Promise<KubeObject[]> {
  const selector = `?labelSelector=${encodeURIComponent(`${DATABASE_LABEL}=${name}`)}`;
  const [labelled, claims, volumes] = await Promise.all([
    Promise.all(LABELLED.map((path) => listIfServed(kube, path + selector))),
    kube.list<Storage>("/api/v1/persistentvolumeclaims"),
    kube.list<Storage>("/api/v1/persistentvolumes"),
  ]);
  const isItsClaim = ({ spec }: Storage, claim?: KubeObject["metadata"]): boolean =>
    spec.storageClassName === STORAGE_CLASS &&
    claim !== undefined &&
    claim.namespace !== spare &&
    /^(.+)-\d+(-wal)?$/.exec(claim.name)?.[1] === name;
  return [
    ...labelled.flat().filter(({ metadata }) => metadata.namespace !== spare),
    ...claims.filter((claim) => isItsClaim(claim, claim.metadata)),
    ...volumes.filter((volume) => isItsClaim(volume, volume.spec.claimRef)),
  ];
}

export function describeRemain(object: KubeObject): string {
  const { kind, metadata } = object;
  if (kind !== "PersistentVolume") return `${kind} ${metadata.namespace}/${metadata.name}`;
  return `${kind} ${metadata.name}, with its disk ${(object as Storage).spec.csi?.volumeHandle ?? ""}`.trim();
}

/** Returns once nothing of the database is left in the cluster. */
export async function deleteRemains(kube: KubeClient, target: DeletionTarget, signal: AbortSignal): Promise<void> {
  const deadline = Date.now() + DELETION_SECONDS * 1000;
  const handled = new Set<string>();
  for (let remains; (remains = await findRemains(kube, target)).length > 0; await sleep(1000, undefined, { signal })) {
    if (Date.now() > deadline) {
      const summary = `database ${target.name} is not yet deleted after ${formatDuration(DELETION_SECONDS)}`;
      throw new DrydockError(
        summary,
        [...remains.map(describeRemain), "next: run the same command again"],
        ExitCode.timedOut,
      );
    }
    for (const object of remains) {
      const path = await kube.pathOf(object);
      if (object.kind !== "PersistentVolume") await kube.delete(path);
      // AKS locks the group that holds the disks, so only the volume's driver can delete one.
      else if (!handled.has(path)) await kube.patch(path, { spec: { persistentVolumeReclaimPolicy: "Delete" } });
      handled.add(path);
    }
  }
}
