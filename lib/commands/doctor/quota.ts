import type { VmSize } from "../../clients/azure/region";
import { systemPoolOf } from "../../model/automatic";
import { DEFAULTS } from "../../model/defaults";
import type { Environment } from "../../model/environment";
import type { Layer } from "../../model/layers";
import { fewestNodes, modelOf } from "../../model/model";
import { fail, ok, type Result, warn } from "./check";

/** AKS makes a node of about this size for its add-ons and our operators. */
const ADD_ON_VCPUS = 4;

interface Shortage {
  readonly found: string;
  /** The layer that is certain to fail for it, if one is. */
  readonly stops?: Layer;
}

interface Pool {
  readonly name: string;
  readonly nodes: number;
  readonly vcpus: number;
  readonly spot: boolean;
  /** The sizes that Karpenter could pick for it. */
  readonly sizes: readonly VmSize[];
}

function poolsInUse(environment: Environment, offered: readonly VmSize[]): Pool[] {
  const model = modelOf(environment);
  return Object.entries(environment.pools).flatMap(([name, pool]) => {
    const { families, vcpus, spot = false } = { ...DEFAULTS.pool, ...pool };
    const nodes = fewestNodes(model, name);
    const sizes = offered
      .filter((size) => families.some((family) => size.name.startsWith(`Standard_${family}`)))
      .filter((size) => size.premiumStorage && !size.arm)
      // A constrained size, such as E8-4s, has fewer vCPUs than its quota counts.
      .filter(
        (size) => vcpus.includes(Number(/-(\d+)/.exec(size.name)?.[1] ?? size.vcpus)) || vcpus.includes(size.vcpus),
      );
    return nodes > 0 ? { name, nodes, vcpus: nodes * Math.min(...vcpus), spot, sizes } : [];
  });
}

/** Karpenter takes any family that has room, so what counts is how many nodes they hold between them. */
function familyShortage({ name, nodes, spot, sizes }: Pool, left: (quota: string) => number): Shortage[] {
  if (sizes.length === 0) return [{ found: `no size that the region offers fits the pool ${name}` }];
  const room = [...new Set(sizes.map(({ family }) => family))].reduce((sum, family) => {
    const smallest = Math.min(...sizes.filter((size) => size.family === family).map(({ vcpus }) => vcpus));
    return sum + Math.floor(Math.max(left(family), 0) / smallest);
  }, 0);
  if (spot || room >= nodes) return [];
  return [
    { found: `the VM families of the pool ${name} have room for ${room} of its ${nodes} nodes`, stops: "software" },
  ];
}

/**
 * Holds the fewest vCPUs that the file can run on against what is free.
 * @param inUse The cluster runs already, so its nodes are no longer among what is free.
 */
export function judgeQuota(
  environment: Environment,
  layers: readonly Layer[],
  free: ReadonlyMap<string, number>,
  sizes: readonly VmSize[],
  inUse: boolean,
): Result | undefined {
  const { location, cluster } = environment;
  const regional = free.get("cores");
  if (regional === undefined) return undefined;
  const fix = `ask for more quota (\`az vm list-usage --location ${location}\` shows it), or choose another region`;
  const state = `${regional} vCPUs are free in ${location}`;
  if (inUse) return regional >= ADD_ON_VCPUS ? ok(state) : warn(`${state}, too few to replace a node`, fix);

  const systemSize = systemPoolOf(cluster.systemPool)?.vmSize.toLowerCase();
  const { family = "", vcpus: system = 0 } = sizes.find(({ name }) => name.toLowerCase() === systemSize) ?? {};
  const pools = poolsInUse(environment, sizes);
  const sum = (spot: boolean): number => pools.reduce((all, pool) => all + (pool.spot === spot ? pool.vcpus : 0), 0);
  const needed = system + sum(false) + ADD_ON_VCPUS;
  const summary = `${state}, and this file needs about ${needed}`;
  // A quota that Azure does not list is no limit that we know of.
  const left = (quota: string): number => (free.get(quota) ?? Infinity) - (quota === family ? system : 0);

  const shortages = pools.flatMap((pool) => familyShortage(pool, left));
  if (left(family) < 0) {
    const found = `the system pool needs ${system} vCPUs of ${family}, which has ${free.get(family)} free`;
    shortages.unshift({ found, stops: "infra" });
  }
  if (regional < needed) {
    const stops = regional < system ? "infra" : regional < system + sum(false) ? "software" : undefined;
    shortages.unshift({ found: summary, stops });
  }
  if (left("lowprioritycores") < sum(true)) {
    const found = `${left("lowprioritycores")} spot vCPUs are free, and the spot pools need ${sum(true)}`;
    shortages.push({ found, stops: "software" });
  }
  if (shortages.length === 0) return ok(summary);
  const certain = shortages.some(({ stops }) => stops && layers.includes(stops));
  return (certain ? fail : warn)(shortages.map(({ found }) => found).join("\n"), fix);
}
