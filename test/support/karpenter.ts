import { judge } from "../../lib/commands/check/judge";
import { parseManifests } from "../../lib/commands/check/manifests";

const claim = {
  nodeClassRef: { group: "karpenter.azure.com", kind: "AKSNodeClass", name: "work" },
  requirements: [{ key: "tier", operator: "In", values: ["a", "b"] }],
  taints: [{ key: "workload", effect: "NoSchedule" }],
  startupTaints: [{ key: "starting", effect: "NoExecute" }],
};
const overrides = ["VnetDNS", "ClusterCoreDNS", "VnetDNS"].map((forwardDestination, index) => ({
  zone: [".", "cluster.local", "example.com"][index],
  forwardDestination,
  ...{ cacheDuration: "1h", forwardPolicy: "Random", maxConcurrent: 1, protocol: "PreferUDP" },
  ...{ queryLogging: "Log", serveStale: "Verify", serveStaleDuration: "1h" },
}));
const SOUND = {
  NodePool: ["karpenter.sh/v1", { template: { spec: claim }, disruption: { consolidateAfter: "0s", budgets: [{}] } }],
  NodeClaim: ["karpenter.sh/v1", claim],
  AKSNodeClass: [
    "karpenter.azure.com/v1beta1",
    { localDNS: { mode: "Required", kubeDNSOverrides: overrides, vnetDNSOverrides: overrides } },
  ],
};

/** A sound object of a kind, with the value at a dotted path replaced. */
export function changed(kind, path, value) {
  const [apiVersion, spec] = SOUND[kind];
  const object = JSON.parse(JSON.stringify({ apiVersion, kind, metadata: { name: "work" }, spec }));
  const keys = path.split(".");
  keys.slice(0, -1).reduce((parent, key) => (parent[key] ??= {}), object)[keys.at(-1)] = value;
  return object;
}

export function checkRefuses(object) {
  const { subjects } = parseManifests(Buffer.from(JSON.stringify(object)), "m.json", "default");
  return [...judge(subjects, []).values()].flat().some(({ rule }) => rule === "node-pool");
}
