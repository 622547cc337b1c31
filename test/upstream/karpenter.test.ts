import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { NapPool } from "../../constructs/kubernetes/nap-pool";
import { ensureTools } from "../../lib/clients/toolchain/install";
import { until } from "../../sandbox/cluster/api";
import { ControlPlane } from "../../sandbox/cluster/control-plane";
import { changed, checkRefuses } from "../support/karpenter";
import { scratch } from "../support/project";
import { synthOwn } from "../support/synth";
import { describeWith, expectRecorded, upstream } from "./programs";

const CRDS = {
  NodePool: "karpenter.sh_nodepools.yaml",
  AKSNodeClass: "karpenter.azure.com_aksnodeclasses.yaml",
  NodeClaim: "karpenter.sh_nodeclaims.yaml",
};
const FOLDER = "karpenter-provider-azure/pkg/apis/crds";
const definitionOf = (kind) => parse(readFileSync(upstream(`${FOLDER}/${CRDS[kind]}`), "utf8"));

const at = (path, ...values) => values.map((value) => [path, value]);
const needs = (operator, values, more = {}) => ({ key: "tier", operator, values, ...more });
// prettier-ignore
const claimQuestions = (spec) => [
  ...at(`${spec}.requirements`, null, []),
  ...at(`${spec}.requirements.0`, needs("In", []), needs("In", null), needs("In", [4]), needs("in", ["a"]), needs("In", ["a"], { minValues: 2 }), needs("Exists", null, { minValues: 2 })),
  ...at(`${spec}.requirements.0`, needs("Gt", ["4"]), needs("Lte", ["4", "8"]), needs("Lt", ["-1"]), needs("Gte", ["4Gi"]), needs("NotIn", ["a b"])),
  ...at(`${spec}.requirements.0.key`, "agentpool", "kubernetes.io/hostname", "karpenter.sh/nodepool", "karpenter.azure.com/sku-gpu-count", "karpenter.azure.com/sku-size", "a b"),
  ...at(`${spec}.nodeClassRef`, { name: "work" }),
  ...at(`${spec}.nodeClassRef.group`, "karpenter.azure.com/v1beta1"),
  ...at(`${spec}.taints.0`, { key: "a" }, { key: "a", value: "", effect: "NoSchedule" }, { key: "a", value: true, effect: "NoSchedule" }),
  ...at(`${spec}.expireAfter`, "Never", "30d"),
  ...at(`${spec}.terminationGracePeriod`, "Never", "1h30m"),
];
const label = (key, value = "a") => ({ [key]: value });
// prettier-ignore
const QUESTIONS = {
  NodePool: [
    ...claimQuestions("spec.template.spec"),
    ...at("apiVersion", "karpenter.sh/v1beta1"),
    ...at("metadata.name", "Work", "a..b", "a--b.c", null),
    ...at("spec", null),
    ...at("spec.unknown", 1),
    ...at("spec.template.metadata.labels", ...["accelerator", "karpenter.sh/a", "karpenter.sh/capacity-type", "mykarpenter.sh/a", "kubernetes.azure.com/mode", "kubernetes.azure.com/role", "x.kubernetes.azure.com/mode", "kubernetes.io/a"].map((key) => label(key)), label("a", "b c"), label("a", 1), label("a", null)),
    ...at("spec.disruption", {}, { consolidateAfter: "Never", consolidationPolicy: "WhenUnderutilized" }),
    ...at("spec.disruption.budgets.0", { nodes: 1 }, { nodes: "101%" }, { schedule: "@daily" }, { duration: "1h" }, { reasons: ["Empty", "Empty"] }, { reasons: ["Expired"] }, null),
    ...at("spec.disruption.budgets.0", ...[["0 9 * * 1", "8h"], ["0 9 * *", "8h"], ["@daily", "30s"], ["@never", "1h"]].map(([schedule, duration]) => ({ schedule, duration }))),
    ...at("spec.limits", { cpu: 100 }, { cpu: 0.5 }, { cpu: "0.5" }, { memory: "400GB" }),
    ...at("spec.weight", 0, 100),
    ...[{}, { weight: 1 }, { limits: { nodes: 3 } }, { limits: { cpu: 3 } }].map((more) => ["spec", { replicas: 2, ...more, template: { spec: { nodeClassRef: { group: "a", kind: "b", name: "c" }, requirements: [] } } }]),
  ],
  NodeClaim: [...claimQuestions("spec"), ...at("spec.resources.requests", { cpu: "1" }, { cpu: "one" })],
  AKSNodeClass: [
    ...at("apiVersion", "karpenter.azure.com/v1alpha2", "karpenter.azure.com/v1"),
    ...at("spec", null, { fipsMode: "FIPS" }, { fipsMode: "FIPS", imageFamily: "Ubuntu2404" }, { imageFamily: "Windows2022" }, { osDiskSizeGB: 29 }, { osDiskSizeGB: "128" }, { maxPods: 251 }),
    ...at("spec", { linuxOSConfig: { swapFileSize: "1Gi" } }, { linuxOSConfig: { swapFileSize: "1Gi" }, kubelet: { failSwapOn: false } }),
    ...at("spec.tags", { "a?": "b" }, { "a\\": "b" }, { "a/b": "<c>" }, { a: 1 }),
    ...at("spec.vnetSubnetID", "nodes", "/subscriptions/s/resourcegroups/g/providers/Microsoft.Network/virtualNetworks/v/subnets/n"),
    ...at("spec.kubelet", { containerLogMaxSize: "1.5Gi" }, ...[79, 80].map((low) => ({ imageGCLowThresholdPercent: low, imageGCHighThresholdPercent: 80 }))),
    ...at("spec.linuxOSConfig.sysctls", { vmMaxMapCount: 262145 }, ...["R", "W"].map((way) => ({ [`netCore${way}memDefault`]: 300001, [`netCore${way}memMax`]: 300000 })), ...[1, 2].map((n) => ({ [`netIPv4NeighDefaultGcThresh${n}`]: 2001, [`netIPv4NeighDefaultGcThresh${n + 1}`]: 2000 }))),
    ...at("spec.linuxOSConfig.sysctls.netIPv4IPLocalPortRange", "1024 65535", "1023 65535", "61000 65535", "1024 32767", "1024 65536", "50000 40000", "1024-65535"),
    ...at("spec.localDNS", { mode: "Required" }),
    ...at("spec.localDNS.kubeDNSOverrides", []),
    ...at("spec.localDNS.kubeDNSOverrides.2.zone", ".", "a.cluster.local", "a_b.example.com.", "a..b"),
    ...at("spec.localDNS.kubeDNSOverrides.0.protocol", "ForceTCP"),
    ...["kubeDNSOverrides.0", "vnetDNSOverrides.0", "vnetDNSOverrides.2"].map((entry) => [`spec.localDNS.${entry}.forwardDestination`, "ClusterCoreDNS"]),
  ],
};

