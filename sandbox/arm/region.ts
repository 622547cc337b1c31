import { CLUSTER, same, within } from "./ids";
import { listField, textField, type Json } from "./protocol";
import type { Store } from "./store";

export const NEWEST_PATCH = 4;
/** Minor versions of Kubernetes 1. The one before them has only long-term support. */
export const MINORS = [34, 35, 36, 37];
export const REVISIONS: Readonly<Record<string, readonly number[]>> = {
  "asm-1-29": [34, 35, 36],
  "asm-1-30": MINORS,
  "asm-1-31": MINORS,
};
export const ZONES = ["1", "3", "2"];
const REGIONAL_QUOTA = 10_000;
const FAMILY_QUOTA = 350;

/** The common series, by whether they have a disk of their own. `#` stands for the number of vCPUs. */
const WITH_DISK = `D#s_v3 D#d_v4 D#ds_v4 D#as_v4 D#d_v5 D#ds_v5 D#lds_v5 D#ads_v5 D#pds_v5 D#ds_v6 D#lds_v6 D#ads_v6
  D#alds_v6 E#s_v3 E#ds_v4 E#ds_v5 E#ads_v5 E#ds_v6 E#ads_v6 F#s_v2`.split(/\s+/);
const WITHOUT_DISK = "D#_v3 D#s_v4 D#s_v5 D#ls_v5 D#as_v5 D#ps_v5 D#s_v6 D#as_v6 E#s_v5 E#as_v5".split(" ");

interface Size {
  readonly name: string;
  readonly family: string;
  readonly vcpus: number;
  readonly disk: boolean;
}

type Quota = Record<"limit" | "currentValue", number>;

const SIZES: readonly Size[] = [
  { name: "Standard_DS3_v2", family: "standardDSv2Family", vcpus: 4, disk: true },
  { name: "Standard_DS12_v2", family: "standardDSv2Family", vcpus: 4, disk: true },
  ...[...WITH_DISK, ...WITHOUT_DISK].flatMap((series) =>
    [2, 4, 8, 16, 32, 48, 64].map((vcpus) => ({
      name: `Standard_${series.replace("#", String(vcpus))}`,
      family: `standard${series.replace("#", "").toUpperCase().replace("_V", "v")}Family`,
      vcpus,
      disk: WITH_DISK.includes(series),
    })),
  ),
];

export function sizeNamed(name: string): Size | undefined {
  return SIZES.find((size) => same(size.name, name));
}

/** The limit of a family, or of `cores`, and what the clusters' own pools take of it. Karpenter's nodes are not counted. */
export function quotaOf(store: Store, subscription: string, location: string, name: string): Quota {
  const currentValue = store
    .list(CLUSTER, subscription)
    .filter((cluster) => same(textField(cluster, "location"), location))
    .flatMap((cluster) => listField<Json>(cluster, "properties.agentPoolProfiles"))
    .reduce((sum, pool) => {
      const size = sizeNamed(textField(pool, "vmSize"));
      return sum + (size && [size.family, "cores"].includes(name) ? size.vcpus * Number(pool.count ?? 1) : 0);
    }, 0);
  return { limit: name.endsWith("Family") ? FAMILY_QUOTA : REGIONAL_QUOTA, currentValue };
}

function sku({ name, family, vcpus, disk }: Size, location: string): Json {
  const size = name.replace("Standard_", "");
  const capabilities = {
    vCPUs: String(vcpus),
    CpuArchitectureType: size.includes("p") ? "Arm64" : "x64",
    PremiumIO: /s/i.test(size) ? "True" : "False",
    EphemeralOSDiskSupported: disk ? "True" : "False",
  };
  return {
    resourceType: "virtualMachines",
    name,
    tier: "Standard",
    size,
    family,
    locations: [location],
    locationInfo: [{ location, zones: ZONES }],
    capabilities: Object.entries(capabilities).map(([key, value]) => ({ name: key, value })),
    restrictions: [],
  };
}

function kubernetesVersion(minor: number): Json {
  const patches = Array.from({ length: NEWEST_PATCH + 1 }, (_, patch) => `1.${minor}.${patch}`);
  return {
    version: `1.${minor}`,
    capabilities: { supportPlan: [...(MINORS.includes(minor) ? ["KubernetesOfficial"] : []), "AKSLongTermSupport"] },
    patchVersions: Object.fromEntries(patches.map((patch, index) => [patch, { upgrades: patches.slice(index + 1) }])),
  };
}

/** What a region offers, if that is what the path asks. Every region offers the same. */
export function regionAnswer(store: Store, subscription: string, path: string, filter: string): Json | undefined {
  const asks = (provider: string, collection: string): boolean =>
    within(path, `${subscription}/providers/Microsoft.${provider}`) &&
    path.toLowerCase().endsWith(collection.toLowerCase());
  const [, location = ""] = /\/locations\/([^/]+)/i.exec(path) ?? /^location eq '(.+)'$/i.exec(filter) ?? [];
  if (!location) return undefined;
  if (asks("Compute", "/skus")) return { value: SIZES.map((size) => sku(size, location)) };
  if (asks("Compute", "/usages")) {
    const names = ["cores", "lowPriorityCores", ...new Set(SIZES.map(({ family }) => family))];
    const quota = (name: string): Quota => quotaOf(store, subscription, location, name);
    return { value: names.map((value) => ({ unit: "Count", name: { value }, ...quota(value) })) };
  }
  if (asks("ContainerService", "/kubernetesVersions")) {
    return { values: [Math.min(...MINORS) - 1, ...MINORS].reverse().map(kubernetesVersion) };
  }
  if (!asks("ContainerService", "/meshRevisionProfiles")) return undefined;
  const meshRevisions = Object.entries(REVISIONS).map(([revision, minors], index) => ({
    revision,
    upgrades: Object.keys(REVISIONS).slice(index + 1, index + 3),
    compatibleWith: [{ name: "KubernetesOfficial", versions: minors.map((minor) => `1.${minor}`) }],
  }));
  const type = "Microsoft.ContainerService/locations/meshRevisionProfiles";
  return { value: [{ id: `${path}/istio`, name: "istio", type, properties: { meshRevisions } }] };
}
