import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import type { KubeObject } from "../../lib/clients/kube/contract";
import { UserError } from "../../lib/errors";
import { DEFAULTS } from "../../lib/model/defaults";
import type { MaintenanceWindow, PoolSettings } from "../../lib/model/environment";
import { RELEASE_NAMES } from "../../lib/model/names";
import { isReservedNodeLabel } from "../../lib/model/reserved";
import { Component } from "../terraform/component";
import { disruption, isWindow, NODE_LIFETIME } from "./disruption";
import { Manifests } from "./manifests";
import { type InClusterProps, untilCondition } from "./wait";

/** Not `agentpool`, which AKS reserves. */
const POOL_KEY = "workload";
const DRAIN_SECONDS = 1800;

export interface NapPoolProps extends InClusterProps, PoolSettings {
  /** Becomes the node label and taint value. Renaming a pool replaces its nodes. */
  readonly name: string;
  /** When nodes that hold pods may be replaced, for an upgrade or a change to this pool. @default at any time */
  readonly maintenance?: MaintenanceWindow;
}

export interface Placement {
  readonly nodeSelector: Readonly<Record<string, string>>;
  readonly tolerations: readonly Readonly<Record<"key" | "operator" | "value" | "effect", string>>[];
}

function nodeClassOf(name: string): KubeObject {
  const spec = { imageFamily: "AzureLinux" };
  return { apiVersion: "karpenter.azure.com/v1beta1", kind: "AKSNodeClass", metadata: { name }, spec };
}

function nodePoolOf(props: NapPoolProps): KubeObject {
  const { name, spot = false, limits, labels, maintenance } = props;
  const { families = DEFAULTS.pool.families, vcpus = DEFAULTS.pool.vcpus } = props;
  const oneOf = (key: string, values: readonly string[]): object => ({ key, operator: "In", values });
  return {
    apiVersion: "karpenter.sh/v1",
    kind: "NodePool",
    metadata: { name },
    spec: {
      limits,
      disruption: disruption(maintenance),
      template: {
        metadata: { labels: { ...labels, [POOL_KEY]: name } },
        spec: {
          ...NODE_LIFETIME,
          nodeClassRef: { group: "karpenter.azure.com", kind: "AKSNodeClass", name },
          taints: [{ key: POOL_KEY, value: name, effect: "NoSchedule" }],
          requirements: [
            oneOf("karpenter.azure.com/sku-family", families.toSorted()),
            oneOf("karpenter.azure.com/sku-cpu", vcpus.toSorted((a, b) => a - b).map(String)),
            oneOf("karpenter.azure.com/sku-storage-premium-capable", ["true"]),
            oneOf("karpenter.sh/capacity-type", [spot ? "spot" : "on-demand"]),
            oneOf("kubernetes.io/arch", ["amd64"]),
            oneOf("kubernetes.io/os", ["linux"]),
          ],
        },
      },
    },
  };
}

/** Nodes that AKS creates on demand and removes once empty. */
export class NapPool extends Component {
  readonly name: string;
  /** Spread into a pod spec to run on this pool. */
  readonly placement: Placement;
  readonly ready: ITerraformDependable;

  constructor(scope: Construct, id: string, props: NapPoolProps) {
    super(scope, id);
    const { cluster, name, dependsOn } = props;
    for (const list of ["families", "vcpus"] as const) {
      if (props[list]?.length === 0) throw new UserError(`${this.node.path}: ${list} needs at least one entry`);
    }
    const reserved = Object.keys(props.labels ?? {}).find(isReservedNodeLabel);
    if (reserved) throw new UserError(`${this.node.path}: AKS reserves the label ${reserved}`);
    if (props.maintenance && !isWindow(props.maintenance)) {
      throw new UserError(`${this.node.path}: ${JSON.stringify(props.maintenance)} is not a maintenance window`, {
        next: 'write it like { day: "Sunday", start: "02:00", hours: 4, utcOffset: "+01:00" }, with 4 to 24 hours',
      });
    }
    this.name = name;
    this.placement = {
      nodeSelector: { [POOL_KEY]: name },
      tolerations: [{ key: POOL_KEY, operator: "Equal", value: name, effect: "NoSchedule" }],
    };

    // Two releases, so that the pool goes first. The class stays until the last node has drained, and Helm waits for it.
    const release = (id: string, name: string, object: KubeObject, dependsOn?: ITerraformDependable[]): Manifests =>
      new Manifests(this, id, { cluster, name, objects: [object], dependsOn });
    const nodeClass = release("class", RELEASE_NAMES.nodeClass(name), nodeClassOf(name), dependsOn).resource;
    nodeClass.wait = true;
    nodeClass.timeout = DRAIN_SECONDS;

    const pool = nodePoolOf(props);
    const { resource } = release("Default", RELEASE_NAMES.nodePool(name), pool, [nodeClass]);
    this.ready = untilCondition(this, cluster, resource, pool, "Ready");
  }
}
