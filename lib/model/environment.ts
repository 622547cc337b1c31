import type { OperatorChart } from "./operators";
import type { Patch } from "./patch";

/** An environment file once it is read: checked, normalised, and with its defaults filled in. */
export interface Environment {
  /** The file's name without its ending. */
  readonly name: string;
  readonly project: string;
  readonly location: string;
  readonly subscriptionId: string;
  readonly tenantId: string;
  readonly owner: string;
  readonly access: Readonly<Record<"clusterAdmins" | "writers" | "readers" | "grafanaAdmins", readonly Principal[]>>;
  readonly tags: Readonly<Record<string, string>>;
  readonly protect: boolean;
  readonly state?: { readonly resourceGroup: string; readonly storageAccount: string; readonly subscriptionId: string };
  readonly login: "azurecli" | "azd" | "workloadidentity" | "spn" | "msi" | "devicecode" | "interactive";
  readonly cluster: ClusterSettings;
  readonly network: NetworkSettings;
  readonly grafana: boolean;
  readonly alerts?: AlertSettings;
  readonly logs?: LogSettings;
  /** Only under Argo. Without it, Terraform delivers the apps. */
  readonly delivery?: ArgoSettings;
  readonly dns?: { readonly zone: string; readonly resourceGroup: string; readonly subscriptionId: string };
  readonly safeguards: {
    /** `expiresOn` is an RFC 3339 time in UTC. */
    readonly probeExemption: boolean | { readonly expiresOn: string };
    readonly excludedNamespaces: readonly string[];
  };
  /** In seconds. */
  readonly gate: { readonly timeout: number; readonly accessTimeout: number; readonly settle: number };
  readonly ingress: { readonly email?: string; readonly acmeServer?: string };
  readonly charts: Readonly<Partial<Record<OperatorChart, ChartOverride>>>;
  readonly pools: Readonly<Record<string, PoolSettings>>;
  readonly databases: Readonly<Record<string, DatabaseSettings>>;
  readonly apps: Readonly<Record<string, ImageAppSettings | ChartAppSettings>>;
  /** The entries under `apps` that have `manifests`. Programs rely on `apps` holding only images and charts. */
  readonly manifestApps?: Readonly<Record<string, ManifestsAppSettings>>;
  /** The ids of Azure container registries that the nodes may pull from. */
  readonly registries?: readonly string[];
  /** `true` is a vault that infra makes. */
  readonly keyVault?: true | { readonly id: string };
  readonly secrets?: Readonly<Record<string, SecretSettings>>;
  readonly namespaces?: Readonly<Record<string, { readonly mesh?: boolean }>>;
  readonly waivers: readonly { readonly rule: string; readonly target?: string; readonly reason: string }[];
}

export interface Principal {
  /** The object id. */
  readonly id: string;
  /** Lets Azure accept a principal that is too new to look up. */
  readonly type: "User" | "Group" | "ServicePrincipal";
}

export interface ClusterSettings {
  /** Somebody else's Automatic cluster, which is only ever read. @default infra makes one */
  readonly existing?: { readonly name: string; readonly resourceGroup: string };
  /** `major.minor` or `major.minor.patch`. */
  readonly kubernetesVersion: string;
  /** One, or two during a canary upgrade. Workloads use the first, and `canaryNamespaces` the second. */
  readonly istioRevisions: readonly string[];
  readonly canaryNamespaces: readonly string[];
  readonly systemPool: "hosted" | { readonly vmSize?: string; readonly zones?: readonly number[] };
  /** A weekly window for upgrades. */
  readonly maintenance?: MaintenanceWindow;
  readonly private: boolean;
  readonly privateDnsZoneId?: string;
  readonly authorizedIpRanges: readonly string[];
}

export interface NetworkSettings {
  readonly serviceCidr: string;
  readonly dnsServiceIp: string;
  readonly podCidr?: string;
  readonly vnet?: Required<OwnVnet>;
}

export interface AlertSettings {
  /** The addresses that are told when an alert fires, and when it is resolved. */
  readonly email: readonly string[];
}

export interface LogSettings {
  /** Logs beyond it are lost until the next day, the audit log's too. At least 0.023. @default no cap */
  readonly dailyCapGb?: number;
  /** Keeps the Kubernetes audit log, without its reads. @default false */
  readonly audit?: boolean;
}

export interface ChartOverride {
  readonly repository?: string;
  readonly version?: string;
  readonly values?: Readonly<Record<string, unknown>>;
}