/** For every field of a CRD: nothing, a value of each type, each choice and allowed key, and both sides of each bound. */
function spread(schema, path) {
  const { properties = {}, items, minimum, maximum, maxLength, maxItems, maxProperties } = schema;
  const around = (bound, make) => (bound === undefined ? [] : [bound - 1, bound, bound + 1].map(make));
  const rules = (schema["x-kubernetes-validations"] ?? []).map(({ rule }) => rule).join();
  const keys = rules.match(/(?<=")[\w.]+\/[-\w]+(?=")/g) ?? [];
  const values = [
    ...[null, "", "text", 1, 1.5, true, {}, [], ...(schema.enum ?? [])],
    ...[minimum, maximum].flatMap((bound) => around(bound, Number)),
    ...around(maxLength, (length) => "a".repeat(length)),
    ...around(items?.type === "object" ? maxItems : undefined, (length) => Array(length).fill(needs("Exists", []))),
    ...around(maxProperties, (length) => Object.fromEntries(Array.from({ length }, (_, n) => [`k${n}`, "a"]))),
    ...keys.map((key) => (schema.type === "object" ? label(key) : key)),
  ];
  return [
    ...at(path, ...values),
    ...Object.entries(properties).flatMap(([key, field]) => spread(field, `${path}.${key}`)),
    ...(items?.type === "object" ? spread(items, `${path}.0`) : []),
  ];
}

describeWith([FOLDER], "Karpenter's CRDs", () => {
  let plane;
  beforeAll(async () => {
    const kinds = Object.keys(CRDS);
    const { bin } = await ensureTools();
    plane = await ControlPlane.start({ directory: scratch(), bin, controllers: [], scheduler: false });
    for (const kind of kinds) await plane.api.apply(definitionOf(kind));
    for (const kind of kinds) await until(kind, async () => !(await refuses(changed(kind, "metadata.name", "work"))));
  });
  afterAll(() => plane?.stop());

  async function refuses(object, query = "") {
    const plural = /_(\w+)/.exec(CRDS[object.kind])[1];
    const path = `/apis/${object.apiVersion}/${plural}?dryRun=All${query}`;
    const { status } = await plane.api.request("POST", path, { body: object });
    expect([201, 400, 404, 422]).toContain(status);
    return status !== 201;
  }

  async function ask(kind, questions) {
    const answers = [];
    for (const [path, value] of questions) answers.push([path, value, await refuses(changed(kind, path, value))]);
    return answers;
  }

  for (const kind of Object.keys(CRDS)) {
    test(`a ${kind} is answered as recorded`, async () => {
      expectRecorded(`karpenter/${kind}`, await ask(kind, QUESTIONS[kind]));
    });

    test(`check refuses a ${kind} exactly when its CRD does, for every field`, async () => {
      const { schema } = definitionOf(kind).spec.versions.at(-1);
      const answers = await ask(kind, spread(schema.openAPIV3Schema.properties.spec, "spec"));
      expect(new Set(answers.map(([, , refused]) => refused))).toEqual(new Set([true, false]));
      expect(answers.filter(([path, value, refused]) => checkRefuses(changed(kind, path, value)) !== refused)).toEqual(
        [],
      );
    });
  }

  test("a strict dry run admits our pools, whatever their window", async () => {
    const windows = [
      undefined,
      { day: "Sunday", start: "00:00", hours: 4, utcOffset: "+14:00" },
      { day: "Saturday", start: "23:59", hours: 24, utcOffset: "-09:30" },
    ];
    const { objects } = synthOwn((stack) => {
      new HelmProvider(stack, "helm");
      const common = { cluster: { kubeconfig: "kubeconfig" }, limits: { cpu: ".5", memory: "1.5Ti" }, spot: true };
      windows.forEach((maintenance, n) => new NapPool(stack, `p${n}`, { ...common, name: `p${n}`, maintenance }));
    });
    expect(objects).toHaveLength(6);
    for (const object of objects)
      expect([object, await refuses(object, "&fieldValidation=Strict")]).toEqual([object, false]);
  });
});
