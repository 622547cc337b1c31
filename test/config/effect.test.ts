import { App } from "cdktf";
import { strictSchema } from "../../lib/config/schema/json-schema";
import { keysUnder } from "../../lib/config/schema/reference-page";
import { modelOf } from "../../lib/model/model";
import { OPERATOR_CHARTS } from "../../lib/model/operators";
import { InfraStack } from "../../stacks/infra";
import { InfraAccessStack } from "../../stacks/infra-access";
import { PROJECT_DIRECTORY } from "../../stacks/layer-stack";
import { SoftwareStack } from "../../stacks/software";
import { MINIMAL, scratch, write } from "../support/project";
import { EVERYTHING, guid, synth } from "../support/synth";
import { readBytes } from "./support";

const network = `/subscriptions/${guid(5)}/resourceGroups/net/providers`;
const subnet = (name) => `${network}/Microsoft.Network/virtualNetworks/v/subnets/${name}`;
const identity = (name) => `${network}/Microsoft.ManagedIdentity/userAssignedIdentities/${name}`;
const zone = (name) => `${network}/Microsoft.Network/privateDnsZones/${name}`;

const vault = (name) => `${network}/Microsoft.KeyVault/vaults/${name}`;
const projectDirectory = scratch();
const thing = (name) => JSON.stringify({ apiVersion: "example.com/v1", kind: "Thing", metadata: { name } });
for (const name of ["a", "b"]) write(projectDirectory, `${name}.yaml`, thing(name));

/** Secrets and the further kinds of app stand apart from BASE, which keeps each synthesis small. */
const SMALL = {
  ...MINIMAL,
  keyVault: true,
  secrets: { broker: { namespaces: ["shop"], keys: { user: "a", key: { keyVault: "a" } } } },
  apps: {
    api: {
      namespace: "shop",
      image: "a:1",
      host: "a.example.com",
      patch: [{ kind: "Service", merge: { metadata: { labels: { a: "b" } } } }],
    },
    sized: {
      namespace: "shop",
      image: "a:1",
      replicas: { min: 2, max: 4 },
      cpu: { request: "100m", limit: "1" },
      memory: { request: "128Mi", limit: "1Gi" },
      ports: { web: { port: 80 } },
      identity: { roles: [{ role: "Reader", on: vault("a") }] },
    },
    task: { namespace: "shop", image: "a:1" },
    things: { namespace: "shop", manifests: "./a.yaml" },
    search: { ...EVERYTHING.apps.search, identity: {}, patch: [{ kind: "Service", merge: { a: 1 } }] },
  },
};

const ARGO = {
  ...MINIMAL,
  keyVault: true,
  apps: { api: { namespace: "shop", image: "a:1" }, search: { ...EVERYTHING.apps.search, namespace: "data" } },
  delivery: {
    engine: "argo",
    repository: "https://github.com/example/platform.git",
    signIn: { clientId: guid(4), admins: [guid(1)] },
  },
};
const signingIn = (credentials, others) => ({ delivery: { ...ARGO.delivery, credentials, ...others } });
const oneKey = { keyVault: "a" };

const BASE = {
  ...MINIMAL,
  ...EVERYTHING,
  state: { resourceGroup: "state", storageAccount: "state1" },
  cluster: { maintenance: EVERYTHING.cluster.maintenance, istioRevisions: ["asm-1-30", "asm-1-31"] },
  network: {
    vnet: {
      identityId: identity("a"),
      nodeSubnetId: subnet("a"),
      systemSubnetId: subnet("b"),
      apiServerSubnetId: subnet("c"),
    },
  },
  apps: {
    ...EVERYTHING.apps,
    api: { ...EVERYTHING.apps.api, env: { TOKEN: { secret: "s", key: "k" } } },
    search: { ...EVERYTHING.apps.search, host: "search.example.com" },
  },
};

const under = (prefix, values) => Object.entries(values).map(([key, value]) => [`${prefix}${key}`, value]);

