import type { KubeClient } from "../../clients/kube/client";
import { counted } from "../../text";
import { collection } from "../../runtime/collections";
import { STORAGE_CLASS } from "../../runtime/contract";
import { type DefinedKind, findDefinedKinds, Holdings, type LiveObject, nameOf } from "../../runtime/holdings";
import { describeRemain, type Storage } from "./remains";

/** What an environment still has in somebody else's cluster, once its releases are uninstalled. */
export interface Belongings {
  readonly namespaces: readonly string[];
  readonly disks: readonly Storage[];
  /** Its CRDs that nobody else has an object of. */
  readonly definitions: readonly LiveObject[];
  /** Its objects of its own kinds. Their operators are gone, so nothing would take a finalizer off. */
  readonly orphans: readonly LiveObject[];
  /** What must stay, each with the reason. */
  readonly staying: readonly string[];
}

export function sortBelongings(
  holdings: Holdings,
  kinds: readonly DefinedKind[],
  volumes: readonly Storage[],
): Belongings {
  const staying: string[] = [];
  const definitions = kinds.flatMap(({ definition, objects }) => {
    const [first, ...more] = objects.filter((each) => !holdings.has(each));
    if (!first) return definition;
    const users = nameOf(first) + (more.length > 0 ? ` and ${counted(more.length, "other")}` : "");
    staying.push(`the CRD ${definition.metadata.name}, as ${users} would go with it; its operator no longer runs`);
    return [];
  });
  const disks = volumes.filter((volume) => {
    const { claimRef, storageClassName, persistentVolumeReclaimPolicy: policy } = volume.spec;
    const [isClaimed, isOfOurClass] = [
      holdings.hasNamespace(claimRef?.namespace ?? ""),
      storageClassName === STORAGE_CLASS,
    ];
    if (isClaimed && (isOfOurClass || policy === "Delete")) return true;
    if (isClaimed) staying.push(`${describeRemain(volume)}, which is retained, and not of drydock's storage class`);
    else if (isOfOurClass) staying.push(`${describeRemain(volume)}, as its claim is in no namespace of ours`);
    return false;
  });
  const namespaces = holdings.all.filter((each) => holdings.has(each)).map(({ metadata }) => metadata.name);
  const orphans = kinds.flatMap(({ objects }) => objects).filter((each) => holdings.has(each));
  return { namespaces, disks, definitions, orphans, staying };
}

export async function findBelongings(kube: KubeClient, tenant: string): Promise<Belongings> {
  const holdings = await Holdings.read(kube, tenant);
  // The storage class and its disks may then be another environment's.
  if (holdings.namespaces.length === 0) return sortBelongings(holdings, [], []);
  const [kinds, volumes] = await Promise.all([
    findDefinedKinds(kube, holdings),
    kube.list<Storage>(collection("PersistentVolume", undefined)),
  ]);
  return sortBelongings(holdings, kinds, volumes);
}
