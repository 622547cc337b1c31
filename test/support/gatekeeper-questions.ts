import { readFileSync } from "node:fs";
import { join } from "node:path";
import { dryRunOf } from "../../lib/runtime/gate/questions";
import { ENFORCED } from "../../sandbox/cluster/policy/rules";
import { DNS, LIMIT_RANGE, REQUESTS, service, storageClass, workload, WORKLOAD_KINDS } from "./manifests";

// What the real Gatekeeper and its stand-in are both asked. No mutator stands before either.

const SUBJECT = { image: "db:1" };
const GATE = ["control", "pod", "job"].map((role) => [role, dryRunOf({ role, namespace: "shop" }, SUBJECT).object]);
const bare = { main: { resources: {} } };
const OBJECTS = [
  ...WORKLOAD_KINDS.map((kind) => [`${kind} without requests`, workload(kind, bare)]),
  ...["Pod", "ReplicaSet"].flatMap((kind) => [
    [`${kind} with limits alone`, workload(kind, { main: { resources: { limits: REQUESTS } } })],
    [`${kind} beside a LimitRange`, workload(kind, { ...bare, namespace: "limited" })],
  ]),
  ...["ReplicaSet", "ReplicationController"].map((kind) => [`${kind} of two`, workload(kind, { replicas: 2 })]),
  ["Pod without a memory request", workload("Pod", { main: { resources: { requests: { cpu: "1" } } } })],
  ["Pod without a tag", workload("Pod", { main: { image: "app" } })],
  ["Pod with a gRPC probe", workload("Pod", { main: { livenessProbe: { grpc: { port: 80 } } } })],
  ["Deployment with AKS's label", workload("Deployment", { labels: { "kubernetes.azure.com": "a" } })],
  ["Deployment that complies", workload("Deployment")],
  ["Service with a taken selector", service("second", { port: 53 })],
  ["StorageClass in the tree", storageClass("kubernetes.io/azure-disk")],
];

const STATES = {
  "nothing loaded": { rules: {} },
  "probes denied": { rules: ENFORCED },
  "probes warned": { rules: { ...ENFORCED, probes: "warn" } },
  "probes removed": { rules: { ...ENFORCED, probes: undefined } },
  "namespace excluded": { rules: ENFORCED, excludedNamespaces: ["shop"] },
};

/** Makes what the questions count on. No controller runs to make the ServiceAccounts. */
export async function furnish(api) {
  for (const namespace of ["default", "shop", "limited"]) {
    await api.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } });
    await api.apply({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default", namespace } });
  }
  for (const object of [DNS, LIMIT_RANGE]) await api.apply(object);
}

/** Takes a Gatekeeper through the states. */
export async function answersOf(gatekeeper, api, admission) {
  const answers = [];
  for (const [state, constraints] of Object.entries(STATES)) {
    await gatekeeper.load({ ...constraints, admission });
    const questions = state === "probes denied" && admission === "webhook" ? [...GATE, ...OBJECTS] : GATE;
    for (const [asked, object] of questions) {
      // A generated name would differ at each run.
      const named = { ...object, metadata: { name: "web", ...object.metadata, generateName: undefined } };
      const { status, body, warnings } = await api.dryRun(named);
      // Of two policies that refuse, the API server names either.
      const either = admission === "vap" && state === "probes denied" && asked === "control";
      const { reason, message } = body;
      if (!either) answers.push({ state, asked, status, reason, message, warnings: warnings.toSorted() });
    }
  }
  return answers;
}

/** What the state "probes warned" has made of each rule that is written in CEL. */
export async function generatedBindings(gatekeeper, api) {
  await gatekeeper.load({ ...STATES["probes warned"], admission: "vap" });
  const bindings = await api.list("/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings");
  return bindings
    .filter(({ metadata }) => metadata.name.startsWith("gatekeeper-"))
    .map(({ metadata, spec }) => ({
      binding: metadata.name,
      policy: spec.policyName,
      actions: spec.validationActions,
    }));
}

/** What test/upstream/gatekeeper.test.ts has recorded: `webhook`, `vap` or `bindings`. */
export function recorded(name) {
  return JSON.parse(readFileSync(join(__dirname, "..", "fixtures", `gatekeeper-${name}.json`), "utf8"));
}