// A field, another value for it, anything else that both sides of the comparison need, and the file to try it on.
// prettier-ignore
const CHANGES = [
  ...under("", { project: "other", location: "westeurope", subscriptionId: guid(6), tenantId: guid(6), owner: "x", tags: { a: "b" }, protect: true, login: "azd" }),
  ["grafana", false, { access: MINIMAL.access }],
  ["alerts.email", ["b@example.com"], { alerts: { email: ["a@example.com"] } }],
  ...under("logs.", { dailyCapGb: 0.5, audit: true }).map((change) => [...change, { logs: {} }]),
  ...Object.keys(EVERYTHING.access).map((role) => [`access.${role}.0.id`, guid(6)]),
  ...Object.keys(EVERYTHING.access).map((role) => [`access.${role}.0.type`, "User", { access: { ...MINIMAL.access, [role]: [{ id: guid(6), type: "Group" }] } }]),
  ...under("state.", { resourceGroup: "other", storageAccount: "other", subscriptionId: guid(6) }),
  ...under("cluster.", { kubernetesVersion: "1.37", istioRevisions: ["asm-1-31"], canaryNamespaces: ["shop"], systemPool: "hosted", private: true, authorizedIpRanges: ["203.0.113.7"] }),
  ["cluster.privateDnsZoneId", zone("private.eastus2.azmk8s.io"), { cluster: { private: true } }],
  ...under("cluster.existing.", { name: "other", resourceGroup: "other" }).map((change) => [...change, { cluster: { existing: { name: "a", resourceGroup: "b" } }, network: {} }]),
  ...under("cluster.systemPool.", { vmSize: "Standard_D8lds_v5", zones: [1, 2] }),
  ...under("cluster.maintenance.", { day: "Monday", start: "03:00", hours: 5, utcOffset: "+01:00" }),
  ...under("network.", { serviceCidr: "10.1.0.0/16", dnsServiceIp: "10.0.0.53", podCidr: "172.28.0.0/16" }),
  ...under("network.vnet.", { identityId: identity("z"), nodeSubnetId: subnet("z"), systemSubnetId: subnet("z"), apiServerSubnetId: subnet("z"), outbound: "userDefinedRouting" }),
  ["dns.zone", "api.example.com", { apps: { api: EVERYTHING.apps.api } }],
  ...under("dns.", { resourceGroup: "other", subscriptionId: guid(6) }),
  ...under("safeguards.", { probeExemption: false, "probeExemption.expiresOn": "2999-01-01", excludedNamespaces: ["other"] }),
  ...under("gate.", { timeout: "21m", accessTimeout: "11m", settle: "11s" }),
  ...under("ingress.", { email: "a@contoso.com", acmeServer: "https://acme.example.com" }),
  ...OPERATOR_CHARTS.flatMap((chart) => under(`charts.${chart}.`, { repository: "https://mirror.example.com", version: "9.9.9", values: { replicaCount: 2 } }).map((change) => (chart === "external-secrets" ? [...change, {}, SMALL] : chart.startsWith("argo") ? [...change, {}, ARGO] : change))),
  ...under("pools.batch.", { families: ["F"], vcpus: [16], spot: false, "limits.cpu": 32, "limits.memory": "1Ti", labels: { a: "b" } }),
  ...under("databases.copy.", { namespace: "other", pool: "batch", instances: 2, storage: "9Gi", image: "postgres:17", cpu: 1, memory: "2Gi", parameters: { work_mem: "8MB" }, timeout: "1h", backup: true }),
  ...under("databases.copy.backup.", { schedule: "0 3 * * *", retention: "7d", archive: "other" }).map((change) => [...change, { databases: { ...BASE.databases, copy: { namespace: "reports", backup: {} } } }]),
  ...under("databases.copy.restore.", { database: "other", environment: "prod", subscriptionId: guid(6), archive: "other", time: "2026-01-01" }),
  ...under("apps.worker.", { image: "a:2", namespace: "other", dependsOn: [], database: "main", host: "w.example.com", port: 90, timeout: "1m", pool: "platform", replicas: 3, cpu: 1, memory: "1Gi", healthPath: "/up", healthCommand: ["ok"], command: ["a"], args: ["a"], env: { A: "b" }, imagePullSecrets: ["a"] }),
  ...under("apps.api.env.TOKEN.", { secret: "other", key: "other" }),
  ...under("apps.search.", { chart: "other", repository: "https://other.example.com", version: "3.0.0", values: { a: 1 }, service: "other", port: 90, database: "main", timeout: "1m", namespace: "other", dependsOn: ["api"] }),
  ["databases.main.databases", ["orders"]],
  ...[
    ["registries", [`${network}/Microsoft.ContainerRegistry/registries/contoso`]],
    ["keyVault", { id: vault("other") }],
    ["keyVault.id", vault("other"), { keyVault: { id: vault("first") } }],
    ["namespaces.shop.mesh", false],
    ...under("secrets.broker.", { namespaces: ["other"], type: "example.com/own", "keys.TOKEN.generate": 32, "keys.TOKEN.template": "{user}", "keys.TOKEN.keyVault": "b" }),
    ...under("apps.api.", { path: "/a", secrets: ["broker"], envFrom: ["other"], files: { "/etc/a": "./a.yaml" }, volumes: { "/data": "1Gi" }, identity: true }),
    ...under("apps.task.", { job: true, schedule: "0 1 * * *" }),
    ...under("apps.sized.", { "replicas.min": 3, "replicas.max": 5, "replicas.cpu": 50, "cpu.request": "200m", "cpu.limit": 2, "memory.request": "256Mi", "memory.limit": "2Gi" }),
    ...under("apps.sized.", { "ports.web.port": 90, "identity.roles.0.role": "Owner", "identity.roles.0.on": vault("b") }),
    ["apps.sized.ports.web.protocol", "grpc"],
    ...under("apps.things.", { manifests: "./b.yaml", readyWhen: { "status.health": "green" } }),
    ...under("apps.search.", { valuesFiles: ["./a.yaml"], pool: "platform", "identity.serviceAccount": "other", "patch.0.kind": "Job", "patch.0.name": "a", "patch.0.merge": { a: 2 } }),
  ].map(([field, value, also]) => [field, value, also, SMALL]),
  ...[
    ...under("delivery.", { engine: "terraform", repository: "https://example.com/a.git", branch: "a", path: "a", charts: ["search"], except: ["api"] }),
    ...under("delivery.signIn.", { clientId: guid(6), admins: [guid(6)], readers: [guid(6)] }),
    ...under("delivery.credentials.", { "username.keyVault": "b", "password.keyVault": "b" }).map((change) => [...change, signingIn({ password: oneKey })]),
    ["delivery.credentials.sshPrivateKey.keyVault", "b", signingIn({ sshPrivateKey: oneKey }, { repository: "git@example.com:a.git" })],
    ...under("delivery.credentials.githubApp", { "PrivateKey.keyVault": "b", ID: 2, InstallationID: 2, EnterpriseBaseUrl: "https://example.com" }).map((change) => [...change, signingIn({ githubAppPrivateKey: oneKey, githubAppID: 1 })]),
  ].map(([field, value, also]) => [field, value, also, ARGO]),
];

