import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import { DEFAULTS } from "../../lib/model/defaults";
import type { ChartOverride } from "../../lib/model/environment";
import { type OperatorChart, OPERATORS } from "../../lib/model/operators";
import { isRecord } from "../../lib/records";
import { Chart } from "../kubernetes/chart";
import { Tenancy } from "../kubernetes/tenancy";
import type { InClusterProps } from "../kubernetes/wait";
import { Component } from "../terraform/component";

type Values = Readonly<Record<string, unknown>>;

export interface OperatorProps extends InClusterProps {
  /** For a private mirror, another version, or more values. @default the version table's chart */
  readonly chart?: ChartOverride;
}

/** As Helm merges values: maps key by key, and anything else replaced. */
function merge(base: Values, override: Values): Values {
  const merged = Object.entries(override).map(([key, value]) => {
    const under = base[key];
    return [key, isRecord(under) && isRecord(value) ? merge(under, value) : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}

/**
 * Installs an operator's chart with its descriptor's values, then these, then the user's. Returns the wait for its health.
 * @param release For a second instance.
 */
export function installOperator(
  scope: Construct,
  name: OperatorChart,
  { cluster, dependsOn, chart: source = {} }: OperatorProps,
  values: Values = {},
  release: string = name,
): ITerraformDependable {
  const { namespace, samples, definition, ...pinned } = OPERATORS[name];
  const { repository = pinned.repository, version = pinned.version, values: given = {} } = source;
  const all = [pinned.values(version), values, given].reduce(merge);
  const chart = new Chart(scope, "Default", {
    cluster,
    dependsOn,
    name: release,
    namespace,
    chart: name,
    repository,
    version,
    values: all,
  });
  if (definition) {
    const kind = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };
    Tenancy.of(scope)?.writes([{ ...kind, metadata: { name: definition } }]);
  }
  // Helm never marks or removes ExternalDNS's CRD, and only the source `crd` reads it.
  if (name === "external-dns" && Tenancy.of(scope) && !given.sources) chart.resource.skipCrds = true;
  if (!samples) return chart.waitUntil();
  const objects = samples.map(({ isNamespaced, ...object }) => ({
    ...object,
    metadata: { name: "drydock-dry-run", ...(isNamespaced && { namespace }) },
  }));
  const admitted = { kind: "admission", objects, timeoutSeconds: DEFAULTS.timeoutSeconds } as const;
  return chart.waitUntil({ kind: "all", tasks: [chart.workloadsHealthy(), admitted] });
}

/** An operator that needs no more than its descriptor says. Its namespace must exist, outside the mesh. */
export class Operator extends Component {
  readonly healthy: ITerraformDependable;

  constructor(scope: Construct, id: string, name: OperatorChart, props: OperatorProps) {
    super(scope, id);
    this.healthy = installOperator(this, name, props);
  }
}
