import type { KubeObject, KubeTarget } from "../clients/kube/contract";
import type { StateResource } from "../clients/terraform/state";
import { parseJson } from "../records";
import type { Task } from "../runtime/contract";
import { type Carried, carriedBy } from "./carried";
import type { Entry } from "./entry";
import type { Inventory } from "./inventory";
import { isOwnChart } from "./stack-json";

export interface DeployedRelease {
  readonly address: string;
  readonly namespace: string;
  readonly name: string;
  /** Only for a release of drydock's own chart. */
  readonly objects?: readonly KubeObject[];
  /** For an app that Argo holds. `objects` then has its Application alone: the rest is for Argo CD to heal. */
  readonly carried?: Carried;
}

export interface DeployedWait {
  readonly address: string;
  readonly entry: Entry;
  readonly task: Task;
}

/** What a layer's state says that it put on a cluster. */
export interface Deployed {
  readonly target: KubeTarget;
  readonly releases: readonly (DeployedRelease & { readonly entry: Entry })[];
  readonly waits: readonly DeployedWait[];
}

/** What a wait does, from its block or from the state. */
export function taskOf(body?: StateResource["attributes"]): Task | undefined {
  // A terraform_data of the user's own may hold any text.
  const task = parseJson<Task>((body?.triggers_replace as { task?: unknown } | null | undefined)?.task);
  return task?.kind ? task : undefined;
}

function releaseOf({ address, attributes }: StateResource): DeployedRelease {
  const { name, namespace, values } = attributes as { name: string; namespace: string; values?: string[] | null };
  const isForeign = "chart" in attributes && !isOwnChart(attributes.chart);
  const own = isForeign ? undefined : parseJson<{ objects?: KubeObject[] }>(values?.[0]);
  return { address, namespace, name, objects: own?.objects, carried: carriedBy(attributes) };
}

function releasesIn(resources: readonly StateResource[]): DeployedRelease[] {
  return resources.filter(({ type }) => type === "helm_release").map(releaseOf);
}

/** The objects that the state's releases put in the cluster. */
export function objectsIn(resources: readonly StateResource[]): KubeObject[] {
  return releasesIn(resources).flatMap(({ objects = [] }) => objects);
}

/** The cluster that a layer was deployed to. The wait for access records it, and is the first to run on a new one. */
export function targetIn(resources: readonly StateResource[]): KubeTarget | undefined {
  return resources.find(({ attributes }) => taskOf(attributes)?.kind === "access")?.attributes.input as
    KubeTarget | undefined;
}

/** Nothing, for a layer that does not reach into a cluster. */
export function deployedBy(
  resources: readonly StateResource[],
  inventory: Inventory,
  target = targetIn(resources),
): Deployed | undefined {
  const waits = resources.flatMap(({ address, type, attributes }) => {
    const task = taskOf(attributes);
    if (type !== "terraform_data" || !task) return [];
    return { address, entry: inventory.entry(address), task };
  });
  const releases = releasesIn(resources).map((release) => ({ ...release, entry: inventory.entry(release.address) }));
  return target && { target, waits, releases };
}
