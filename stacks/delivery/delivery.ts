import type { Construct } from "constructs";
import type { ITerraformDependable } from "cdktf";
import type { NapPool } from "../../constructs/kubernetes/nap-pool";
import type { Postgres } from "../../constructs/kubernetes/postgres";
import type { StrictMtls } from "../../constructs/kubernetes/strict-mtls";
import type { InClusterProps } from "../../constructs/kubernetes/wait";
import type { Model } from "../../lib/model/model";
import type { Operators } from "../operators";

/** What the software stack has made before any app. */
export interface Dependencies {
  /** The cluster, and the gate as a dependency. */
  readonly gated: Required<InClusterProps>;
  readonly mesh: StrictMtls;
  readonly pools: ReadonlyMap<string, NapPool>;
  readonly operators: Operators;
  readonly databases: ReadonlyMap<string, Postgres>;
  readonly projectDirectory: string;
}

/** An engine that runs the model's apps in the order of its graph. For each, it returns what passes once that is healthy. */
export type Delivery = (
  stack: Construct,
  model: Model,
  dependencies: Dependencies,
) => ReadonlyMap<string, ITerraformDependable>;
