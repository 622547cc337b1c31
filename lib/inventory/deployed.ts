import type { KubeObject, KubeTarget } from "../clients/kube/contract";
import type { StateResource } from "../clients/terraform/state";
import { isOwnChart } from "../own-chart";
import type { Task } from "../runtime/contract";

export interface DeployedRelease {
  readonly address: string;
  readonly namespace: string;
  readonly name: string;
  /** Only for a release of drydock's own chart. */
  readonly objects?: readonly KubeObject[];
}

export interface DeployedWait {
  readonly address: string;
  readonly task: Task;
}

/** What a layer's state says that it put on a cluster. */
export interface Deployed {
  readonly target: KubeTarget;
  readonly releases: readonly DeployedRelease[];
  readonly waits: readonly DeployedWait[];
}

function decode<Value>(value: unknown): Value | undefined {
  try {
    return (typeof value === "string" ? JSON.parse(value) : (value ?? undefined)) as Value | undefined;
  } catch {
    // A terraform_data of the user's own may hold any text.
    return undefined;
  }
}

function releaseOf({ address, attributes }: StateResource): DeployedRelease {
  const { name, namespace, values } = attributes as { name: string; namespace: string; values?: string[] | null };
  const isForeign = "chart" in attributes && !isOwnChart(attributes.chart);
  const own = isForeign ? undefined : decode<{ objects?: KubeObject[] }>(values?.[0]);
  return { address, namespace, name, objects: own?.objects };
}

/** Nothing, for a layer that does not reach into a cluster. */
export function deployedBy(resources: readonly StateResource[]): Deployed | undefined {
  const waits = resources.flatMap(({ address, type, attributes }) => {
    const task = decode<Task>((attributes.triggers_replace as { task?: unknown } | null)?.task);
    return type === "terraform_data" && task?.kind
      ? [{ address, task, target: decode<KubeTarget>(attributes.input) }]
      : [];
  });
  // The wait for access is the first to be run again on a new cluster, so its target is the freshest.
  const target = (waits.find(({ task }) => task.kind === "access") ?? waits[0])?.target;
  return target && { target, waits, releases: resources.filter(({ type }) => type === "helm_release").map(releaseOf) };
}
