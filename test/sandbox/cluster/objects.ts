import type { NodePool } from "../../../sandbox/cluster/nodes/offerings";
import {
  ZONE,
  type Container,
  type Pod,
  type PodSpec,
  type Requirement,
  type Spread,
} from "../../../sandbox/cluster/objects";

export const ON_POOL = {
  nodeSelector: { workload: "work" },
  tolerations: [{ key: "workload", value: "work", effect: "NoSchedule" }],
};

/** Passes every Safeguards rule. */
export function container(changes: Partial<Container> = {}): Container {
  const probe = { tcpSocket: { port: 80 } };
  return {
    name: "main",
    image: "example.com/app:1",
    resources: { requests: { cpu: "100m", memory: "128Mi" } },
    livenessProbe: probe,
    readinessProbe: probe,
    ...changes,
  };
}

export function pod(spec: Partial<PodSpec> = {}): Pod {
  const metadata = { name: "web", namespace: "shop", labels: { app: "web" } };
  return { apiVersion: "v1", kind: "Pod", metadata, spec: { containers: [container()], ...spec } };
}

export function zoneSpread(app: string, minDomains?: number): Spread {
  const labelSelector = { matchLabels: { app } };
  return { topologyKey: ZONE, maxSkew: 1, minDomains, whenUnsatisfiable: "DoNotSchedule", labelSelector };
}

export function nodePool(requirements: Requirement[] = [], limits?: { cpu: number }) {
  const nodeClassRef = { group: "karpenter.azure.com", kind: "AKSNodeClass", name: "work" };
  const sizes = { key: "karpenter.azure.com/sku-cpu", operator: "In", values: ["4", "8"] };
  return {
    apiVersion: "karpenter.sh/v1",
    kind: "NodePool",
    metadata: { name: "work" },
    spec: {
      limits,
      template: {
        metadata: { labels: ON_POOL.nodeSelector },
        spec: { nodeClassRef, taints: ON_POOL.tolerations, requirements: [sizes, ...requirements] },
      },
    },
  } satisfies NodePool;
}

/** What a stand-in reads of a cluster that holds these objects. */
export function worldOf(objects: readonly { kind: string; metadata: { name: string; namespace?: string } }[]) {
  const all = (kind: string, namespace?: string) =>
    objects.filter((each) => each.kind === kind && each.metadata.namespace === namespace);
  const find = (kind: string, name: string, namespace?: string) =>
    all(kind, namespace).find(({ metadata }) => metadata.name === name);
  return { all, find };
}