/** What the file and `Postgres` both take. */
export interface PostgresSettings {
  /** Each in a zone of its own, as far as there are zones. @default 3 */
  readonly instances?: number;
  /** For each instance. It can grow, never shrink. @default `restore.storage`, or 8Gi */
  readonly storage?: string;
  /** A higher major version stops the database to upgrade it, for good. @default `restore.image`, or the version table's */
  readonly image?: string;
  /** @default 500m */
  readonly cpu?: string;
  /** @default 1Gi */
  readonly memory?: string;
  /** Settings for postgresql.conf. @default none */
  readonly parameters?: Readonly<Record<string, string>>;
  /** Databases beside `app`, each with an owner of its name and a password of its own. @default none */
  readonly databases?: readonly string[];
}

export interface DatabaseSettings extends PostgresSettings {
  readonly namespace: string;
  readonly pool: string;
  /** In seconds. */
  readonly timeout?: number;
  /** `schedule` is a five-field cron; `archive` is the server name that backups are written under. */
  readonly backup?: { readonly schedule?: string; readonly retention?: string; readonly archive?: string };
  readonly restore?: {
    /** The entry whose backups are read. Defaults to this one. */
    readonly database: string;
    /** Defaults to this environment, and `subscriptionId` to this subscription. */
    readonly environment: string;
    readonly subscriptionId: string;
    /** The server name to read. Defaults to the one that the source's entry writes, or else to `database`. */
    readonly archive: string;
    /** The file names no archive, so it means the source's newest. */
    readonly newest?: boolean;
    /** From the source's entry, for a database that gives none of its own. */
    readonly image?: string;
    readonly storage?: string;
    /** An RFC 3339 time in UTC. */
    readonly time?: string;
  };
}

/** Text, or where a value comes from. */
export type SecretValue =
  string | { readonly generate: number } | { readonly template: string } | { readonly keyVault: string };

export interface SecretSettings {
  readonly keys: Readonly<Record<string, SecretValue>>;
  /** Where it is made, beside the namespaces of the apps that name it. @default none */
  readonly namespaces?: readonly string[];
  /** @default Opaque */
  readonly type?: string;
}

export interface IdentitySettings {
  /** Each a role's name and a resource's id. */
  readonly roles?: readonly { readonly role: string; readonly on: string }[];
  /** That of a chart or of manifests. @default the app's name */
  readonly serviceAccount?: string;
}

export interface AppSettings {
  readonly namespace: string;
  /** Names of apps or databases. */
  readonly dependsOn: readonly string[];
  /** An entry under `databases`. */
  readonly database?: string;
  /** One of that entry's `databases`, which the file writes after a slash. @default app */
  readonly databaseName?: string;
  readonly host?: string;
  /** The prefixes on `host` that lead to it: the file's `path`. @default / */
  readonly paths?: readonly string[];
  /** Names under `secrets`, which are made in its namespace before it starts. */
  readonly secrets?: readonly string[];
  readonly identity?: IdentitySettings;
  readonly patch?: readonly Patch[];
  /** In seconds. */
  readonly timeout?: number;
}

export interface PortSettings {
  readonly port: number;
  /** @default Istio tells HTTP from other TCP by itself */
  readonly protocol?: "http" | "http2" | "grpc" | "tcp" | "tls" | "udp";
}

/** With it, `replicas` is the least. */
export interface Autoscale {
  readonly max: number;
  /** The use of CPU to aim for, in percent of the request. @default 70 */
  readonly cpu?: number;
}

/** What the file and every construct that runs an image both take. */
export interface ContainerSettings {
  /** Needs a tag other than `latest`, or a digest. */
  readonly image: string;
  /** The request. @default 100m */
  readonly cpu?: string;
  /** The request. @default 128Mi */
  readonly memory?: string;
  /** @default the requests */
  readonly limits?: { readonly cpu?: string; readonly memory?: string };
  /** An HTTP path for the probes. @default they only connect to the port */
  readonly healthPath?: string;
  /** A command for the probes. An app with no port has none without it. @default none */
  readonly healthCommand?: readonly string[];
  /** @default the image's */
  readonly command?: readonly string[];
  /** @default the image's */
  readonly args?: readonly string[];
  /** Text, or a key of a Secret in the app's namespace. @default none */
  readonly env?: Readonly<Record<string, string | { readonly secret: string; readonly key: string }>>;
  /** Names of Secrets, each of whose keys becomes a variable. @default none */
  readonly envFrom?: readonly string[];
  /** By its path in the container, a file on disk. A change to one restarts the pods. @default none */
  readonly files?: Readonly<Record<string, string>>;
  /** Names of Secrets. @default none */
  readonly imagePullSecrets?: readonly string[];
}

