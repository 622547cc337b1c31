import { askAzure, withAnswers } from "../../lib/commands/deploy/lookups";
import { loadEnvironment } from "../../lib/config/load";
import { project } from "../support/project";
import { synth } from "../support/synth";

const apps = { worker: { namespace: "shop", image: "example.com/app:1", identity: true } };
const { json } = synth({ apps }).software;
const IDENTITIES = json.data.azurerm_user_assigned_identity;
const [[lookup, identity]] = Object.entries(IDENTITIES);
const ANSWERS = {
  server: "https://aks.example.com",
  certificateAuthorityData: "Y2E=",
  issuer: "https://oidc.example.com/",
  resourceGroup: identity.resource_group_name,
  clientIds: new Map([[identity.name, "the-client-id"]]),
};

test("the answers take the place of every lookup, and of their provider", () => {
  const { resource, data, locals, output, provider, terraform } = withAnswers(json, ANSWERS);
  expect(data).toBeUndefined();
  expect(Object.values(locals)).toEqual(expect.arrayContaining([ANSWERS.certificateAuthorityData, ANSWERS.server]));
  expect(resource.terraform_data.gate.triggers_replace.cluster).toBe(ANSWERS.issuer);
  expect(output.drydock_cluster.value.issuer).toBe(ANSWERS.issuer);
  expect(resource.helm_release["app-worker"].values[0]).toContain('client-id":"the-client-id"');
  for (const each of [provider, terraform.required_providers])
    expect(Object.keys(each)).toEqual(["helm", "kubernetes"]);
});

test("a backend in Azure needs no provider", () => {
  const backend = { azurerm: { key: "software.tfstate" } };
  expect(withAnswers({ ...json, terraform: { ...json.terraform, backend } }, ANSWERS).terraform.backend).toEqual(
    backend,
  );
});

const reading = (expression) => ({ output: { mine: { value: `\${${expression}}` } } });
const lookingUp = (more) => ({
  data: { ...json.data, azurerm_user_assigned_identity: { [lookup]: { ...identity, ...more } } },
});

test.each([
  ["reads more of the cluster", reading("data.azurerm_kubernetes_cluster.cluster.fqdn")],
  ["reads more of an identity", reading(`data.azurerm_user_assigned_identity.${lookup}.principal_id`)],
  ["calls a function of the provider", reading('provider::azurerm::normalise_resource_id("/")')],
  ["has a resource in Azure", { resource: { ...json.resource, azurerm_public_ip: { mine: {} } } }],
  ["has a module", { module: { mine: { source: "./mine" } } }],
  ["looks up an identity that does not exist", lookingUp({ name: "other" })],
  ["looks up a namesake in another group", lookingUp({ resource_group_name: "rg-other" })],
  ["looks up a namesake through another provider", lookingUp({ provider: "azurerm.hub" })],
])("a stack that %s keeps its lookups", (_name, more) => {
  expect(withAnswers({ ...json, ...more }, ANSWERS)).toBeUndefined();
});

describe("asking Azure", () => {
  const environment = loadEnvironment("dev", project({ dev: { apps } }));
  const cluster = { issuer: ANSWERS.issuer, istioRevisions: environment.cluster.istioRevisions };
  const kubeconfig = { clusters: [{ cluster: { server: ANSWERS.server, "certificate-authority-data": "Y2E=" } }] };
  const arm = {
    post: async () => ({ kubeconfigs: [{ value: btoa(JSON.stringify(kubeconfig)) }] }),
    list: async () => [{ id: `/identities/${identity.name}`, properties: { clientId: "the-client-id" } }],
  };
  const holding = (type) => ({ software: { resources: [{ type }] } });
  const ask = (existing, client) =>
    askAzure(
      { arm: { ...arm, ...client }, environment, stacks: { software: { config: json } } },
      { cluster, states: holding("helm_release"), ...existing },
    );
  const refused = () => Promise.reject(new Error("403"));

  test("gives what the lookups would", async () => expect(await ask()).toEqual(ANSWERS));

  test.each([
    ["there is no cluster", { cluster: undefined }],
    ["the cluster lacks the file's Istio revision", { cluster: { ...cluster, istioRevisions: [] } }],
    ["the state has a resource in Azure, which may have to be deleted", { states: holding("azurerm_public_ip") }],
    ["the cluster's address is refused", {}, { post: refused }],
    ["the identities are refused", {}, { list: refused }],
  ])("gives nothing if %s", async (_name, ...given) => expect(await ask(...given)).toBeUndefined());
});
