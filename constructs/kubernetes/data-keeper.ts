import { StorageClassV1 } from "@cdktf/provider-kubernetes/lib/storage-class-v1";
import { dependable, type ITerraformDependable, Lazy } from "cdktf";
import type { Construct } from "constructs";
import { UserError } from "../../lib/errors";
import { type AppVolume, volumeKey, volumeTitle } from "../../lib/model/volumes";
import { STORAGE_CLASS } from "../../lib/runtime/contract";
import { Component } from "../terraform/component";
import { describeAs } from "../terraform/describe";
import { TerraformData } from "../terraform/terraform-data";
import type { NapPool } from "./nap-pool";
import { Tenancy } from "./tenancy";
import { type InClusterProps, provisionerFor, targetOf, Wait } from "./wait";

export interface DataKeeperProps extends InClusterProps {
  /** Every pool that holds a database, or ever has. */
  readonly pools: readonly NapPool[];
  /** Make Terraform refuse to let a database or an app's volume leave the stack, even the last. @default false */
  readonly protect?: boolean;
}

/**
 * What keeps databases and apps' volumes whole: a storage class that retains disks, guards against a rename, and a step
 * that backs up and stops each database before its pool goes, since a running one would block the drain for ever. Keep it
 * in the stack after the last database has left: Terraform runs a destroy step only while its block exists.
 */
export class DataKeeper extends Component {
  readonly storageClass = STORAGE_CLASS;
  private readonly pools: readonly NapPool[];
  private readonly storage: StorageClassV1;
  private readonly stop: TerraformData;
  private readonly operators = new Set<ITerraformDependable>();

  private readonly databases: string[] = [];
  private guard?: Wait;
  private readonly volumes: AppVolume[] = [];
  private volumesGuard?: Wait;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: DataKeeperProps,
  ) {
    super(scope, id);
    const { cluster, pools, protect, dependsOn } = props;
    this.pools = pools;
    const tenancy = Tenancy.of(this);
    const metadata = { name: this.storageClass, annotations: tenancy?.mark };
    tenancy?.writes([{ apiVersion: "storage.k8s.io/v1", kind: "StorageClass", metadata }]);
    this.storage = new StorageClassV1(this, "storage", {
      metadata,
      storageProvisioner: "disk.csi.azure.com",
      parameters: { skuName: "Premium_LRS" },
      reclaimPolicy: "Retain",
      volumeBindingMode: "WaitForFirstConsumer",
      allowVolumeExpansion: true,
      dependsOn,
    });
    const task = JSON.stringify({
      kind: "stop-databases",
      pool: "${each.key}",
      timeoutSeconds: 3600,
      tenant: tenancy?.tenant,
    });
    this.stop = new TerraformData(this, "stop-databases", {
      input: targetOf(cluster),
      provisioners: [{ ...provisionerFor(this, task), when: "destroy" }],
      dependsOn: [this.storage, ...pools.map((pool) => pool.ready)],
    });
    describeAs(this.stop, { role: "teardown" });
    // One block for all pools, so that the step also runs for a single pool that is removed.
    this.stop.addOverride("for_each", Object.fromEntries(pools.map(({ name }) => [name, name])));
    if (!protect) return;

    // A release's own `prevent_destroy` goes with its block. This block stays, and refuses to lose an instance.
    const lock = new TerraformData(this, "protected", { lifecycle: { preventDestroy: true } });
    const instances = (): object =>
      Object.fromEntries([...this.databases, ...this.volumes.map(volumeKey)].map((each) => [each, each]));
    lock.addOverride("for_each", Lazy.anyValue({ produce: instances }));
  }

  /** What a database depends on, so that it is not made, empty, in place of one that has left the stack. */
  keeping({ name, namespace }: { name: string; namespace: string }): ITerraformDependable {
    const { cluster, dependsOn } = this.props;
    this.databases.push(`${namespace}/${name}`);
    const databases = Lazy.stringValue({ produce: () => this.databases.toSorted().join(" ") });
    const task = { kind: "keep-databases", databases, timeoutSeconds: 600 } as const;
    return (this.guard ??= new Wait(this, "keep-databases", { cluster, task, dependsOn }));
  }

  /**
   * The same for an app's volumes. Their storage class is there once this has passed.
   * @internal
   */
  keepingVolumes(ofApp: readonly AppVolume[]): ITerraformDependable {
    this.volumes.push(...ofApp);
    const volumes = Lazy.stringValue({ produce: () => this.volumes.map(volumeTitle).sort().join(" ") });
    const task = { kind: "keep-volumes", volumes, timeoutSeconds: 600 } as const;
    const props = { cluster: this.props.cluster, task, dependsOn: [this.storage] };
    return (this.volumesGuard ??= describeAs(new Wait(this, "keep-volumes", props), { path: ["apps"] }));
  }

  /** What a database depends on, so that it is stopped while its pool and operators are still there. */
  covering(pool: NapPool, operators: readonly ITerraformDependable[]): ITerraformDependable {
    if (!this.pools.includes(pool)) throw new UserError(`${this.node.path}: pools must include ${pool.node.path}`);
    for (const operator of operators.filter((each) => !this.operators.has(each))) {
      this.operators.add(operator);
      this.stop.dependsOn?.push(dependable(operator));
    }
    return this.stop;
  }
}
