import type { OperatorChart } from "./operators";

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
  readonly waivers: readonly { readonly rule: string; readonly target?: string; readonly reason: string }[];
}

export interface Principal {
  /** The object id. */
  readonly id: string;
  /** Lets Azure accept a principal that is too new to look up. */
  readonly type: "User" | "Group" | "ServicePrincipal";
}

export interface ClusterSettings {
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

export interface AppSettings {
  readonly namespace: string;
  /** Names of apps or databases. */
  readonly dependsOn: readonly string[];
  /** A database in the same namespace. */
  readonly database?: string;
  readonly host?: string;
  /** In seconds. */
  readonly timeout?: number;
}

/** What the file and every construct that runs an image both take. */
export interface ContainerSettings {
  /** Needs a tag other than `latest`, or a digest. */
  readonly image: string;
  /** Request and limit. @default 100m */
  readonly cpu?: string;
  /** Request and limit. @default 128Mi */
  readonly memory?: string;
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
  /** Names of Secrets. @default none */
  readonly imagePullSecrets?: readonly string[];
}

export interface ImageAppSettings extends AppSettings, ContainerSettings {
  readonly pool: string;
  readonly port?: number | "none";
  readonly replicas?: number;
}

export interface ChartAppSettings extends AppSettings {
  /** A name in `repository`, an `oci://` address, or a path that starts with `.`, from the project's folder. */
  readonly chart: string;
  readonly repository?: string;
  /** Required unless the chart is a local folder. */
  readonly version?: string;
  readonly values?: Readonly<Record<string, unknown>>;
  /** The Service and port that `host` leads to. Default: the app's name, and 80. */
  readonly service?: string;
  readonly port?: number;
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
