import { unique } from "../../../lib/records";
import { HOSTNAME, isFinished, quantity, selects, ZONE } from "../objects";
import type { AffinityTerm, Container, Labels, Node, NodeSelector, Pod, Taint } from "../objects";
import { allocatable, POOL, type Capacity, type NodePool, type Offering } from "./offerings";

export interface PlanInput {
  /** Those that the scheduler could not place. */
  readonly pending: readonly Pod[];
  readonly pods: readonly Pod[];
  readonly nodes: readonly Node[];
  readonly pools: readonly { readonly pool: NodePool; readonly offerings: readonly Offering[] }[];
  /** Where the volumes that a pod already has can be attached. */
  volumeAffinities(pod: Pod): NodeSelector[];
}

export interface Launch extends Offering {
  readonly taints: readonly Taint[];
}

/** A node, or one about to be launched, whose size stays open while pods are added. */
interface Bin {
  options: readonly Offering[];
  readonly taints: readonly Taint[];
  readonly pods: Pod[];
}

const RESOURCES = ["cpu", "memory"] as const;
const MAX_PODS = 250;

/**
 * The fewest nodes on which the pending pods would fit. Only hard constraints count, so a deployment never spreads
 * by luck, and a pod that no pool can serve gets no node.
 */
export function planLaunches(input: PlanInput): Launch[] {
  const bins = input.nodes.map(({ metadata: { name, labels = {} }, spec, status }): Bin => ({
    options: [{ labels, cpu: quantity(status?.capacity?.cpu), memory: quantity(status?.capacity?.memory) }],
    taints: spec.taints ?? [],
    pods: input.pods.filter((pod) => pod.spec.nodeName === name && !isFinished(pod)),
  }));
  const pools = input.pools.toSorted((a, b) => (b.pool.spec.weight ?? 0) - (a.pool.spec.weight ?? 0));

  for (const pod of input.pending) {
    const fresh = pools.map(({ pool, offerings }): Bin => ({
      options: offerings,
      taints: pool.spec.template.spec.taints ?? [],
      pods: [],
    }));
    const affinities = [pod.spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution];
    const wanted = (labels: Labels): boolean =>
      selects({ matchLabels: pod.spec.nodeSelector }, labels) && matchesAll(affinities, labels);
    const volumes = input.volumeAffinities(pod);
    const spreadAllows = topology(pod, bins, [...bins, ...fresh.filter((bin) => tolerates(pod, bin.taints))], wanted);

    for (const [index, bin] of [...bins, ...fresh].entries()) {
      if (!tolerates(pod, bin.taints)) continue;
      const limits = index < input.nodes.length ? undefined : headroom(bin, bins, pools);
      const needed = requests([...bin.pods, pod]);
      const fits = (option: Offering): boolean =>
        RESOURCES.every(
          (name) => needed[name] <= allocatable(option)[name] && option[name] <= (limits?.[name] ?? Infinity),
        );
      const options = bin.options.filter(
        (option) =>
          fits(option) && wanted(option.labels) && matchesAll(volumes, option.labels) && spreadAllows(bin, option),
      );
      if (options.length === 0 || bin.pods.length >= MAX_PODS) continue;
      bin.options = options.filter(({ labels }) => labels[ZONE] === options[0]?.labels[ZONE]);
      bin.pods.push(pod);
      if (!bins.includes(bin)) bins.push(bin);
      break;
    }
  }
  return bins
    .slice(input.nodes.length)
    .flatMap(({ options: [cheapest], taints }) => (cheapest ? { ...cheapest, taints } : []));
}

function matchesAll(selectors: readonly (NodeSelector | undefined)[], labels: Labels): boolean {
  return selectors.every((selector) => selector?.nodeSelectorTerms.some((term) => selects(term, labels)) ?? true);
}

