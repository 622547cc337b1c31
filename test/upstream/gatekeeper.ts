import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { Agent, request } from "node:https";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { isDeepStrictEqual } from "node:util";
import { parse, parseAllDocuments } from "yaml";
import { until } from "../../sandbox/cluster/api";
import { ruleNamed } from "../../sandbox/cluster/policy/rules";
import { policiesInEffect } from "../../sandbox/cluster/policy/validating-policies";
import { freePort, startProcess } from "../../sandbox/process";
import { selfSignedCertificate } from "../../sandbox/tls";
import { writeKubeconfig } from "../support/loopback";
import { scratch, write } from "../support/project";
import { upstream } from "./programs";

const AZURE = "azure-policy/samples/KubernetesService";
const POLICIES = "azure-policy/built-in-policies";
const LIBRARY = "gatekeeper-library/library/general";
const DEPLOYMENT = "gatekeeper/deploy/gatekeeper.yaml";
const BINDINGS = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings";
const STATUSES = "/apis/status.gatekeeper.sh/v1beta1/namespaces/gatekeeper-system";

// A rule; its kind on AKS; its template, which is the library's where Azure publishes none; its name in the Safeguards
// initiative; and its parameters.
// prettier-ignore
const RULES = [
  ["latest", "K8sAzureV2ContainerNoLatestImage", `${LIBRARY}/disallowedtags`, "imagesDoNotUseLatest", { tags: ["latest"] }],
  ["requests", "K8sAzureV1ContainerRequests", `${LIBRARY}/containerrequests`, "containerResourceRequests"],
  ["probes", "K8sAzureV2ContainerEnforceProbes", `${AZURE}/container-enforce-probes`, "ensureProbesConfiguredInKubernetesCluster", { enforceProbes: ["readinessProbe", "livenessProbe"] }],
  ["antiAffinity", "K8sAzureV1AntiAffinityRules", `${AZURE}/pod-enforce-antiaffinity`, "podEnforceAntiaffinityInKubernetesCluster"],
  ["uniqueSelectors", "K8sAzureV1UniqueServiceSelector", `${LIBRARY}/uniqueserviceselector`, "uniqueServiceSelectors"],
  ["restrictedLabels", "K8sAzureV1RestrictedLabels", `${AZURE}/restricted-labels`, "restrictedLabelsInKubernetesCluster", { labels: ["kubernetes.azure.com"] }],
  ["csiDriver", "K8sAzureV1EnforceCSIDriver", `${AZURE}/enforce-csi-driver`, "ensureCsiDriverStorageClass"],
];

const WITH_CEL = RULES.map(([rule]) => rule).filter((rule) => ruleNamed(rule).cel);

export const NEEDED = ["bin/gatekeeper", DEPLOYMENT, AZURE, POLICIES, LIBRARY];

const read = (path) => readFileSync(upstream(path), "utf8");

/** The groups and kinds that a member of the Safeguards initiative matches. */
function matchOf(member) {
  const { policyDefinitions } = JSON.parse(
    read(`${POLICIES}/policySetDefinitions/Kubernetes/AKS_Safeguards.json`),
  ).properties;
  const id = policyDefinitions.find((each) => each.policyDefinitionReferenceId === member).policyDefinitionId;
  const folder = `${POLICIES}/policyDefinitions/Kubernetes`;
  const definitions = readdirSync(upstream(folder)).map((file) => JSON.parse(read(`${folder}/${file}`)));
  const { apiGroups, kinds } = definitions.find((each) => each.id === id).properties.policyRule.then.details;
  return [{ apiGroups, kinds }];
}

/** Gatekeeper generates a policy only from CEL, and no published template of these has any: that is the stand-in's. */
function template([rule, kind, folder], inCel) {
  const { apiVersion, spec } = parse(read(`${folder}/template.yaml`));
  spec.crd.spec.names = { kind };
  if (inCel.includes(rule)) {
    const code = [{ engine: "K8sNativeValidation", source: { validations: [ruleNamed(rule).cel] } }];
    spec.targets = [{ target: spec.targets[0].target, code }];
  }
  return { apiVersion, kind: "ConstraintTemplate", metadata: { name: kind.toLowerCase() }, spec };
}

function constraint([, kind, , member, parameters], enforcementAction, excludedNamespaces) {
  return {
    apiVersion: "constraints.gatekeeper.sh/v1beta1",
    kind,
    metadata: { name: `azurepolicy-${kind.toLowerCase().slice(0, 30)}-0123456789abcdef0123` },
    spec: { enforcementAction, parameters, match: { kinds: matchOf(member), excludedNamespaces, source: "All" } },
  };
}

/** AKS's name for it. AKS does not publish which kinds it lists: these are the ones that have its one source. */
export function expansion(moreBatchKinds = []) {
  const kinds = {
    apps: ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"],
    "": ["ReplicationController"],
    batch: ["Job", ...moreBatchKinds],
  };
  return {
    apiVersion: "expansion.gatekeeper.sh/v1beta1",
    kind: "ExpansionTemplate",
    metadata: { name: "gatekeeper-expand-workloads" },
    spec: {
      applyTo: Object.entries(kinds).map(([group, names]) => ({ groups: [group], versions: ["v1"], kinds: names })),
      templateSource: "spec.template",
      generatedGVK: { group: "", version: "v1", kind: "Pod" },
    },
  };
}

