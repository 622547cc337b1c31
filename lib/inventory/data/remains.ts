import type { KubeClient } from "../../clients/kube/client";
import type { KubeObject } from "../../clients/kube/contract";
import { listIfServed } from "../../runtime/collections";
import { DATABASE_LABEL, STORAGE_CLASS } from "../../runtime/contract";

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
