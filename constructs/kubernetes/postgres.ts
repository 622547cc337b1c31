import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import type { KubeObject } from "../../lib/clients/kube/contract";
import { UserError } from "../../lib/errors";
import { DEFAULT_DATABASE } from "../../lib/model/databases";
import { DEFAULTS } from "../../lib/model/defaults";
import type { PostgresSettings } from "../../lib/model/environment";
import { databaseSecretName, RELEASE_NAMES } from "../../lib/model/names";
import { guaranteed, MOST_ZONES } from "../../lib/model/pods";
import { VERSIONS } from "../../lib/model/versions";
import { unique } from "../../lib/records";
import {
  DATABASE_LABEL,
  DEFAULT_IMAGE_ANNOTATION,
  POOL_LABEL,
  RESTORED_FROM_ANNOTATION,
} from "../../lib/runtime/contract";
import type { BarmanPlugin, CnpgOperator } from "../operators/cnpg";
import { Component } from "../terraform/component";
import type { DataKeeper } from "./data-keeper";
import { KEEP, Manifests } from "./manifests";
import type { NapPool } from "./nap-pool";
import { WORKLOAD_IDENTITY_LABEL, workloadIdentityAnnotation, zoneSpread } from "./pod-parts";
import { backingUp, backupSchedule, type PostgresBackup, type PostgresRestore, restoring } from "./postgres-backup";
import { accessRules, checkNames, credentialsSecret, owning } from "./postgres-databases";
import { type PostgresClient, postgresNetworkPolicy } from "./postgres-network";
import { Secrets } from "./secret";
import type { InClusterProps } from "./wait";

export interface PostgresProps extends InClusterProps, PostgresSettings {
  /** A new name or namespace would be a new, empty database, and is refused. The old one keeps running. */
  readonly name: string;
  readonly namespace: string;
  readonly operator: CnpgOperator;
  readonly pool: NapPool;
  readonly keeper: DataKeeper;
  /** The apps that may connect. A plain name is one in the same namespace. @default none */
  readonly clients?: readonly (string | PostgresClient)[];
  /** Needed by `backup` and `restore`. The identity is for the service account with the database's name. */
  readonly blobAccess?: { readonly plugin: BarmanPlugin; readonly clientId: string };
  /** @default none */
  readonly backup?: PostgresBackup;
  /** Read once, when the database is first made. @default an empty database */
  readonly restore?: PostgresRestore;
  /** Make Terraform refuse to destroy it. The keeper's `protect` also refuses its removal. @default false */
  readonly protect?: boolean;
  /** @default 1200 */
  readonly timeoutSeconds?: number;
}

/** Where a client finds what it needs to connect. */
export interface PostgresCredentials {
  /** With the keys username, password, host, port, dbname, uri and jdbc-uri. */
  readonly secretName: string;
  readonly namespace: string;
  /** Passes once the Secret is there and the database serves. */
  readonly ready: ITerraformDependable;
}

/** In order, so that reordering the list changes no output. */
function databasesOf({ databases }: PostgresProps): string[] | undefined {
  return databases?.length ? databases.toSorted() : undefined;
}

function clientsOf({ clients = [], namespace }: PostgresProps): PostgresClient[] {
  return clients.map((client) => (typeof client === "string" ? { name: client, namespace } : client));
}

/** Where a database's Secret is needed, beside the cluster's own namespace. */
function otherNamespaces(props: PostgresProps, wanted: string): string[] {
  const clients = clientsOf(props).filter(({ database = DEFAULT_DATABASE }) => database === wanted);
  return unique(clients.map(({ namespace }) => namespace).filter((each) => each !== props.namespace)).sort();
}

function clusterSpec(props: PostgresProps): object {
  const { name, pool, keeper, blobAccess, parameters, restore } = props;
  const usual = DEFAULTS.database;
  const { storage = restore?.storage ?? usual.storage, image = restore?.image ?? VERSIONS.postgresImage } = props;
  const { instances = usual.instances, cpu = usual.cpu, memory = usual.memory } = props;
  const databases = databasesOf(props);
  return {
    instances,
    imageName: image,
    // A lone instance has nothing to switch to, and `restart` lets its image and parameters change together.
    primaryUpdateMethod: instances > 1 ? "switchover" : "restart",
    // Instances are bare Pods, which AKS does not give requests, and denies without them.
    resources: guaranteed(cpu, memory),
    storage: { size: storage, storageClass: keeper.storageClass },
    postgresql: (parameters || databases) && { parameters, pg_hba: databases && accessRules(databases, image) },
    affinity: pool.placement,
    // The selector takes in the Jobs too: they run first, and pin each volume to a zone.
    // Beyond three instances, the database's wait lifts this from the pods, which then only follow their volumes.
    topologySpreadConstraints: [zoneSpread({ "cnpg.io/cluster": name }, Math.min(instances, MOST_ZONES.database))],
    // A lone primary's budget would block every node upgrade.
    enablePDB: instances > 1,
    // The operator calls instances over its own TLS, which a STRICT sidecar would refuse.
    inheritedMetadata: { labels: { "sidecar.istio.io/inject": "false", ...(blobAccess && WORKLOAD_IDENTITY_LABEL) } },
    serviceAccountTemplate: blobAccess && {
      metadata: { annotations: workloadIdentityAnnotation(blobAccess.clientId) },
    },
  };
}

