import { AzurermProvider } from "@cdktf/provider-azurerm/lib/provider";
import { AksAutomatic } from "../../constructs/azure/aks-automatic";
import { AzureProvider } from "../../constructs/azure/provider";
import { PINS } from "../../lib/clients/toolchain/pins";
import { EVERYTHING, guid, synth, synthOwn } from "../support/synth";

test("every stack allows, of each provider, only the version that the sandbox runs", () => {
  const own = synthOwn((stack) => new AzureProvider(stack, "azurerm", { subscriptionId: guid(1), tenantId: guid(2) }));
  const required = [...Object.values(synth(EVERYTHING)), own].flatMap(({ json }) =>
    Object.entries(json.terraform.required_providers),
  );
  expect(required.map(([name]) => name)).toEqual(["azurerm", "azurerm", "azurerm", "helm", "kubernetes", "azurerm"]);
  for (const [name, { version }] of required) {
    expect(version).toMatch(/^\d+\.\d+\.\d+$/);
    expect(version).toBe(PINS.sandbox[`terraform-provider-${name}`]);
    expect(version).toBe(PINS.terraform[`terraform-provider-${name}`]);
  }
});

describe("signing in to the cluster", () => {
  afterEach(() => delete process.env.AAD_LOGIN_METHOD);

  test("a mode chosen for one run reaches both providers, and changes nothing that the state keeps", () => {
    const plain = synth({ tenantId: guid(7) }).software.json;
    process.env.AAD_LOGIN_METHOD = "devicecode";
    const { provider, resource } = synth({ tenantId: guid(7) }).software.json;
    for (const exec of [provider.kubernetes[0].exec[0], provider.helm[0].kubernetes.exec]) {
      expect(exec.args.join(" ")).toContain(`--login devicecode --tenant-id ${guid(7)} --client-id 80faf920-`);
      expect(exec.env.AZURE_TENANT_ID).toBe(guid(7));
    }
    expect(resource).toEqual(plain.resource);
  });

  test("where the provider names no tenant, it is the cluster's", () => {
    let access;
    const { json } = synthOwn((stack) => {
      new AzurermProvider(stack, "azurerm", { features: [{}] });
      access = AksAutomatic.lookup(stack, "aks", { name: "aks", resourceGroupName: "rg" }).access();
    });
    expect(access.exec.args).toContain(access.exec.env.AZURE_TENANT_ID);
    expect(Object.values(json.locals)).toContainEqual(expect.stringMatching(/azurerm_kubernetes_cluster.*tenant_id/));
  });
});
