import { condition, isFinished, quantity, ZONE, type Claim, type Pod, type Resource, type Volume } from "../objects";
import type { World } from "../world";

export const DISK_DRIVER = "disk.csi.azure.com";
const LARGEST_DISK = quantity("32767Gi");

type StorageClass = Resource & { provisioner: string; reclaimPolicy: string; volumeBindingMode: string };

/** The Azure Disk CSI driver: a disk lives in one zone, and is deleted with its claim only if the policy says so. */
export function runDiskDriver(world: World, location: string): void {
  const provision = async ({ metadata, spec }: Claim): Promise<void> => {
    const storageClass = world.find<StorageClass>("StorageClass", spec.storageClassName);
    if (spec.volumeName || metadata.deletionTimestamp || storageClass?.provisioner !== DISK_DRIVER) return;
    if (quantity(spec.resources.requests?.storage) > LARGEST_DISK) return;
    const zone =
      storageClass.volumeBindingMode === "WaitForFirstConsumer"
        ? world.find("Node", metadata.annotations?.["volume.kubernetes.io/selected-node"])?.metadata.labels?.[ZONE]
        : `${location}-1`;
    if (!zone) return;
    const { name, namespace, uid } = metadata;
    const inZone = { matchExpressions: [{ key: ZONE, operator: "In", values: [zone] }] };
    await world.ensure({
      apiVersion: "v1",
      kind: "PersistentVolume",
      metadata: { name: `pvc-${uid}`, annotations: { "pv.kubernetes.io/provisioned-by": DISK_DRIVER } },
      spec: {
        accessModes: spec.accessModes,
        capacity: spec.resources.requests,
        claimRef: { apiVersion: "v1", kind: "PersistentVolumeClaim", name, namespace, uid },
        csi: { driver: DISK_DRIVER, volumeHandle: `pvc-${uid}` },
        nodeAffinity: { required: { nodeSelectorTerms: [inZone] } },
        persistentVolumeReclaimPolicy: storageClass.reclaimPolicy,
        storageClassName: spec.storageClassName,
      },
    });
  };

  world.control(["PersistentVolumeClaim", "PersistentVolume", "StorageClass", "Node", "Pod"], () => {
    const released = world.all<Volume>("PersistentVolume").filter(({ status }) => status?.phase === "Released");
    const unwanted = released.filter(({ spec }) => spec.persistentVolumeReclaimPolicy === "Delete");
    const claims = world.all<Claim>("PersistentVolumeClaim");
    return [
      ...claims.map(provision),
      ...claims.map((claim) => grow(world, claim)),
      ...unwanted.map((disk) => world.remove(disk)),
    ];
  });
}

/** The disk grows at once. Its file system, which is the size that the claim reports, grows only while it is mounted. */
async function grow(world: World, claim: Claim): Promise<void> {
  const { metadata, spec, status } = claim;
  const storage = spec.resources.requests?.storage;
  if (!status?.capacity || quantity(storage) <= quantity(status.capacity.storage)) return;
  const disk = world.find<Volume>("PersistentVolume", spec.volumeName);
  if (!disk || quantity(storage) > LARGEST_DISK) return;
  await world.patch(disk, { spec: { capacity: { storage } } });
  const mounts = (pod: Pod): boolean =>
    !!pod.spec.nodeName &&
    !isFinished(pod) &&
    !!pod.spec.volumes?.some((each) => each.persistentVolumeClaim?.claimName === metadata.name);
  const message = "Waiting for user to (re-)start a pod to finish file system resize of volume on node.";
  const pending = { conditions: [condition(claim, "FileSystemResizePending", true, "", message)] };
  const mounted = world.all<Pod>("Pod", metadata.namespace).some(mounts);
  await world.setStatus(claim, mounted ? { capacity: { storage }, conditions: null } : pending);
}
