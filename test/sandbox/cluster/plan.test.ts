import { offeringsOf, type NodePool } from "../../../sandbox/cluster/nodes/offerings";
import { planLaunches, type Launch, type PlanInput } from "../../../sandbox/cluster/nodes/plan";
import { HOSTNAME, ZONE, type Node, type Pod, type PodSpec } from "../../../sandbox/cluster/objects";
import { container, nodePool, ON_POOL, pod, zoneSpread } from "./objects";

function plan(pending: Pod[], pool: NodePool = nodePool(), rest: Partial<PlanInput> = {}): Launch[] {
  const pools = [{ pool, offerings: offeringsOf(pool, "eastus2") }];
  return planLaunches({ pending, pods: [], nodes: [], pools, volumeAffinities: () => [], ...rest });
}

const pods = (count: number, spec: Partial<PodSpec> = {}) =>
  Array.from({ length: count }, () => pod({ ...ON_POOL, ...spec }));
const needing = (cpu: string) => ({ containers: [container({ resources: { requests: { cpu } } })] });
const zones = (launches: Launch[]) => launches.map(({ labels }) => labels[ZONE]?.slice(-1)).join("");
const inZones = (...values: string[]) => ({ key: ZONE, operator: "In", values });
const apart = (topologyKey: string) => ({
  podAntiAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey, labelSelector: { matchLabels: { app: "web" } } }],
  },
});

test.each<[string, Pod[], string]>([
  ["pods with no constraint share one node", pods(3), "1"],
  [
    "a soft spread earns no node",
    pods(3, { topologySpreadConstraints: [{ ...zoneSpread("web"), whenUnsatisfiable: "ScheduleAnyway" }] }),
    "1",
  ],
  ["a hard spread takes each zone once", pods(6, { topologySpreadConstraints: [zoneSpread("web")] }), "123"],
  [
    "more domains than there are zones strands the rest",
    pods(6, { ...needing("5"), topologySpreadConstraints: [zoneSpread("web", 4)] }),
    "123",
  ],
  ["anti-affinity by host stays in one zone", pods(3, { affinity: apart(HOSTNAME) }), "111"],
  ["anti-affinity by zone runs out of zones", pods(4, { affinity: apart(ZONE) }), "123"],
  ["no toleration, no node", pods(1, { tolerations: [] }), ""],
  ["a selector that no pool meets", pods(1, { nodeSelector: { workload: "other" } }), ""],
  ["a pod larger than the largest size", pods(1, needing("8")), ""],
])("%s", (_name, pending, expected) => {
  expect(zones(plan(pending))).toBe(expected);
});

test("a node is the smallest that holds its pods, and has the pool's labels and taints", () => {
  expect(plan(pods(3, needing("1")))).toMatchObject([
    { cpu: 4, labels: { workload: "work" }, taints: ON_POOL.tolerations },
  ]);
  expect(plan(pods(5, needing("1")))).toMatchObject([{ cpu: 8 }]);
});

test("a pool stops at its limit", () => {
  expect(plan(pods(9, needing("3")), nodePool([], { cpu: 12 })).map(({ cpu }) => cpu)).toEqual([8, 4]);
});

test("a zone is named by its region, so a bare number matches none", () => {
  expect(zones(plan(pods(1), nodePool([inZones("eastus2-2")])))).toBe("2");
  expect(plan(pods(1), nodePool([inZones("2")]))).toEqual([]);
});

test("a size given by name is read for its cores", () => {
  const named = (name: string) => nodePool([{ key: "karpenter.azure.com/sku-name", operator: "In", values: [name] }]);
  expect(plan(pods(1), named("Standard_E8ads_v6"))).toMatchObject([
    { cpu: 8, labels: { "karpenter.azure.com/sku-memory": "65536" } },
  ]);
  for (const refused of ["E16ads_v6", "E8-4ads_v5", "DC8as_v5", "A8_v2", "Z8s_v5"]) {
    expect(plan(pods(1), named(`Standard_${refused}`))).toEqual([]);
  }
});

test.each([
  ["D", 1],
  ["N", 1],
  ["NC", 0],
  ["A", 0],
  ["H", 0],
  ["Z", 0],
])("the family %s with 4 or 8 cores gives %i nodes", (family, count) => {
  const pool = nodePool([{ key: "karpenter.azure.com/sku-family", operator: "In", values: [family] }]);
  expect(plan(pods(1), pool)).toHaveLength(count);
});

test("a node has no more room than Karpenter counts on", () => {
  const pool = nodePool([{ key: "karpenter.azure.com/sku-name", operator: "In", values: ["Standard_D4s_v5"] }]);
  const asking = (requests) => plan(pods(1, { containers: [container({ resources: { requests } })] }), pool).length;
  // By its sums, such a node has 3860m and 11.47Gi.
  expect([{ cpu: "3500m" }, { memory: "10Gi" }, { cpu: "3861m" }, { memory: "11.5Gi" }].map(asking)).toEqual([
    1, 1, 0, 0,
  ]);
});

test("a pool's label cannot move a machine to a zone that it is not in", () => {
  const labelled = (zone: string) => {
    const pool: NodePool = nodePool();
    pool.spec.template.metadata = { labels: { ...ON_POOL.nodeSelector, [ZONE]: zone } };
    return zones(plan(pods(1), pool));
  };
  expect(["eastus2-2", "2"].map(labelled)).toEqual(["2", ""]);
});

test("a pod follows its volume", () => {
  const volumeAffinities = () => [{ nodeSelectorTerms: [{ matchExpressions: [inZones("eastus2-3")] }] }];
  expect(zones(plan(pods(1), nodePool(), { volumeAffinities }))).toBe("3");
});

test("a node with room is used first, unless it is being drained", () => {
  const node = (taints: Node["spec"]["taints"]): Node => ({
    apiVersion: "v1",
    kind: "Node",
    metadata: { name: "n", labels: ON_POOL.nodeSelector },
    spec: { taints },
    status: { capacity: { cpu: "4", memory: "16Gi" } },
  });
  expect(plan(pods(1), nodePool(), { nodes: [node([])] })).toHaveLength(0);
  expect(
    plan(pods(1), nodePool(), { nodes: [node([{ key: "karpenter.sh/disrupted", effect: "NoSchedule" }])] }),
  ).toHaveLength(1);
});
