import { setTimeout as sleep } from "node:timers/promises";
import {
  ownedBy,
  quantity,
  type Container,
  type PodSpec,
  type ResourceRequirements,
  type Service,
} from "../../../sandbox/cluster/objects";
import { PolicyAddOn } from "../../../sandbox/cluster/policy/add-on";
import { isMutable, mutate } from "../../../sandbox/cluster/policy/mutators";
import { ENFORCED, judge, type Effects, type Workload } from "../../../sandbox/cluster/policy/rules";
import { container, pod, zoneSpread } from "./objects";

function workload(replicas: number, spec: Partial<PodSpec> = {}): Workload {
  const template = { spec: pod(spec).spec };
  return { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web" }, spec: { replicas, template } };
}

const stems = (lines: string[]) => lines.map((line) => /^\[azurepolicy-(\w+)-[0-9a-f]{20}\] /.exec(line)?.[1]);

describe("Safeguards", () => {
  test.each<[string, Partial<Container>, string[]]>([
    ["a compliant container", {}, []],
    ["a digest", { image: `app@sha256:${"0".repeat(64)}` }, []],
    ["the latest tag", { image: "app:latest" }, ["k8sazurev2containernolatestima"]],
    ["no tag", { image: "registry/app" }, ["k8sazurev2containernolatestima"]],
    ["no memory request", { resources: { requests: { cpu: "1" } } }, ["k8sazurev1containerrequests"]],
    ["a gRPC probe does not count", { livenessProbe: { grpc: {} } }, ["k8sazurev2containerenforceprob"]],
  ])("%s", (_name, changes, expected) => {
    expect(stems(judge(pod({ containers: [container(changes)] }), ENFORCED).deny)).toEqual(expected);
  });

  test("a workload is judged through the Pod that it implies, and only by the rules that are loaded", () => {
    const job = workload(1, { containers: [container({ image: "app", readinessProbe: undefined })] });
    const { deny, warn } = judge(job, { probes: "warn" });
    expect(deny).toEqual([]);
    expect(warn).toEqual([
      expect.stringContaining(
        "[Implied by gatekeeper-expand-workloads] Container <main> in your Pod <web-pod> has no <readinessProbe>",
      ),
    ]);
  });

  test("several replicas need a spread, which the mutator adds", () => {
    const bare = workload(2);
    expect(stems(judge(bare, ENFORCED).deny)).toEqual(["k8sazurev1antiaffinityrules"]);
    expect(judge({ ...bare, spec: mutate(bare, ENFORCED) }, ENFORCED).deny).toEqual([]);
    // Even to one, or the old ReplicaSet would be refused when it is scaled up.
    expect(mutate(workload(1), ENFORCED).template.spec.affinity).toBeDefined();
    const spread = workload(2, { topologySpreadConstraints: [zoneSpread("web")] });
    expect(mutate(spread, ENFORCED).template.spec.affinity).toBeUndefined();
  });

  test("a ReplicaSet is left as its Deployment made it", () => {
    const own = { ...workload(2), kind: "ReplicaSet" };
    const made = { ...own, metadata: { name: "web-1", ownerReferences: ownedBy(workload(2)) } };
    expect([own, made].map(isMutable)).toEqual([true, false]);
  });

  test("two Services may share a selector only on different ports, or if one is headless", () => {
    const service = (name: string, port: number, clusterIP?: string): Service => ({
      apiVersion: "v1",
      kind: "Service",
      metadata: { name },
      spec: { selector: { app: "web" }, ports: [{ port }], clusterIP },
    });
    const denials = (other: Service) => judge(service("a", 80), ENFORCED, [service("a", 80), other]).deny.length;
    expect([service("b", 80), service("b", 81), service("b", 80, "None")].map(denials)).toEqual([1, 0, 0]);
  });

  test.each<[ResourceRequirements, ResourceRequirements]>([
    [{}, { requests: { cpu: "500m", memory: "2Gi" }, limits: { cpu: "500m", memory: "2Gi" } }],
    [{ requests: { cpu: "10m", memory: "32Mi" } }, { requests: { cpu: "100m", memory: "100Mi" } }],
    [{ requests: { cpu: "1", memory: "1Gi" } }, { limits: expect.not.objectContaining({ memory: expect.anything() }) }],
    [{ requests: { cpu: "2" }, limits: { cpu: "1" } }, { requests: { cpu: "1" } }],
  ])("the mutator repairs resources %j", (resources, expected) => {
    const { template } = mutate(workload(1, { containers: [container({ resources })] }), ENFORCED);
    expect(template.spec.containers[0]?.resources).toMatchObject(expected);
  });
});

test.each([
  ["250m", 0.25],
  ["1.5Gi", 1.5 * 2 ** 30],
  ["2k", 2000],
  ["banana", NaN],
])("the quantity %s", (text, value) => expect(quantity(text)).toBe(value));

test("the assignment loads rule by rule unasked, and an exemption waits for a request however soon it follows", async () => {
  const loads: Effects[] = [];
  const stopping = new AbortController();
  const load = async (rules: Effects) => void loads.push(rules);
  const addOn = new PolicyAddOn({ probes: "deny", delaySeconds: 0, signal: stopping.signal, load });
  const count = Object.keys(ENFORCED).length;

  addOn.set({ assigned: true, probesExempt: false, excludedNamespaces: [] });
  addOn.set({ assigned: true, probesExempt: true, excludedNamespaces: [] });
  while (loads.length <= count) await sleep(10);
  expect(loads[0]).toEqual({ latest: "deny" });
  expect(loads.at(-1)).toEqual(ENFORCED);

  await sleep(100);
  expect(loads).toHaveLength(count + 1);
  addOn.scheduleSync();
  while (loads.length <= count + 1) await sleep(10);
  expect(loads.at(-1)).toEqual({ ...ENFORCED, probes: undefined });
  stopping.abort();
});
