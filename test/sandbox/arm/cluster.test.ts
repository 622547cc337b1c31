import { judgeResource } from "../../../lib/inventory/drift/templates";
import { EVERYTHING, OWN_VNET, synth } from "../../support/synth";
import { cluster, CLUSTER, standIn, SUBSCRIPTION, withCluster } from "./stand-in";

const AUTOMATIC = { sku: { name: "Automatic", tier: "Standard" } };
const OWN_IDENTITY = { identity: { type: "UserAssigned" } };
const SYSTEM_POOL = {
  name: "systempool",
  mode: "System",
  count: 1,
  vmSize: "Standard_D4lds_v5",
  osDiskType: "Ephemeral",
  availabilityZones: ["1", "2", "3"],
};
const pool = (change) => cluster({ agentPoolProfiles: [{ ...SYSTEM_POOL, ...change }] }, AUTOMATIC);
const mesh = (revision, kubernetesVersion = "1.36") =>
  cluster({ kubernetesVersion, serviceMeshProfile: { istio: { revisions: [revision] } } });
const network = (networkProfile) => cluster({ networkProfile });
const access = (apiServerAccessProfile) => cluster({ apiServerAccessProfile }, OWN_IDENTITY);
const zone = (name) => access({ enablePrivateCluster: true, privateDNSZone: `/g/privateDnsZones/${name}` });
const subnets = (nodeSubnetID, systemNodeSubnetID) =>
  cluster({ hostedSystemProfile: { nodeSubnetID, systemNodeSubnetID } }, OWN_IDENTITY);
const tags = (all) => cluster({}, { tags: all });
const manyTags = (length) => tags(Object.fromEntries(Array.from({ length }, (_, index) => [`t${index}`, ""])));

const created = async (body) => (await (await standIn()).call("PUT", CLUSTER, body)).code;

// prettier-ignore
test.each([
  ["AKSAutomaticSKUFeatureValidationError", pool({ availabilityZones: ["1", "3"] }), pool({})],
  ["AKSAutomaticSKUFeatureValidationError", pool({ osDiskType: "Managed" }), pool({})],
  ["AvailabilityZoneNotSupported", pool({ availabilityZones: ["1", "2", "4"] }), pool({})],
  ["VMSizeDoesNotSupportEphemeralOS", pool({ vmSize: "Standard_D4as_v6" }), pool({ vmSize: "Standard_D4ads_v6" })],
  ["VMSizeNotSupported", pool({ vmSize: "Standard_D5ds_v5" }), pool({ vmSize: "standard_ds3_v2" })],
  ["SystemPoolSkuTooLow", pool({ vmSize: "Standard_D2ds_v5" }), pool({ vmSize: "Standard_D4ds_v5" })],
  ["ErrCode_InsufficientVCPUQuota", pool({ count: 88 }), pool({ count: 87 })],
  ["K8sVersionNotSupported", cluster({ kubernetesVersion: "1.38" }), cluster({ kubernetesVersion: "1.37" })],
  ["K8sVersionNotSupported", cluster({ kubernetesVersion: "1.38.0" }), cluster({ kubernetesVersion: "1.36.9" })],
  ["BadRequest", mesh("asm-1-32"), mesh("asm-1-31")],
  ["BadRequest", mesh("asm-1-29", "1.37"), mesh("asm-1-29")],
  ["BadRequest", zone("privatelink.westeurope.azmk8s.io"), zone("team.private.eastus2.azmk8s.io")],
  ["BadRequest", zone(`${"a".repeat(33)}.private.eastus2.azmk8s.io`), zone("privatelink.eastus2.azmk8s.io")],
  ["InvalidParameter", network({ podCidr: "172.16.0.0/12" }), network({ podCidr: "172.16.0.0/13" })],
  ["InvalidParameter", network({ podCidr: "10.0.128.0/17" }), network({ podCidr: "10.1.0.0/17" })],
  ["InvalidParameter", network({ podCidr: "10.224.0.0/16" }), network({ podCidr: "10.240.0.0/16" })],
  ["InvalidParameter", network({ serviceCidr: "10.0.0.0/12" }), network({ serviceCidr: "10.0.0.0/13" })],
  ["InvalidParameter", network({ dnsServiceIP: "10.0.0.1" }), network({ dnsServiceIP: "10.0.0.2" })],
  ["InvalidParameter", network({ dnsServiceIP: "10.1.0.10" }), network({ dnsServiceIP: "10.0.1.10" })],
  ["InsufficientSubnetSize", network({ podCidr: "10.8.0.0/24" }), network({ podCidr: "10.8.0.0/22" })],
  ["InvalidParameter", access({ authorizedIPRanges: ["203.0.113.7/24"] }), access({ authorizedIPRanges: ["203.0.113.7"] })],
  ["InvalidParameter", access({ authorizedIPRanges: ["203.0.113.7"], enablePrivateCluster: true }), access({ enablePrivateCluster: true })],
  ["InvalidParameter", subnets("/a/subnets/x", "/b/subnets/y"), subnets("/a/subnets/x", "/A/subnets/y")],
  ["InvalidParameter", subnets("/a/subnets/x", "/a/subnets/X"), subnets("/a/subnets/x", "/a/subnets/y")],
  ["InvalidParameter", cluster({ nodeResourceGroup: "n".repeat(81) }), cluster({ nodeResourceGroup: "n".repeat(80) })],
  ["InvalidTagNameCharacters", tags({ "cost\tcentre": "" }), tags({ "cost centre": "" })],
  ["InvalidTag", tags({ note: "n".repeat(257) }), tags({ note: "n".repeat(256) })],
  ["InvalidTag", manyTags(51), manyTags(50)],
])("%s (%#)", async (code, refused, accepted) => {
  expect([await created(refused), await created(accepted)]).toEqual([code, "ok"]);
});

