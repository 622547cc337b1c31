import { meets, ZONE, type Labels, type Requirement, type Resource, type Taint } from "../objects";

export type NodePool = Resource<{
  weight?: number;
  limits?: { cpu?: string | number; memory?: string | number };
  template: {
    metadata?: { labels?: Labels };
    spec: { nodeClassRef: { name: string }; requirements: Requirement[]; taints?: Taint[] };
  };
}>;

export type Capacity = Readonly<Record<"cpu" | "memory", number>>;

/** A node that a pool could launch. */
export interface Offering extends Capacity {
  readonly labels: Labels;
}

export const POOL = "karpenter.sh/nodepool";
export const NODE_CLASS = "karpenter.azure.com/aksnodeclass";
const SKU = "karpenter.azure.com/sku";
const INSTANCE_TYPE = "node.kubernetes.io/instance-type";
const GIB = 2 ** 30;
/** Karpenter counts this much of a VM's memory as its node's. */
const VISIBLE = 0.925;

/** Some real series: their names with `#` for the cores, the cores that they come in, and GiB for each core. */
const SERIES: [string, number[], number][] = [
  ["B#s_v2", [2, 4, 8, 16, 32], 4],
  ["B#ms", [12, 20], 4],
  ["D#s_v6", [2, 4, 8, 16, 32, 48, 64, 96, 128, 192], 4],
  ["D#ls_v6", [2, 4, 8, 16, 32, 48, 64, 96, 128], 2],
  ["D#ps_v6", [2, 4, 8, 16, 32, 48, 64, 96], 4],
  ["D#as_v7", [160], 4],
  ["E#s_v6", [2, 4, 8, 16, 20, 32, 48, 64, 96, 128], 8],
  ["E#ps_v6", [2, 4, 8, 16, 32, 48, 64], 8],
  ["E#as_v7", [160], 8],
  ["F#s_v2", [2, 4, 8, 16, 32, 48, 64, 72], 2],
  ["F#ams_v7", [2, 4, 8, 16, 32, 48, 64, 80], 8],
  ["FX#mds", [12, 24, 36], 21],
  ["L#s_v4", [2, 4, 8, 16, 32, 48, 64, 80, 96], 8],
  ["M#ms", [8, 16, 32, 64, 128], 27],
  ["NC#as_T4_v3", [4, 8, 16, 64], 6.875],
  ["NC#ads_A100_v4", [24, 48, 96], 9],
];
const GIB_PER_CORE = new Map(
  SERIES.flatMap(([series, sizes, ratio]) =>
    sizes.map((size) => [`Standard_${series.replace("#", `${size}`)}`, ratio]),
  ),
);

/** Every size, zone and capacity type that meets a pool's requirements, cheapest first. */
export function offeringsOf({ metadata, spec: { template } }: NodePool, location: string): Offering[] {
  const { requirements, nodeClassRef } = template.spec;
  const asked = (key: string): string[] | undefined =>
    requirements.find((requirement) => requirement.key === key && requirement.operator === "In")?.values;
  const families = asked(`${SKU}-family`) ?? ["D", "E", "F"];
  const names =
    asked(`${SKU}-name`) ??
    asked(INSTANCE_TYPE) ??
    [...GIB_PER_CORE.keys()].filter((name) => families.some((family) => name.startsWith(`Standard_${family}`)));
  // A requirement on a key that no machine has by itself becomes a label.
  const firstValues = requirements.map(({ key }) => [key, asked(key)?.[0]]);
  const chosen = Object.fromEntries(firstValues.filter(([, value]) => value !== undefined));
  // A pool's label is also a requirement, which a machine's own label of that key must meet.
  const given = template.metadata?.labels ?? {};
  const implied = Object.entries(given).map(([key, value]) => ({ key, operator: "In", values: [value] }));
  const all = [...requirements, ...implied];
  const own = { [POOL]: metadata.name, [NODE_CLASS]: nodeClassRef.name };
  const places = ["spot", "on-demand"].flatMap((capacity) =>
    [1, 2, 3].map((zone) => ({
      [ZONE]: `${location}-${zone}`,
      "topology.kubernetes.io/region": location,
      "karpenter.sh/capacity-type": capacity,
    })),
  );

  return names
    .flatMap(machine)
    .sort((a, b) => a.cpu - b.cpu || a.memory - b.memory)
    .flatMap((size) =>
      places.map((place) => ({ ...size, labels: { ...chosen, ...given, ...size.labels, ...place, ...own } })),
    )
    .filter(({ labels }) => all.every((requirement) => meets(labels, requirement)));
}

/** A size that is asked for by name is taken for the one of the table with its family and cores. */
function gibPerCore(name: string): number | undefined {
  // Not one with constrained cores, or of a sub-family such as the confidential ones: Karpenter launches neither.
  const [, stem, features = ""] = /^(Standard_[A-Z]\d+)([a-z]*)_v\d+$/.exec(name) ?? [];
  const like = [...GIB_PER_CORE].find(([known]) => stem && known.replace(/[a-z]*(_v\d+)?$/, "") === stem)?.[1];
  return GIB_PER_CORE.get(name) ?? (like && features.includes("l") ? 2 : like);
}

/** Reads a size from its name, in which `s` means premium storage and `p` an Arm processor. */
function machine(name: string): Offering[] {
  const [, family, cores, features = "", version = "1"] =
    /^Standard_([A-Z])[A-Z]*(\d+)([a-z]*).*?(?:_v(\d+))?$/.exec(name) ?? [];
  const ratio = gibPerCore(name);
  if (!family || !ratio) return [];
  const cpu = Number(cores);
  const mebibytes = cpu * ratio * 1024;
  const labels = {
    [INSTANCE_TYPE]: name,
    [`${SKU}-name`]: name,
    [`${SKU}-family`]: family,
    [`${SKU}-cpu`]: String(cpu),
    [`${SKU}-memory`]: String(mebibytes),
    [`${SKU}-version`]: version,
    [`${SKU}-storage-premium-capable`]: String(features.includes("s")),
    "kubernetes.io/arch": features.includes("p") ? "arm64" : "amd64",
    "kubernetes.io/os": "linux",
  };
  return [{ labels, cpu, memory: Math.floor(mebibytes * 2 ** 20 * VISIBLE) }];
}

/** What is left for pods after the kubelet's share, its margin against eviction, and AKS's own pods, which are absent here. */
export function allocatable({ cpu, memory }: Capacity): Capacity {
  const size = memory / VISIBLE / GIB;
  const upTo = (end: number): number => Math.min(size, end);
  const keptGib = 0.02 * size + 0.04 * upTo(128) + 0.04 * upTo(16) + 0.1 * upTo(8) + 0.05 * upTo(4);
  const keptMillicores = 10 * cpu + 10 * Math.min(cpu, 4) + 60;
  return {
    cpu: (cpu * 1000 - keptMillicores - 250) / 1000,
    memory: Math.floor(memory - keptGib * GIB - (750 + 512) * 2 ** 20),
  };
}
