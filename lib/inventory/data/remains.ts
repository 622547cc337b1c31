import type { KubeClient } from "../../clients/kube/client";
import type { KubeObject } from "../../clients/kube/contract";
import { type AppVolume, readClaimName, volumeKey } from "../../model/volumes";
import { listIfServed } from "../../runtime/collections";
import { DATABASE_LABEL, STORAGE_CLASS } from "../../runtime/contract";
import { within } from "../../runtime/holdings";

/** The Cluster goes first, or its operator would make the claims anew. */
const LABELLED = [
  "/apis/postgresql.cnpg.io/v1/clusters",
  "/apis/postgresql.cnpg.io/v1/databases",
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

/** Whose data is meant: every database and app of that name, but for what the file still has. */
export interface DeletionTarget {
  readonly name: string;
  /** The namespace of the database that stays. */
  readonly spare?: string;
  /** The app's volumes that stay. */
  readonly spareVolumes?: readonly AppVolume[];
}

function isItsClaim(target: DeletionTarget, { spec }: Storage, claim?: KubeObject["metadata"]): boolean {
  if (!claim) return false;
  const { name, spare, spareVolumes = [] } = target;
  const { namespace = "" } = claim;
  const owner = readClaimName(claim.name);
  if (owner) return owner.app === name && !spareVolumes.map(volumeKey).includes(volumeKey({ ...owner, namespace }));
  const database = /^(.+)-\d+(-wal)?$/.exec(claim.name)?.[1];
  return spec.storageClassName === STORAGE_CLASS && namespace !== spare && database === name;
}

/** All that the cluster holds of that data, in the order of deletion. Each part is found without the others. */
export async function findRemains(kube: KubeClient, target: DeletionTarget, tenant?: string): Promise<KubeObject[]> {
  const { name, spare } = target;
  const selector = `?labelSelector=${encodeURIComponent(`${DATABASE_LABEL}=${name}`)}`;
  const [isOurs, labelled, claims, volumes] = await Promise.all([
    within(kube, tenant),
    Promise.all(LABELLED.map((path) => listIfServed(kube, path + selector))),
    kube.list<Storage>("/api/v1/persistentvolumeclaims"),
    kube.list<Storage>("/api/v1/persistentvolumes"),
  ]);
  return [
    ...labelled.flat().filter(({ metadata }) => metadata.namespace !== spare),
    ...claims.filter((claim) => isItsClaim(target, claim, claim.metadata)),
    ...volumes.filter((volume) => isItsClaim(target, volume, volume.spec.claimRef)),
  ].filter((each) => isOurs((each as Storage).spec?.claimRef?.namespace ?? each.metadata.namespace));
}

export function describeRemain(object: KubeObject): string {
  const { kind, metadata } = object;
  if (kind !== "PersistentVolume") return `${kind} ${metadata.namespace}/${metadata.name}`;
  return `${kind} ${metadata.name}, with its disk ${(object as Storage).spec.csi?.volumeHandle ?? ""}`.trim();
}
