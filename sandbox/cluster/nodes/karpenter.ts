import { randomBytes } from "node:crypto";
import { conditionOf, HOSTNAME, isFinished, isReady, observedCondition, quantity, timestamp } from "../objects";
import type { Claim, Node, Pod, Resource, Volume } from "../objects";
import type { Requeue, World } from "../world";
import { allocatable, NODE_CLASS, offeringsOf, POOL, type Capacity, type NodePool } from "./offerings";
import { planLaunches, type Launch } from "./plan";

const FINALIZER = "karpenter.azure.com/termination";
const DISRUPTED = { key: "karpenter.sh/disrupted", effect: "NoSchedule" };
const EVICTION_RETRY_MS = 500;

/** Node auto-provisioning: makes Nodes for what the scheduler cannot place, and drains those whose pool is gone. */
export function runKarpenter(world: World, location: string): void {
  world.control(["NodePool", "AKSNodeClass", "Node"], () => [
    ...world.all("AKSNodeClass").map((nodeClass) => reconcileNodeClass(world, nodeClass)),
    ...world.all<NodePool>("NodePool").map((pool) => reportPool(world, pool)),
  ]);
  world.control(["Pod", "Node", "NodePool", "PersistentVolumeClaim", "PersistentVolume"], () =>
    launches(world, location).map((launch) => register(world, launch)),
  );
  const lostItsPool = ({ metadata: { labels } }: Node): boolean =>
    !!labels?.[POOL] && !world.find("NodePool", labels[POOL]);
  world.control(["Pod", "Node", "NodePool"], (requeue) => {
    const leaving = world.all<Node>("Node").filter((node) => isDraining(node) || lostItsPool(node));
    return leaving.map((node) => drain(world, node, requeue));
  });
}

function nodesWith(world: World, label: string, { metadata }: Resource): Node[] {
  return world.all<Node>("Node").filter((node) => node.metadata.labels?.[label] === metadata.name);
}

async function reconcileNodeClass(world: World, nodeClass: Resource): Promise<void> {
  if (!nodeClass.metadata.deletionTimestamp) {
    await world.patch(nodeClass, { metadata: { finalizers: [FINALIZER] } });
    await world.setStatus(nodeClass, { conditions: [observed(nodeClass, "Ready", true)] });
  } else if (nodesWith(world, NODE_CLASS, nodeClass).length === 0) {
    await world.api.patch(await world.api.pathOf(nodeClass), { metadata: { finalizers: null } });
  }
}

function reportPool(world: World, pool: NodePool): Promise<void> {
  const nodeClass = world.find("AKSNodeClass", pool.spec.template.spec.nodeClassRef.name);
  const ready = isReady(nodeClass);
  const reason = nodeClass ? "NodeClassNotReady" : "NodeClassNotFound";
  const nodes = nodesWith(world, POOL, pool);
  const cpu = nodes.reduce((total, node) => total + quantity(node.status?.capacity?.cpu), 0);
  return world.setStatus(pool, {
    resources: { nodes: String(nodes.length), cpu: String(cpu) },
    conditions: [
      observed(pool, "ValidationSucceeded", true),
      observed(pool, "NodeClassReady", ready, reason, "NodeClass is not ready"),
      observed(pool, "Ready", ready, "UnhealthyDependents", "NodeClassReady=False"),
    ],
  });
}

function observed(object: Resource, type: string, met: boolean, ...whyNot: string[]): object {
  return observedCondition(object, type, met, ...(met ? [] : whyNot));
}

function launches(world: World, location: string): Launch[] {
  const pods = world.all<Pod>("Pod");
  const unbound = pods.filter(({ metadata, spec }) => !spec.nodeName && !metadata.deletionTimestamp);
  const pending = unbound.filter((pod) => conditionOf(pod, "PodScheduled")?.reason === "Unschedulable");
  if (pending.length === 0) return [];
  const ready = world.all<NodePool>("NodePool").filter(isReady);
  return planLaunches({
    pending: pending.filter((pod) => !isDaemon(pod)),
    pods,
    nodes: world.all<Node>("Node"),
    pools: ready.map((pool) => ({ pool, offerings: offeringsOf(pool, location) })),
    volumeAffinities: ({ metadata, spec: { volumes = [] } }) =>
      volumes.flatMap(({ persistentVolumeClaim }) => {
        const claim = world.find<Claim>("PersistentVolumeClaim", persistentVolumeClaim?.claimName, metadata.namespace);
        return world.find<Volume>("PersistentVolume", claim?.spec.volumeName)?.spec.nodeAffinity?.required ?? [];
      }),
  });
}

function register(world: World, launch: Launch): Promise<void> {
  const name = `aks-${launch.labels[POOL]?.slice(0, 50)}-${randomBytes(3).toString("hex")}`;
  const amounts = ({ cpu, memory }: Capacity): object => ({
    cpu: String(cpu),
    memory: String(memory),
    pods: "250",
    "ephemeral-storage": "128G",
  });
  return world.ensure({
    apiVersion: "v1",
    kind: "Node",
    metadata: { name, labels: { ...launch.labels, [HOSTNAME]: name } },
    spec: { taints: launch.taints },
    status: {
      capacity: amounts(launch),
      allocatable: amounts(allocatable(launch)),
      conditions: [{ type: "Ready", status: "True", reason: "KubeletReady", lastTransitionTime: timestamp() }],
    },
  });
}

function isDraining(node: Node): boolean {
  return !!node.spec.taints?.some(({ key }) => key === DISRUPTED.key);
}

function isDaemon(pod: Pod): boolean {
  return !!pod.metadata.ownerReferences?.some(({ kind }) => kind === "DaemonSet");
}

/** Through the eviction API, so a disruption budget holds the node for as long as it allows no disruption. */
async function drain(world: World, node: Node, requeue: Requeue): Promise<void> {
  if (!isDraining(node)) return world.patch(node, { spec: { taints: [...(node.spec.taints ?? []), DISRUPTED] } });
  const onNode = world.all<Pod>("Pod").filter(({ spec }) => spec.nodeName === node.metadata.name);
  const pods = onNode.filter((pod) => !isFinished(pod) && !isDaemon(pod));
  if (pods.length === 0) return world.remove(node);
  requeue(EVICTION_RETRY_MS);
  const evictable = pods.filter(
    ({ metadata }) => !metadata.deletionTimestamp && metadata.annotations?.["karpenter.sh/do-not-disrupt"] !== "true",
  );
  await Promise.all(evictable.map((pod) => evict(world, pod)));
}

function evict(world: World, { metadata: { name, namespace, uid } }: Pod): Promise<unknown> {
  const deleteOptions = { preconditions: { uid } };
  const body = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name }, deleteOptions };
  return world.api.request("POST", `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, { body });
}
