import type { Labels, Metadata, PodSpec, Resource, ResourceRequirements } from "../../objects";

type Inherited = Pick<Metadata, "labels" | "annotations">;

export interface Plugin {
  name: string;
  enabled?: boolean;
  parameters?: { barmanObjectName?: string; serverName?: string };
}

interface Application {
  database?: string;
  owner?: string;
}

export interface ManagedRole {
  name: string;
  passwordSecret?: { name: string };
}

interface ImageInfo {
  image: string;
  majorVersion: number;
}

export type Database = Resource<
  {
    instances: number;
    imageName?: string;
    primaryUpdateMethod?: string;
    enablePDB?: boolean;
    resources?: ResourceRequirements;
    storage?: { size?: string; storageClass?: string };
    inheritedMetadata?: Inherited;
    serviceAccountTemplate?: { metadata?: Inherited };
    topologySpreadConstraints?: PodSpec["topologySpreadConstraints"];
    affinity?: Pick<PodSpec, "nodeSelector" | "tolerations"> & {
      nodeAffinity?: NonNullable<PodSpec["affinity"]>["nodeAffinity"];
      enablePodAntiAffinity?: boolean;
      podAntiAffinityType?: string;
      topologyKey?: string;
    };
    postgresql?: { parameters?: Labels };
    bootstrap?: {
      initdb?: Application;
      recovery?: Application & { source?: string; recoveryTarget?: { targetTime?: string } };
    };
    managed?: { roles?: ManagedRole[] };
    plugins?: Plugin[];
    externalClusters?: { name: string; plugin?: Plugin }[];
  },
  {
    phase: string;
    currentPrimary: string;
    targetPrimary: string;
    pgDataImageInfo: ImageInfo;
    managedRolesStatus: { cannotReconcile?: object; passwordStatus?: object };
  }
>;

export type ObjectStore = Resource<{
  configuration: { destinationPath: string; azureCredentials?: { inheritFromAzureAD?: boolean } };
  instanceSidecarConfiguration?: { resources?: ResourceRequirements };
}>;

export const API_VERSION = "postgresql.cnpg.io/v1";
export const OPERATOR = "cloudnative-pg";
export const DEFAULT_IMAGE = "ghcr.io/cloudnative-pg/postgresql:18.4-system-trixie";
export const HEALTHY = "Cluster in healthy state";
export const ARCHIVING = "ContinuousArchiving";
export const SIDECAR = "plugin-barman-cloud";

export const CLUSTER = "cnpg.io/cluster";
export const INSTANCE_NAME = "cnpg.io/instanceName";
export const INSTANCE_ROLE = "cnpg.io/instanceRole";
export const POD_ROLE = "cnpg.io/podRole";
export const JOB_ROLE = "cnpg.io/jobRole";
export const CLAIM_STATUS = "cnpg.io/pvcStatus";
export const POD_SPEC = "cnpg.io/podSpec";
export const HIBERNATION = "cnpg.io/hibernation";
export const POD_PATCH = "cnpg.io/podPatch";

/** The image's tag: empty beside a digest alone. */
export function tagOf({ spec: { imageName = DEFAULT_IMAGE } }: Database): string {
  const [name = "", digest] = imageName.split("@");
  return /:([^/]+)$/.exec(name)?.[1] ?? (digest ? "" : "latest");
}

/** NaN where the tag does not start with a version. */
export function majorOf(database: Database): number {
  const tag = tagOf(database);
  return /^\d+(?![\d.])|^\d+\.\d/.test(tag) ? parseInt(tag) : NaN;
}

/** The major version of what is on the volumes, which is behind the image's until an upgrade has finished. */
export function dataMajorOf(database: Database): number {
  return database.status?.pgDataImageInfo?.majorVersion ?? majorOf(database);
}

export function imageInfoOf(database: Database): ImageInfo {
  return { image: database.spec.imageName ?? DEFAULT_IMAGE, majorVersion: majorOf(database) };
}
