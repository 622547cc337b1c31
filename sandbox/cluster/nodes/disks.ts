import { quantity, ZONE, type Claim, type Resource, type Volume } from "../objects";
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

  world.control(["PersistentVolumeClaim", "PersistentVolume", "StorageClass", "Node"], () => {
    const released = world.all<Volume>("PersistentVolume").filter(({ status }) => status?.phase === "Released");
    const unwanted = released.filter(({ spec }) => spec.persistentVolumeReclaimPolicy === "Delete");
    return [...world.all<Claim>("PersistentVolumeClaim").map(provision), ...unwanted.map((disk) => world.remove(disk))];
  });
}
