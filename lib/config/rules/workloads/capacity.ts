import { DEFAULTS } from "../../../model/defaults";
import type { PoolSettings } from "../../../model/environment";
import type { Pods } from "../../../model/pods";
import { quantity } from "../../../quantity";
import type { Path } from "../../finding";
import type { Context } from "../context";
import { GIB, likelyRoom, type Machine, MACHINES, MACHINES_AS_OF, mostRoom, USABLE_MEMORY } from "./machines";
import { checkDiskSize } from "./volumes";

const RESOURCES = ["cpu", "memory"] as const;
type Resource = (typeof RESOURCES)[number];

const FAMILIES = [...new Set(MACHINES.map(({ family }) => family))];
const TABLE = `our table of ${MACHINES_AS_OF}`;

interface Pool extends PoolSettings {
  readonly path: Path;
  readonly pods: readonly Pods[];
  /** The fields that choose its machines, each of which may be unreadable. */
  readonly sizes: Path[];
}

function shown(amount: number, resource: Resource, round = Math.round): string {
  return `${round(+(resource === "cpu" ? amount * 100 : (amount / GIB) * 100).toFixed(6)) / 100}${resource === "cpu" ? "" : "Gi"}`;
}

/** The machines that a pool can launch, or none if the table cannot tell. */
function machinesOf(pool: Pool, { report }: Context): Machine[] {
  const { path, pods, sizes, families = DEFAULTS.pool.families, vcpus = DEFAULTS.pool.vcpus } = pool;
  const ofFamily = MACHINES.filter(({ family }) => families.includes(family));
  const counts = [...new Set(ofFamily.map(({ cpu }) => cpu))].sort((a, b) => a - b);
  const machines = ofFamily.filter(({ cpu }) => vcpus.includes(cpu));
  // Azure adds sizes at a family's top end.
  const mayBeNew = counts.length > 0 && Math.max(...vcpus) > Math.max(...counts);
  // A pool with no machine is Ready all the same, so only its pods make a deployment fail.
  const rule = machines.length === 0 && pods.length > 0 && !mayBeNew ? "conflict" : "capacity-doubt";

  for (const family of families.filter((family) => !FAMILIES.includes(family))) {
    const [message, fix] =
      family.length > 1
        ? [`Karpenter knows a family by its first letter, so ${family} matches no VM`, "write one letter"]
        : [`${TABLE} has no ${family} VM with premium storage`, "use another"];
    const at = [...path, "families", families.indexOf(family)];
    report(counts.length > 0 ? "capacity-doubt" : rule, at, message, `${fix} of ${FAMILIES.join(", ")}`, ...sizes);
  }
  const known = families.filter((family) => FAMILIES.includes(family));
  const absent = vcpus.filter((count) => !counts.includes(count));
  if (counts.length > 0 && absent.length > 0) {
    const message = `${TABLE} has no ${known.join(" or ")} VM with ${absent.join(" or ")} vCPUs`;
    report(rule, [...path, "vcpus"], message, `set vcpus to some of ${counts.join(", ")}`, ...sizes);
  }
  return mayBeNew ? [] : machines;
}

const holds = (machine: Machine, { needs }: Pods, resources: readonly Resource[] = RESOURCES): boolean =>
  resources.every((resource) => needs[resource] <= mostRoom(machine)[resource]);

function checkFit(pods: Pods, machines: readonly Machine[], pool: Pool, { report, cite }: Context): void {
  const common = machines.some(({ rare }) => !rare) ? machines.filter(({ rare }) => !rare) : machines;
  for (const resource of RESOURCES) {
    const room = Math.max(...common.map((machine) => likelyRoom(machine)[resource]));
    if (pods.needs[resource] <= room) continue;
    const isCertain = !machines.some((machine) => holds(machine, pods, [resource]));
    const needs = `${shown(pods.needs[resource], resource)} of ${resource === "cpu" ? "CPU" : resource}`;
    const message =
      `each pod needs ${needs}${pods.sidecar ? ` with ${pods.sidecar}` : ""}, and ` +
      `no node of ${cite([...pool.path, "vcpus"])} ${isCertain ? "has" : "is likely to have"} that to spare`;
    const fix = `ask for less, or add a larger size: its usual nodes have about ${shown(room, resource, Math.floor)} for a whole pod`;
    report(isCertain ? "conflict" : "capacity-doubt", [...pods.path, resource], message, fix, ...pool.sizes);
  }
}

/** Limits count whole nodes. Each entry needs its own spread of them, and all the pods need room together. */
function checkLimit(resource: Resource, machines: readonly Machine[], pool: Pool, { report, cite }: Context): void {
  const limit = pool.limits?.[resource];
  if (!limit) return;
  const smallest = (among: readonly Machine[]): number =>
    Math.min(...among.map(({ cpu, leastMemory }) => (resource === "cpu" ? cpu : leastMemory * USABLE_MEMORY)));
  const placeable = pool.pods.filter((pods) => machines.some((machine) => holds(machine, pods)));
  const demands = [
    { least: smallest(machines), what: `the smallest node of ${cite([...pool.path, "vcpus"])}` },
    ...placeable.map((pods) => {
      const [nodes, why] = pods.apart ? [pods.count, "for a pod each"] : [pods.zones, "to spread over zones"];
      return {
        least: nodes * smallest(machines.filter((machine) => holds(machine, pods))),
        what:
          nodes > 1
            ? `the ${nodes} nodes that ${cite(pods.path)} needs ${why}`
            : `the node that ${cite(pods.path)} needs`,
      };
    }),
    {
      least: placeable.reduce((sum, { count, needs }) => sum + count * needs[resource], 0),
      what: "what the pool's pods request together",
    },
  ];
  const { least, what } = demands.reduce((most, demand) => (demand.least > most.least ? demand : most));
  if (quantity(limit) >= least) return;
  const fix = `raise it to ${shown(least, resource, Math.ceil)} or more`;
  const rule = pool.pods.length > 0 ? "conflict" : "capacity-doubt";
  report(rule, [...pool.path, "limits", resource], `${limit} is less than ${what}`, fix, ...pool.sizes);
}

/** Pods that would stay Pending for ever. */
export function checkCapacity(context: Context): void {
  for (const [name, settings] of Object.entries(context.environment.pools)) {
    const path = ["pools", name];
    const sizes = (["families", "vcpus"] as const).flatMap((key) => [
      [...path, key],
      ...(settings[key] ?? []).map((_, index) => [...path, key, index]),
    ]);
    const pool = { ...settings, path, sizes, pods: context.model.pods.filter(({ pool }) => pool === name) };
    const machines = machinesOf(pool, context);
    if (machines.length === 0) continue;
    for (const pods of pool.pods) checkFit(pods, machines, pool, context);
    for (const resource of RESOURCES) checkLimit(resource, machines, pool, context);
  }
}

export function checkDisks({ settings, report }: Context): void {
  for (const [name, { storage }] of Object.entries(settings.databases)) {
    checkDiskSize(report, ["databases", name, "storage"], storage);
  }
}
