import { isReservedNodeLabel, RESERVED_POOLS } from "../../../model/reserved";
import { suggest } from "../../nearest";
import type { Context } from "../context";

/** A NodePool takes 100, and one of them is ours. */
const MOST_LABELS = 99;

export function checkPools({ settings, report }: Context): void {
  for (const [name, { labels = {} }] of Object.entries(settings.pools)) {
    const path = ["pools", name];
    if (RESERVED_POOLS.includes(name)) report("reserved", path, `AKS has its own pool called ${name}`, "rename it");
    if (Object.keys(labels).length > MOST_LABELS) {
      report("limit", [...path, "labels"], "has more labels than a NodePool takes", `keep at most ${MOST_LABELS}`);
    }
    for (const key of Object.keys(labels)) {
      const label = [...path, "labels", key];
      if (key === "workload") report("reserved", label, `the pool's nodes already get workload=${name}`, "remove it");
      else if (isReservedNodeLabel(key)) {
        report("reserved", label, "AKS reserves this label", `remove it; select these nodes with workload=${name}`);
      }
    }
  }
}

/** Karpenter takes a label that every node has anyway for a demand on the machine. */
export function checkNodeLabels({ environment, model, report, cite }: Context): void {
  const { location } = environment;
  const zone = "topology.kubernetes.io/zone";
  const possible = {
    "kubernetes.io/arch": ["amd64"],
    "kubernetes.io/os": ["linux"],
    "topology.kubernetes.io/region": [location],
    [zone]: [...[1, 2, 3, 4].map((number) => `${location}-${number}`), "0"],
  };

  for (const [name, { labels = {} }] of Object.entries(environment.pools)) {
    const pods = model.pods.filter(({ pool }) => pool === name);
    const spread = pods.find(({ zones }) => zones > 1);
    for (const [key, values] of Object.entries(possible)) {
      const [path, value] = [["pools", name, "labels", key], labels[key]];
      if (value === undefined) continue;
      if (!values.includes(value)) {
        const message = `no machine of the pool has the value ${value}, so it would launch none`;
        const rule = pods.length > 0 ? "conflict" : "capacity-doubt";
        report(rule, path, message, `remove it, or write ${values[0]}`, ["location"]);
      } else if (key === zone && spread) {
        const message = `this keeps the pool in one zone, and ${cite(spread.path)} spreads over ${spread.zones}`;
        report("conflict", path, message, "remove it, or move that to another pool");
      }
    }
  }
}

export function checkPlacement({ environment, model, report }: Context): void {
  const names = Object.keys(environment.pools);
  for (const { path, settings } of model.workloads) {
    const { pool } = settings;
    if (pool === undefined) continue;
    const at = [...path, "pool"];
    if (!pool) {
      const message = "is required where there are several pools and none is platform";
      report("missing-key", at, message, `name one of ${names.join(", ")}`);
    } else if (!names.includes(pool)) {
      const fix = suggest(pool, names, "declare it under pools");
      report("unknown-name", at, `there is no pool called ${pool}`, fix, ["pools"]);
    }
  }
}