/** The real program, behind the webhook configuration that it ships with. `load` takes what the stand-in's takes. */
export async function startGatekeeper(plane) {
  const { api } = plane;
  const directory = scratch();
  const [certificate, port, health] = await Promise.all([selfSignedCertificate(), freePort(), freePort()]);
  write(directory, "tls.crt", certificate.cert);
  write(directory, "tls.key", certificate.key);
  const cluster = { server: plane.server, "certificate-authority-data": plane.certificateAuthorityData };
  const flags = {
    kubeconfig: await writeKubeconfig(directory, cluster, { token: plane.adminToken }),
    host: "127.0.0.1",
    port,
    "health-addr": `127.0.0.1:${health}`,
    "cert-dir": directory,
    "disable-cert-rotation": true,
    "debug-use-fake-pod": true,
    "enable-external-data": false,
    "disable-opa-builtin": "http.send",
    "default-wait-for-vapb-generation": 1,
    // Metrics have no switch, and the default exporter listens on every address. This one never comes to send.
    "metrics-backend": "opentelemetry",
    "otlp-endpoint": `127.0.0.1:${health}`,
    "otlp-metric-interval": "24h",
  };
  const args = [
    ...Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`),
    ...["webhook", "status", "generate"].map((operation) => `--operation=${operation}`),
  ];

  const agents = new WeakMap();
  const clientConfig = plane.serve("/v1/admit", async (review, { path, connection }) => {
    if (!agents.has(connection)) agents.set(connection, new Agent({ keepAlive: true, ca: certificate.cert }));
    const options = { method: "POST", agent: agents.get(connection), headers: { "content-type": "application/json" } };
    const [response] = await once(
      request(`https://127.0.0.1:${port}${path}`, options).end(JSON.stringify(review)),
      "response",
    );
    return json(response);
  });

  /** Waits until Gatekeeper reports that it has taken in exactly these objects, as they now are. */
  const taken = (statuses, objects) =>
    until(`Gatekeeper's ${statuses}`, async () => {
      const seen = (await api.list(`${STATUSES}/${statuses}`)).map(
        ({ status }) => `${status.constraintUID ?? status.templateUID} ${status.observedGeneration}`,
      );
      return isDeepStrictEqual(
        new Set(seen),
        new Set(objects.map(({ metadata }) => `${metadata.uid} ${metadata.generation}`)),
      );
    });
  const served = (object) => until(`the kind ${object.kind}`, () => api.pathOf(object).then(Boolean, () => false));
  const apply = (objects) => Promise.all(objects.map((object) => served(object).then(() => api.apply(object))));

  let child;
  let loaded = [];
  const gatekeeper = {
    async start() {
      child = startProcess(upstream("bin/gatekeeper"), args, { log: join(directory, "gatekeeper.log"), env: {} });
      await until("Gatekeeper", () =>
        fetch(`http://127.0.0.1:${health}/readyz`).then(
          ({ ok }) => ok,
          () => false,
        ),
      );
    },
    stop: () => child.stop(0),
    signal: (name) => child.signal(name),
    expand: async (object) => taken("expansiontemplatepodstatuses", await apply([object])),
    async load({ rules, excludedNamespaces = [], admission = "webhook", inCel = admission === "vap" ? WITH_CEL : [] }) {
      await taken("constrainttemplatepodstatuses", await apply(RULES.map((row) => template(row, inCel))));
      const rows = RULES.filter(([rule]) => rules[rule]);
      const wanted = await apply(rows.map((row) => constraint(row, rules[row[0]], excludedNamespaces)));
      for (const old of loaded) if (!wanted.some(({ kind }) => kind === old.kind)) await api.remove(old);
      loaded = wanted;
      await taken("constraintpodstatuses", wanted);

      const generated = rows.filter(([rule]) => inCel.includes(rule));
      await until("Gatekeeper's bindings", async () => {
        const bindings = (await api.list(BINDINGS)).filter(({ metadata }) => metadata.name.startsWith("gatekeeper-"));
        return isDeepStrictEqual(
          new Set(bindings.map(({ spec }) => `${spec.policyName} ${spec.validationActions}`.toLowerCase())),
          new Set(generated.map(([rule, kind]) => `gatekeeper-${kind} ${rules[rule]}`.toLowerCase())),
        );
      });
      if (generated.length > 0) await policiesInEffect(api);
    },
  };

  const shipped = parseAllDocuments(read(DEPLOYMENT)).map((document) => document.toJS());
  await apply(shipped.filter(({ kind }) => ["Namespace", "CustomResourceDefinition"].includes(kind)));
  const metadata = { name: "config", namespace: "gatekeeper-system" };
  const sync = { syncOnly: [{ group: "", version: "v1", kind: "Service" }] };
  await apply([{ apiVersion: "config.gatekeeper.sh/v1alpha1", kind: "Config", metadata, spec: { sync } }]);
  const configuration = shipped.find(({ kind }) => kind === "ValidatingWebhookConfiguration");
  const webhook = configuration.webhooks.find(({ name }) => name === "validation.gatekeeper.sh");
  await apply([{ ...configuration, webhooks: [{ ...webhook, clientConfig }] }]);
  await gatekeeper.start();
  await gatekeeper.expand(expansion());
  return gatekeeper;
}