export function postgresObjects(props: PostgresProps): KubeObject[] {
  const { name, namespace, pool, backup, restore } = props;
  const databases = databasesOf(props);
  const metadata = { name, namespace, labels: { [DATABASE_LABEL]: name }, annotations: KEEP };
  const additions = [
    backup && backingUp(metadata, backup, restore),
    restore && restoring(metadata, restore),
    databases && owning(metadata, databases),
  ];
  const origin = restore && {
    [RESTORED_FROM_ANNOTATION]: `${restore.containerUrl}/${restore.archive} at ${restore.time ?? "its end"}`,
  };
  return [
    {
      apiVersion: "postgresql.cnpg.io/v1",
      kind: "Cluster",
      metadata: {
        ...metadata,
        labels: { ...metadata.labels, [POOL_LABEL]: pool.name },
        annotations: { ...KEEP, ...origin, ...(!props.image && { [DEFAULT_IMAGE_ANNOTATION]: "true" }) },
      },
      spec: Object.assign(clusterSpec(props), ...additions.map((addition) => addition?.spec)),
    },
    postgresNetworkPolicy(metadata, clientsOf(props)),
    ...additions.flatMap((addition) => addition?.objects ?? []),
  ];
}

/** A PostgreSQL cluster spread over zones. Terraform only ever forgets it: no plan deletes it or its volumes. */
export class Postgres extends Component {
  readonly namespace: string;
  /** The Secret in which the operator puts the credentials of the `app` database. */
  readonly secretName: string;
  readonly healthy: ITerraformDependable;
  private readonly copied?: ITerraformDependable;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: PostgresProps,
  ) {
    super(scope, id);
    const { cluster, name, namespace, operator, pool, keeper, blobAccess, backup } = props;
    const { timeoutSeconds = DEFAULTS.database.timeoutSeconds, dependsOn = [] } = props;
    if ((backup || props.restore) && !blobAccess) {
      throw new UserError(`${this.node.path}: backup and restore need blobAccess`);
    }
    this.namespace = namespace;
    this.secretName = databaseSecretName(name);
    checkNames(name, props.databases ?? []);
    for (const client of clientsOf(props)) this.checkListed(client.database);

    const operators = blobAccess ? [operator.healthy, blobAccess.plugin.healthy] : [operator.healthy];
    const [covered, guard] = [keeper.covering(pool, operators), keeper.keeping(props)];
    const databases = databasesOf(props);
    const passwords = databases ? [this.addPasswords(databases, [...dependsOn, guard])] : [];
    const release = new Manifests(this, "Default", {
      cluster,
      name: RELEASE_NAMES.database(name),
      namespace,
      objects: postgresObjects(props),
      // Its dry run is followed by a backup, if the major version is to change.
      timeoutSeconds: Math.max(timeoutSeconds, DEFAULTS.timeoutSeconds),
      dependsOn: [...dependsOn, ...operators, pool.ready, covered, guard, ...passwords],
    });
    // Only then does Helm bring a kept database up to date as it adopts it.
    release.resource.takeOwnership = true;
    if (props.protect) release.resource.lifecycle = { preventDestroy: true };
    this.healthy = release.waitUntil({
      kind: "database",
      namespace,
      name,
      backedUp: backup && true,
      databases,
      timeoutSeconds,
    });
    this.copied = this.addCopies();
    if (!backup) return;

    // Barman writes a backup into any archive, even another database's. So none is due until the wait has passed.
    new Manifests(this, "schedule", {
      cluster,
      name: RELEASE_NAMES.backupSchedule(name),
      namespace,
      objects: [backupSchedule({ name, namespace, labels: { [DATABASE_LABEL]: name } }, backup)],
      dependsOn: [this.healthy],
    });
  }

  /** The Secret of one database, in the cluster's own namespace or in that of one of the database's `clients`. */
  credentials(namespace: string, database: string = DEFAULT_DATABASE): PostgresCredentials {
    this.checkListed(database);
    const isHome = namespace === this.namespace;
    if (!isHome && !otherNamespaces(this.props, database).includes(namespace)) {
      throw new UserError(`${this.node.path}: no client in ${namespace} uses the database ${database}`, {
        next: `add { name: <the app's>, namespace: "${namespace}", database: "${database}" } to its clients`,
      });
    }
    const copied = !isHome && database === DEFAULT_DATABASE ? this.copied : undefined;
    return { secretName: databaseSecretName(this.props.name, database), namespace, ready: copied ?? this.healthy };
  }

  private checkListed(database: string = DEFAULT_DATABASE): void {
    const listed = [DEFAULT_DATABASE, ...(this.props.databases ?? [])];
    if (listed.includes(database)) return;
    throw new UserError(`${this.node.path}: it has no database called ${database}`, {
      next: `use one of ${listed.join(", ")}; or add it to its databases`,
    });
  }

  /** These come before the Cluster, which makes no role without its password. */
  private addPasswords(databases: readonly string[], dependsOn: ITerraformDependable[]): ITerraformDependable {
    const { props } = this;
    const secrets = databases.map((database) => ({
      ...credentialsSecret(props, database, { generate: 32 }),
      namespaces: [props.namespace, ...otherNamespaces(props, database)],
      // Has the operator pass a new password on at once.
      labels: { "cnpg.io/reload": "true" },
    }));
    return new Secrets(this, "passwords", { cluster: props.cluster, secrets, dependsOn }).ready;
  }

  /** The operator keeps the Secret of `app`, and only in the cluster's own namespace. */
  private addCopies(): ITerraformDependable | undefined {
    const { props, namespace, secretName, healthy } = this;
    const namespaces = otherNamespaces(props, DEFAULT_DATABASE);
    if (namespaces.length === 0) return undefined;
    const copy = credentialsSecret(props, DEFAULT_DATABASE, { template: `{${secretName}/password}` });
    return new Secrets(this, "copies", {
      cluster: props.cluster,
      secrets: [{ ...copy, namespaces }],
      reads: { [secretName]: { namespace, ready: healthy } },
      dependsOn: [healthy],
    }).ready;
  }
}