export interface ImageAppSettings extends AppSettings, ContainerSettings {
  readonly pool: string;
  readonly port?: number | "none";
  /** By name, in place of `port`. The first is probed and published. */
  readonly ports?: Readonly<Record<string, PortSettings>>;
  readonly replicas?: number;
  readonly autoscale?: Autoscale;
  /** By its path in the container, the size of a disk that each pod keeps. */
  readonly volumes?: Readonly<Record<string, string>>;
  /** It runs to completion, once for each spec. */
  readonly job?: boolean;
  /** It runs to completion at these times: a five-field cron, in UTC. */
  readonly schedule?: string;
}

/** An app whose objects someone else has written. */
export interface PackagedAppSettings extends AppSettings {
  /** @default wherever its own objects say */
  readonly pool?: string;
  /** The Service and port that `host` leads to. Default: the app's name, and 80. */
  readonly service?: string;
  readonly port?: number;
}

export interface ChartAppSettings extends PackagedAppSettings {
  /** A name in `repository`, an `oci://` address, or a path that starts with `.`, from the project's folder. */
  readonly chart: string;
  readonly repository?: string;
  /** Required unless the chart is a local folder. */
  readonly version?: string;
  readonly values?: Readonly<Record<string, unknown>>;
  /** Paths from the project's folder. Each is laid over the one before, and `values` over them all. */
  readonly valuesFiles?: readonly string[];
}

export interface ManifestsAppSettings extends PackagedAppSettings {
  /** A file or a folder, from the project's folder. */
  readonly manifests: string;
  /** By dotted path, what a custom resource must hold to be healthy. */
  readonly readyWhen?: Readonly<Record<string, string>>;
}

/** Argo CD holds the apps, and Argo Workflows orders them. */
export interface ArgoSettings {
  readonly engine: "argo";
  /** The Git repository that Argo CD fetches the rendered manifests from. */
  readonly repository: string;
  /** @default the repository's own */
  readonly branch?: string;
  /** The folder that `drydock render` writes to, from the project's. It has no `./` and no final slash. */
  readonly path: string;
  /** The chart apps that Argo delivers too. */
  readonly charts: readonly string[];
  /** Apps that stay in Terraform, though Argo could carry them. */
  readonly except: readonly string[];
  /** The keys of Argo CD's Secret for a private repository. @default none */
  readonly credentials?: Readonly<Record<string, string | { readonly keyVault: string }>>;
  /** @default nobody can sign in to Argo CD */
  readonly signIn?: SignInSettings;
}

export interface SignInSettings {
  /** Of an Entra app registration. */
  readonly clientId: string;
  /** The object ids of groups. */
  readonly admins: readonly string[];
  readonly readers: readonly string[];
}

export interface PoolSettings {
  /** VM families. @default ["D"] */
  readonly families?: readonly string[];
  /** VM sizes that Karpenter may pick from; more sizes means fewer zonal capacity failures. @default [4, 8] */
  readonly vcpus?: readonly number[];
  /** Spot VMs only, which Azure may take back at any time. @default false */
  readonly spot?: boolean;
  /** The most that the pool's nodes may add up to. @default no limit */
  readonly limits?: { readonly cpu?: string; readonly memory?: string };
  /** More labels for the nodes. @default none */
  readonly labels?: Readonly<Record<string, string>>;
}

export interface MaintenanceWindow {
  /** As `Sunday`. */
  readonly day: string;
  /** As `02:00`. */
  readonly start: string;
  /** From 4 to 24. */
  readonly hours: number;
  /** As `+01:00`. */
  readonly utcOffset: string;
}

export interface OwnVnet {
  /** A user-assigned identity that holds Network Contributor on the VNet before the cluster is created. */
  readonly identityId: string;
  readonly nodeSubnetId: string;
  readonly systemSubnetId: string;
  /** A /28 or larger, delegated to Microsoft.ContainerService/managedClusters. */
  readonly apiServerSubnetId: string;
  /** @default loadBalancer */
  readonly outbound?: "loadBalancer" | "userAssignedNATGateway" | "userDefinedRouting";
}
