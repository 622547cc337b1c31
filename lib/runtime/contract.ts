import type { KubeObject } from "../clients/kube/contract";
import type { GateSettings } from "./gate/contract";
import type { SecretTask, VaultSecretTask } from "./secrets/contract";

/** The runtime's whole input: a `Task` and a `KubeTarget`, each as JSON in a variable. */
export const TASK_VARIABLE = "DRYDOCK_TASK";
export const CLUSTER_VARIABLE = "DRYDOCK_CLUSTER";

/** Set by a person or a flag, and inherited through Terraform. This one stops or upgrades a database without a last backup. */
export const SKIP_LAST_BACKUP_VARIABLE = "DRYDOCK_SKIP_LAST_BACKUP";
/** The databases, by name and with commas, that may leave the stack while a new one joins it. */
export const ALLOW_DROP_VARIABLE = "DRYDOCK_ALLOW_DROP";

/** On every database that drydock made: the pool that it runs on. */
export const POOL_LABEL = "drydock/pool";
/** On every object of a database, the kept ones too: its name. */
export const DATABASE_LABEL = "drydock/database";
/** On a restored database: the archive and time that it was made from. */
export const RESTORED_FROM_ANNOTATION = "drydock/restored-from";
/** On a database that names no image, and so has not asked for whichever major version is the default. */
export const DEFAULT_IMAGE_ANNOTATION = "drydock/default-image";

export const BARMAN_PLUGIN = "barman-cloud.cloudnative-pg.io";

/** The storage class of every database's volumes. */
export const STORAGE_CLASS = "drydock-retain";

export interface Deadline {
  readonly timeoutSeconds: number;
}

/** The Service and port that a host leads to. */
export interface Backend {
  readonly namespace: string;
  readonly name: string;
  readonly port: number;
  readonly host: string;
  /** The Helm release that is expected to make the Service. */
  readonly release: string;
}

export interface DatabaseTask {
  readonly namespace: string;
  readonly name: string;
  /** It must have a base backup too. One is taken if it has none. */
  readonly backedUp?: boolean;
  /** Its further databases, each of which must be applied, with its owner. */
  readonly databases?: readonly string[];
}

export interface ObjectsTask {
  /** Of the Helm release. */
  readonly namespace: string;
  readonly name: string;
  /** The custom resources among its objects, each with no more than its kind and name. */
  readonly objects: readonly KubeObject[];
  readonly readyWhen?: Readonly<Record<string, string>>;
}

/** An app that Argo delivers. */
export interface ApplicationTask {
  readonly namespace: string;
  readonly name: string;
  readonly repository: string;
  /** The end of the path in it that holds the app's own folder. */
  readonly folder: string;
  /** The id of the Git tree that holds its manifests. */
  readonly revision: string;
  /** Its workloads, each with no more than its kind, its name and its selector. */
  readonly workloads: readonly KubeObject[];
}

/** All that a stack writes in a cluster that somebody else made. */
export interface ClaimTask {
  readonly tenant: string;
  /** Its namespaces and cluster-wide objects, each `apiVersion,kind,name`, with spaces between. */
  readonly objects: string;
  /** An API that the cluster must serve, where Terraform's lookup cannot see whether it does. */
  readonly requires?: { readonly apiVersion: string; readonly lack: string; readonly fix: string };
}

/** What `waitUntil` takes. It is exported as `Task`, so no shape in it can change. */
export type PublicTask =
  | ({ readonly kind: "gate" } & GateSettings)
  /** Run these together; the first to fail ends the rest. */
  | { readonly kind: "all"; readonly tasks: readonly PublicTask[] }
  /** Wait until the caller may create namespaces. */
  | ({ readonly kind: "access" } & Deadline)
  /** Wait until a strict dry run admits each object: its CRD is served and its webhooks answer. */
  | ({ readonly kind: "admission"; readonly objects: readonly KubeObject[] } & Deadline)
  /** Watch the workloads of a Helm release until all are healthy. */
  | ({ readonly kind: "release"; readonly namespace: string; readonly name: string } & Deadline)
  /** Watch an object until the named condition is true. */
  | ({ readonly kind: "condition"; readonly object: KubeObject; readonly condition: string } & Deadline)
  /** Watch until the Service exists and has the port. */
  | ({ readonly kind: "service" } & Backend & Deadline)
  /** Wake a database that a teardown stopped, and watch it until every instance is ready. */
  | ({ readonly kind: "database" } & DatabaseTask & Deadline)
  /** Watch the Job of a release until it is complete. One that had failed before is run again. */
  | ({ readonly kind: "job"; readonly namespace: string; readonly name: string } & Deadline)
  /** Watch a release's workloads and custom resources. */
  | ({ readonly kind: "objects" } & ObjectsTask & Deadline)
  /** Refuse to start one of these, each `namespace/name` with spaces between, in place of a database that exists. */
  | ({ readonly kind: "keep-databases"; readonly databases: string } & Deadline)
  /** Back up and stop each database on a pool, keeping its volumes, so that the pool can drain. */
  | ({ readonly kind: "stop-databases"; readonly pool: string } & Deadline);

export type Task =
  | PublicTask
  | { readonly kind: "all"; readonly tasks: readonly Task[] }
  /** Refuse to take over any of these from somebody else, and mark the cluster as this tenant's. */
  | ({ readonly kind: "claim" } & ClaimTask & Deadline)
  /** Refuse a teardown that would delete other people's objects with a CRD of the tenant's. */
  | ({ readonly kind: "spare-others"; readonly tenant: string } & Deadline)
  /** The same as without a tenant, in its namespaces alone. */
  | ({ readonly kind: "stop-databases"; readonly pool: string; readonly tenant: string } & Deadline)
  /** Move running objects between Helm and Argo CD, so that Argo has these apps, each `namespace/name`, and no others. */
  | ({ readonly kind: "hand-over"; readonly apps: readonly string[] } & Deadline)
  /** Once `needs` are healthy, start a workflow for those of the apps that are not as the template wants them. */
  | ({ readonly kind: "workflow"; readonly apps: readonly string[]; readonly needs: readonly Task[] } & Deadline)
  /** Watch an Application until it is synced and healthy at the revision. A workflow is started if none is to sync it. */
  | ({ readonly kind: "application" } & ApplicationTask & Deadline)
  /** Make a Secret in each of its namespaces. */
  | ({ readonly kind: "secret" } & SecretTask & Deadline)
  /** Watch until External Secrets has filled a Secret. */
  | ({ readonly kind: "vault-secret" } & VaultSecretTask & Deadline)
  /** Refuse to start one of these, with spaces between, on empty disks in place of those that exist. */
  | ({ readonly kind: "keep-volumes"; readonly volumes: string } & Deadline)
  /** Grow an app's disks, by their paths, and refuse to shrink one. */
  | ({
      readonly kind: "resize-volumes";
      readonly namespace: string;
      readonly name: string;
      readonly volumes: Readonly<Record<string, string>>;
    } & Deadline);
