import { armChecks } from "../../constructs/azure/needs-check";
import { lacksOf, needsOf } from "../../lib/model/cluster-needs";
import { modelOf } from "../../lib/model/model";
import { merge } from "../../sandbox/arm/protocol";
import { readBytes } from "../config/support";
import { CLUSTER, DEPLOYMENT, deployment, SAFEGUARDS, standIn } from "../sandbox/arm/stand-in";
import { MINIMAL } from "../support/project";

const modelWith = ({ cluster, ...rest }) => {
  const file = { ...MINIMAL, cluster: { existing: { name: "aks", resourceGroup: "rg" }, ...cluster }, ...rest };
  return modelOf(readBytes(JSON.stringify(file)).environment);
};
const app = (settings) => ({ apps: { api: { namespace: "shop", image: "example.com/api:1", ...settings } } });
const unmeshed = { namespaces: { shop: { mesh: false } } };
const host = { host: "api.example.com" };

const PLAIN = { location: "eastus2", sku: { name: "Automatic" }, properties: { currentKubernetesVersion: "1.36.4" } };
const having = (properties) => ({ properties });
const mesh = (revisions, proxyRedirectionMechanism = "CNIChaining") =>
  having({ serviceMeshProfile: { mode: "Istio", istio: { revisions, components: { proxyRedirectionMechanism } } } });
const appRouting = (mode) =>
  having({ ingressProfile: { webAppRouting: { gatewayAPIImplementations: { appRoutingIstio: { mode } } } } });
const excluding = (...excludedNamespaces) => ({ safeguards: { excludedNamespaces } });

// What it is, the file, how the cluster differs from the plain one, and by each lack's id what its fix must hold.
// prettier-ignore
const CASES = [
  ["an empty file", {}, {}, {}],
  ["the Base SKU", excluding("other"), { sku: { name: "Base" } }, { sku: "az aks create --sku automatic" }],
  ["another region", {}, { location: "westus2" }, { location: "write location: westus2" }],
  ["an older version", { cluster: { kubernetesVersion: "1.37" } }, {}, { version: "--kubernetes-version 1.37" }],
  ["a newer version", {}, having({ currentKubernetesVersion: "1.100.0" }), {}],
  ["no mesh", app(), {}, { mesh: /az aks mesh enable .* --name aks --revision asm-1-31 .* namespaces.shop.mesh: false/ }],
  ["a mesh that was turned off", app(), merge(mesh(["asm-1-30"]), having({ serviceMeshProfile: { mode: "Disabled" } })), { mesh: "mesh enable" }],
  ["no mesh, and none needed", { ...app(), ...unmeshed }, appRouting("Enabled"), {}],
  ["app routing's Istio", app(), appRouting("Enabled"), { "app-routing": "--disable-app-routing-istio", mesh: "mesh enable" }],
  ["the mesh", app(), merge(mesh(["asm-1-30", "asm-1-31"]), appRouting("Disabled")), {}],
  ["another revision", app(), mesh(["asm-1-30"]), { revision: /mesh upgrade start .* --revision asm-1-31/ }],
  ["a mesh with init containers", app(), mesh(["asm-1-31"], "InitContainers"), { "istio-cni": "--mechanism CNIChaining" }],
  ["a host outside the mesh", { ...app(host), ...unmeshed }, {}, { mesh: /CNIChaining`$/, "gateway-api": "--enable-gateway-api" }],
  ["a host", app(host), merge(mesh(["asm-1-31"]), having({ ingressProfile: { gatewayAPI: { installation: "Standard" } } })), {}],
  ["an identity", { ...app({ identity: true }), ...unmeshed }, {}, { "workload-identity": "--enable-workload-identity" }],
  ["Grafana, with metrics off", { grafana: true }, having({ azureMonitorProfile: { metrics: { enabled: false } } }), { metrics: "--enable-azure-monitor-metrics" }],
  ["Grafana", { grafana: true }, having({ azureMonitorProfile: { metrics: { enabled: true } } }), {}],
  ["some of the owner's exclusions", excluding("theirs"), {}, {}],
  ["one more exclusion", excluding("theirs", "ours"), {}, { exclusions: "--excluded-ns theirs also ours`" }],
];

describe.each(CASES)("%s", (_, file, difference, expected) => {
  const model = modelWith(file);
  const live = { cluster: merge(PLAIN, difference), safeguards: having({ excludedNamespaces: ["theirs", "also"] }) };
  const lacks = lacksOf(model, live);

  test("is judged, with the fix", () => {
    expect(lacks.map(({ id }) => id)).toEqual(Object.keys(expected));
    for (const { id, fix } of lacks) expect(fix).toMatch(expected[id]);
  });

  test("gets the same words from the template", async () => {
    const { store, call } = await standIn();
    store.set(CLUSTER, live.cluster);
    store.set(SAFEGUARDS, live.safeguards);
    const checks = Object.entries(armChecks("aks", CLUSTER, needsOf(model)));
    const outputs = Object.fromEntries(checks.map(([name, value]) => [name, { type: "String", value }]));
    await call("PUT", DEPLOYMENT, deployment([], { outputs }));
    const { error, provisioningState } = (await call("GET", DEPLOYMENT)).body.properties;
    expect(provisioningState).toBe(lacks.length > 0 ? "Failed" : "Succeeded");
    expect((error?.details ?? []).map(({ message }) => message)).toEqual(
      lacks.map(({ message, fix }) => expect.stringContaining(`${message}. Next: ${fix}`)),
    );
  });
});

test("Safeguards that could not be read are not judged", () => {
  expect(lacksOf(modelWith(excluding("ours")), { cluster: PLAIN })).toEqual([]);
});

test("nothing is needed of a cluster that infra makes", () => {
  expect(needsOf(modelWith({ ...app(host), cluster: { existing: undefined } }))).toEqual([]);
});
