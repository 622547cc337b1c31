/** Beside each stack's cdk.tf.json. It holds `{ version: 1, entries }`, by address. */
export const INVENTORY_FILE = "inventory.json";

/** The waits, and the markers that only keep Terraform's books. */
type Bookkeeping = "access" | "gate" | "preflight" | "health" | "teardown" | "revision" | "immutable" | "deployed";

/** What one address of a stack is. */
export interface Entry {
  /** Terraform's type, or `module`. */
  readonly type: string;
  /** What it is part of. `own` is whatever the project's own app has added. */
  readonly kind: "app" | "database" | "secret" | "pool" | "operator" | "platform" | "own";
  readonly name: string;
  /** The id of its outermost construct; if it is the project's own, of the outermost that the project added. */
  readonly construct: string;
  /** The key of the environment file that shapes it. */
  readonly path?: readonly string[];
  /** What it does there, where a command needs to know. */
  readonly role?: Bookkeeping | "cluster" | "restore-grant";
  /** For a preflight or a wait for health: the address of its Helm release. */
  readonly release?: string;
  /** For the cluster: the least version that it is to run. */
  readonly kubernetesVersion?: string;
  /** The addresses that Terraform applies before it. */
  readonly after: readonly string[];
}
