import type { Construct } from "constructs";
import { VERSIONS } from "../../lib/model/versions";
import { Chart } from "../kubernetes/chart";
import type { InClusterProps } from "../kubernetes/wait";
import { isRecord } from "../terraform/text";

type Values = Readonly<Record<string, unknown>>;

export interface OperatorProps extends InClusterProps {
  /** For a private mirror, another version, or more values. @default the version table's chart */
  readonly chart?: { readonly repository?: string; readonly version?: string; readonly values?: Values };
}

/** As Helm merges values: maps key by key, and anything else replaced. */
function merge(base: Values, override: Values): Values {
  const merged = Object.entries(override).map(([key, value]) => {
    const under = base[key];
    return [key, isRecord(under) && isRecord(value) ? merge(under, value) : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}

/** An upstream chart from the version table, with the user's values on top of ours. */
export function operatorChart(
  scope: Construct,
  name: keyof typeof VERSIONS.charts,
  namespace: string,
  { cluster, dependsOn, chart = {} }: OperatorProps,
  values: Values,
): Chart {
  const pinned = VERSIONS.charts[name];
  return new Chart(scope, "Default", {
    cluster,
    dependsOn,
    name,
    namespace,
    chart: name,
    repository: chart.repository ?? pinned.repository,
    version: chart.version ?? pinned.version,
    values: merge(values, chart.values ?? {}),
  });
}
