import { loadEnvironment } from "../../lib/config/load";
import { lacksOf } from "../../lib/model/cluster-needs";
import { modelOf } from "../../lib/model/model";
import { CALLERS } from "../../sandbox/arm/rights";
import { SAFEGUARDS } from "../../sandbox/arm/types/cluster";
import { addOnsOf } from "../../sandbox/cluster/add-ons";
import { leaveInAzure } from "../../sandbox/existing/azure";
import { clusterIdOf, clusterNamedBy, groupIdOf, SHARED_CLUSTER } from "../../sandbox/existing/cluster";
import { project } from "../support/project";
import { grant, grantId, standIn } from "./arm/stand-in";

const ID = clusterIdOf(SHARED_CLUSTER);
const MESH = { serviceMeshProfile: { mode: "Istio", istio: { revisions: ["asm-1-31"] } } };
const GATEWAY_API = { ingressProfile: { gatewayAPI: { installation: "Standard" } } };

async function azureWith(cluster = SHARED_CLUSTER, hooks = {}) {
  const azure = await standIn(() => hooks);
  await leaveInAzure(azure.store, cluster);
  return azure;
}

test("the cluster has az's names, and sends its data through rules and workspaces that exist", async () => {
  const { call } = await azureWith();
  const { properties } = (await call("GET", ID, {}, "reader")).body;
  expect(properties).toMatchObject({
    dnsPrefix: "SharedAKS-PlatformTeam-000000",
    nodeResourceGroup: "MC_Platform_Team_Shared_AKS_westus2",
  });
  const associations = (await call("GET", `${ID}/providers/Microsoft.Insights/dataCollectionRuleAssociations`)).body;
  expect(associations.value).toHaveLength(2);
  for (const association of associations.value) {
    const { destinations } = (await call("GET", association.properties.dataCollectionRuleId)).body.properties;
    const [{ workspaceResourceId, accountResourceId }] = Object.values(destinations)[0];
    expect((await call("GET", workspaceResourceId ?? accountResourceId)).body.name).toMatch(/^Default.*Workspace-/);
  }
});

test.each([
  [{}, []],
  [MESH, ["mesh"]],
  [GATEWAY_API, ["gatewayApi"]],
  [{ ...MESH, ...GATEWAY_API }, ["mesh", "gatewayApi", "meshGateways"]],
])("after its owner sends %j it gains %j", async (properties, gained) => {
  const { call, store } = await azureWith();
  expect((await call("PATCH", ID, { properties })).code).toBe("ok");
  expect(addOnsOf(store.get(ID))).toEqual([...gained, "prometheus", "nginx"]);
});

test("the mesh is refused beside app routing's Istio", async () => {
  const { call } = await azureWith();
  const webAppRouting = { gatewayAPIImplementations: { appRoutingIstio: { mode: "Enabled" } } };
  expect((await call("PATCH", ID, { properties: { ingressProfile: { webAppRouting } } })).code).toBe("ok");
  expect((await call("PATCH", ID, { properties: MESH })).code).toBe("BadRequest");
});

test("its creator's grant cannot be made again, in any spelling of the scope", async () => {
  const { call } = await azureWith();
  const again = await call("PUT", grantId(1, ID.toLowerCase()), grant(undefined, CALLERS.owner.id));
  expect([again.status, again.code]).toEqual([409, "RoleAssignmentExists"]);
});

test("a Reader can neither write nor get a kubeconfig", async () => {
  const { call } = await azureWith();
  for (const [method, path] of [
    ["PATCH", ID],
    ["DELETE", ID],
    ["POST", `${ID}/listClusterUserCredential`],
  ]) {
    expect((await call(method, path, {}, "reader")).code).toBe("AuthorizationFailed");
  }
});

test("what else a file names in the cluster's group is taken to exist, and what is stored there stays as it is", async () => {
  const { call } = await azureWith();
  const registries = `${groupIdOf(SHARED_CLUSTER)}/providers/Microsoft.ContainerRegistry/registries`;
  expect((await call("PUT", grantId(1, `${registries}/other`), grant())).code).toBe("ok");
  expect((await call("GET", `${registries}/sharedimages`)).body.location).toBe("westus2");
});

test("deleting a group tells of the cluster that went with it", async () => {
  const afterDelete = jest.fn();
  const { call } = await azureWith(SHARED_CLUSTER, { afterDelete });
  await call("DELETE", groupIdOf(SHARED_CLUSTER));
  expect(afterDelete).toHaveBeenCalledWith("owner", expect.arrayContaining([expect.objectContaining({ id: ID })]));
});

describe("the cluster that a file names", () => {
  const existing = { name: "theirs", resourceGroup: "rg(old)" };
  const api = { namespace: "shop", image: "example.com/api:1.0", port: 8080 };
  const environmentWith = (settings) =>
    loadEnvironment("dev", project({ dev: { cluster: { existing }, ...settings } }));

  test.each([
    [{ apps: { api }, namespaces: { shop: { mesh: false } } }, []],
    [{ apps: { api }, safeguards: { excludedNamespaces: ["agents"] }, grafana: true }, ["mesh"]],
    [{ apps: { api: { ...api, host: "api.example.com" } } }, ["mesh", "gatewayApi", "meshGateways"]],
  ])("has what %j needs, and no more", async (settings, addOns) => {
    const environment = environmentWith(settings);
    const named = clusterNamedBy(environment);
    const { store } = await azureWith(named);
    const [cluster, safeguards] = ["", SAFEGUARDS].map((child) => store.get(clusterIdOf(named) + child));
    expect(lacksOf(modelOf(environment), { cluster, safeguards })).toEqual([]);
    expect(addOnsOf(cluster)).toEqual([...addOns, "prometheus", "nginx"]);
  });
});