test("a cluster's name ends in a letter or a digit", async () => {
  expect((await (await standIn()).call("PUT", `${CLUSTER}-`, cluster())).code).toBe("InvalidParameter");
});

describe.each(["westus3", "newregion"])("%s", (location) => {
  const ask = async (call, path) => (await call("GET", `${SUBSCRIPTION}/providers/Microsoft.${path}`)).body;
  const here = (body) => created({ ...body, location });

  test("takes exactly the versions and revisions that it lists", async () => {
    const { call } = await standIn();
    const { values } = await ask(call, `ContainerService/locations/${location}/kubernetesVersions`);
    const { value } = await ask(call, `ContainerService/locations/${location}/meshRevisionProfiles`);
    const outcomes = new Set();
    for (const { version, capabilities } of values) {
      for (const { revision, compatibleWith } of value[0].properties.meshRevisions) {
        const listed =
          capabilities.supportPlan.includes("KubernetesOfficial") && compatibleWith[0].versions.includes(version);
        expect([version, revision, (await here(mesh(revision, version))) === "ok"]).toEqual([
          version,
          revision,
          listed,
        ]);
        outcomes.add(listed);
      }
    }
    expect(outcomes.size).toBe(2);
  });

  test("takes exactly the sizes that it lists with an ephemeral disk", async () => {
    const { value } = await ask((await standIn()).call, `Compute/skus?$filter=location eq '${location}'`);
    const sizes = value.filter(({ size }) => /^\D+4\D/.test(size));
    expect(sizes.length).toBeGreaterThan(20);
    for (const { name, capabilities, locationInfo } of sizes) {
      const listed = capabilities.some((each) => each.name === "EphemeralOSDiskSupported" && each.value === "True");
      const code = await here(pool({ vmSize: name, availabilityZones: locationInfo[0].zones }));
      expect([name, code === "ok"]).toEqual([name, listed]);
    }
  });
});

test("a pool counts against its family and its region, once", async () => {
  const { call } = await withCluster(pool({ count: 80 }));
  expect((await call("PUT", CLUSTER, pool({ count: 80 }))).code).toBe("ok");
  const used = async (location) =>
    (await call("GET", `${SUBSCRIPTION}/providers/Microsoft.Compute/locations/${location}/usages`)).body.value
      .filter(({ currentValue }) => currentValue > 0)
      .map(({ name, currentValue }) => `${name.value} ${currentValue}`);
  expect([await used("eastus2"), await used("westus3")]).toEqual([["cores 320", "standardDLDSv5Family 320"], []]);
  expect((await call("PUT", `${CLUSTER}2`, pool({ count: 8 }))).code).toBe("ErrCode_InsufficientVCPUQuota");
});

test("a cluster comes back in AKS's shapes, and keeps its kubelet identity", async () => {
  const { call } = await withCluster(pool({}));
  const { body } = await call("GET", CLUSTER);
  const identity = (name) => ({
    resourceId: `${SUBSCRIPTION}/resourcegroups/MC_rg_aks_eastus2/providers/Microsoft.ManagedIdentity/userAssignedIdentities/${name}`,
    objectId: expect.stringMatching(/^[-\da-f]{36}$/),
  });
  expect(body).toMatchObject({
    id: expect.stringContaining("/resourcegroups/rg/"),
    type: "Microsoft.ContainerService/ManagedClusters",
    properties: {
      agentPoolProfiles: [{ availabilityZones: ["2", "3", "1"] }],
      addonProfiles: {
        azurepolicy: { enabled: true, config: null, identity: identity("azurepolicy-aks") },
        azureKeyvaultSecretsProvider: { enabled: true, config: { enableSecretRotation: "true" } },
      },
      identityProfile: { kubeletidentity: identity("aks-agentpool") },
    },
  });
  await call("PUT", CLUSTER, pool({}));
  expect((await call("GET", CLUSTER)).body).toEqual({ ...body, eTag: expect.any(String) });
});

test.each([
  ["the defaults", {}],
  ["a hosted pool", { cluster: { systemPool: "hosted" } }],
  ["everything", EVERYTHING],
  ["a private cluster", { network: { vnet: OWN_VNET }, cluster: { private: true } }],
])("the template for %s is taken, also over one that sent no add-ons, and shows no drift", async (_name, settings) => {
  const [declared] = synth(settings).infra.template("cluster").resources;
  declared.properties.kubernetesVersion = "1.36";
  const { omsagent } = declared.properties.addonProfiles;
  const { call } = await withCluster({
    ...declared,
    properties: { ...declared.properties, addonProfiles: { omsagent } },
  });
  const before = (await call("GET", CLUSTER)).body;
  expect(judgeResource(declared, before)).toBeUndefined();
  expect((await call("PUT", CLUSTER, declared)).code).toBe("ok");
  expect((await call("GET", CLUSTER)).body).toEqual({ ...before, eTag: expect.not.stringMatching(before.eTag) });

  before.properties.addonProfiles.azurepolicy.enabled = false;
  expect(judgeResource(declared, before)).toContain("azurepolicy.enabled is false");
});