/** Only the layer that the field belongs to is built, which keeps this many runs quick. */
function outputOf(field, settings) {
  const { environment, findings } = readBytes(JSON.stringify(settings), projectDirectory);
  expect(findings.filter(({ severity }) => severity === "error")).toEqual([]);
  const inAccess = /^(access|dns|safeguards|registries|keyVault|apps.*roles)/.test(field);
  const inSoftware =
    /^(login|gate|ingress|charts|pools|databases|apps|secrets|namespaces|delivery|cluster.canary)/.test(field);
  const Stack = inAccess ? InfraAccessStack : inSoftware ? SoftwareStack : InfraStack;
  const app = new App({ outdir, stackTraces: false, context: { [PROJECT_DIRECTORY]: projectDirectory } });
  return JSON.stringify(new Stack(app, modelOf(environment)).toTerraform());
}

const outdir = scratch();
const usual = ["project", "access", "apps"].map((field) => outputOf(field, BASE));

test("the output depends on nothing but the file", () => {
  expect(["project", "access", "apps"].map((field) => outputOf(field, BASE))).toEqual(usual);
});

test.each(CHANGES.map(([field, value, also, base = BASE]) => ({ field, value, also, base })))(
  "$field changes the output",
  ({ field, value, also, base }) => {
    const changed = JSON.parse(JSON.stringify({ ...base, ...also }));
    const keys = field.split(".");
    keys.slice(0, -1).reduce((parent, key) => (parent[key] ??= {}), changed)[keys.at(-1)] = value;
    const unchanged = also || base !== BASE ? [outputOf(field, { ...base, ...also })] : usual;
    expect(unchanged.includes(outputOf(field, changed))).toBe(false);
  },
);

test("that covers every key, `extends` and the waivers aside", () => {
  const tried = CHANGES.map(([field]) =>
    `.${field}.`
      .replace(/^(\.(?:pools|databases|apps|secrets|namespaces))\.\w+/, "$1.<name>")
      .replace(/\.(TOKEN|web)\b/, ".<name>")
      .replace(".0", "[]"),
  );
  const keys = keysUnder(strictSchema(), "")
    .map(({ key }) => key)
    .filter((key) => !/^\.(extends|waivers)/.test(key));
  expect(
    keys.filter((key) => !tried.some((field) => field.startsWith(`${key}.`) || field.startsWith(`${key}[]`))),
  ).toEqual([]);
});

test("each namespace gets one of the cluster's Istio revisions", () => {
  const { objects } = synth({ ...BASE, cluster: { ...BASE.cluster, canaryNamespaces: ["reports"] } }).software;
  const meshed = objects.filter(({ kind, metadata }) => kind === "Namespace" && metadata.labels);
  const revisions = meshed.map(({ metadata }) => [metadata.name, metadata.labels["istio.io/rev"]]);
  expect(Object.fromEntries(revisions)).toEqual({ reports: "asm-1-31", shop: "asm-1-30" });
});