function tolerates({ spec: { tolerations = [] } }: Pod, taints: readonly Taint[]): boolean {
  const tolerated = (taint: Taint): boolean =>
    tolerations.some(
      ({ key, operator, value, effect }) =>
        (!key || key === taint.key) &&
        (!effect || effect === taint.effect) &&
        (operator === "Exists" || (value ?? "") === (taint.value ?? "")),
    );
  return taints.every((taint) => taint.effect === "PreferNoSchedule" || tolerated(taint));
}

function requestOf({ spec: { containers, initContainers = [] } }: Pod, name: string): number {
  const amount = ({ resources }: Container): number => quantity(resources?.requests?.[name]);
  const sidecars = initContainers.filter(({ restartPolicy }) => restartPolicy === "Always");
  return Math.max(sum([...containers, ...sidecars].map(amount)), ...initContainers.map(amount));
}

function requests(pods: readonly Pod[]): Capacity {
  const total = (name: string): number => sum(pods.map((pod) => requestOf(pod, name)));
  return { cpu: total("cpu"), memory: total("memory") };
}

/** What a pool's limits leave for one of its nodes. */
function headroom(bin: Bin, bins: readonly Bin[], pools: PlanInput["pools"]): Capacity {
  const name = bin.options[0]?.labels[POOL];
  const limits = pools.find(({ pool }) => pool.metadata.name === name)?.pool.spec.limits ?? {};
  const others = bins.filter((other) => other !== bin && other.options[0]?.labels[POOL] === name);
  const left = (resource: "cpu" | "memory"): number =>
    limits[resource] === undefined
      ? Infinity
      : quantity(limits[resource]) - sum(others.map(({ options }) => options[0]?.[resource] ?? 0));
  return { cpu: left("cpu"), memory: left("memory") };
}

/** Required anti-affinity and spread. Unlike the scheduler, Karpenter also counts the domains that it could launch in. */
function topology(
  pod: Pod,
  bins: readonly Bin[],
  reachable: readonly Bin[],
  wanted: (labels: Labels) => boolean,
): (bin: Bin, option: Offering) => boolean {
  const domainOf = (key: string, bin: Bin, option = bin.options[0]): unknown =>
    key === HOSTNAME ? bin : option?.labels[key];
  const podCounts = (term: AffinityTerm, among: readonly Bin[]): Map<unknown, number> => {
    const { topologyKey, labelSelector, matchLabelKeys = [] } = term;
    const { namespace, labels } = pod.metadata;
    const counted = ({ metadata: other }: Pod): boolean =>
      other.namespace === namespace &&
      !!labelSelector &&
      selects(labelSelector, other.labels) &&
      matchLabelKeys.every((key) => other.labels?.[key] === labels?.[key]);
    const counts = new Map<unknown, number>();
    for (const bin of among) {
      const domain = domainOf(topologyKey, bin);
      counts.set(domain, (counts.get(domain) ?? 0) + bin.pods.filter(counted).length);
    }
    return counts;
  };

  const apart = pod.spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  const spreads =
    pod.spec.topologySpreadConstraints?.filter((spread) => spread.whenUnsatisfiable === "DoNotSchedule") ?? [];
  const usable = (bin: Bin): Offering[] => bin.options.filter(({ labels }) => wanted(labels));
  const bounds = [
    ...apart.map((term) => ({ key: term.topologyKey, counts: podCounts(term, bins), most: 0 })),
    ...spreads.map((spread) => {
      const key = spread.topologyKey;
      const eligible = bins.filter((bin) => usable(bin).length > 0);
      const counts = podCounts(spread, eligible);
      const domains = unique(reachable.flatMap((bin) => usable(bin).map((option) => domainOf(key, bin, option))));
      const sizes = domains.map((domain) => counts.get(domain) ?? 0);
      const emptiest = domains.length < (spread.minDomains ?? 1) ? 0 : Math.min(...sizes);
      return { key, counts, most: emptiest + spread.maxSkew - 1 };
    }),
  ];
  return (bin, option) =>
    bounds.every(({ key, counts, most }) => {
      const domain = domainOf(key, bin, option);
      return domain !== undefined && (counts.get(domain) ?? 0) <= most;
    });
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
