import { globalAgent } from "node:https";
import { ArmClient } from "../../lib/clients/azure/arm";
import { resolveCloud } from "../../lib/clients/azure/cloud";
import { checkNewCluster } from "../../lib/commands/deploy/preflight";
import { checkRegion } from "../../lib/commands/doctor/region";
import { loadEnvironment } from "../../lib/config/load";
import { LAYERS } from "../../lib/model/layers";
import { mockAzure, refusal } from "../support/azure-mock";
import { certificate } from "../support/loopback";
import { project } from "../support/project";
import { offer, OTHER, SYSTEM } from "./offer";

beforeAll(async () => (globalAgent.options.ca = (await certificate()).cert));
afterAll(() => delete globalAgent.options.ca);

const databases = { main: { namespace: "shop" } };
const HOSTED = { databases, cluster: { systemPool: "hosted" } };
const exists = (properties) => ({
  "aks-demo-dev": {
    body: { properties: { provisioningState: "Succeeded", currentKubernetesVersion: "1.36.3", ...properties } },
  },
});
const everyAnswer = (answer) => Object.fromEntries(Object.keys(offer()).map((question) => [question, answer]));

async function connect(settings, region, variables = {}) {
  const answers = offer(region);
  const azure = await mockAzure(({ path }) => answers[path.split("/").at(-1)] ?? refusal(404, "ResourceNotFound"));
  const environment = loadEnvironment("dev", project({ dev: settings }));
  return {
    environment,
    arm: new ArmClient(environment, resolveCloud({ ...azure.variables, ...variables })),
    calls: azure.calls,
  };
}

async function problems(settings, region, layers = LAYERS) {
  const { environment, arm } = await connect(settings, region);
  return (await checkRegion(environment, layers, arm))
    .filter(({ status }) => status !== "ok")
    .map(({ status, name, found, fix }) => `${status} ${name}: ${found}; ${fix.join()}`);
}

const cluster = (settings) => ({ cluster: settings });
const barred = (type, restrictionInfo) => ({ system: { restrictions: [{ type, restrictionInfo }] } });

// prettier-ignore
test.each([
  ["exactly the defaults' 20 vCPUs", { databases }, { quota: { cores: 20 } }, undefined],
  ["no room for the add-ons' node", { databases }, { quota: { cores: 16 } }, /^warn quota: 16 vCPUs are free.*about 20/],
  ["no room for the database", { databases }, { quota: { cores: 15 } }, /^fail quota: .*az vm list-usage --location eastus2/],
  ["a hosted pool, which takes no quota", HOSTED, { quota: { cores: 16, [SYSTEM]: 0 } }, undefined],
  ["none of the system pool's family", { databases }, { quota: { [SYSTEM]: 3 } }, /^fail quota: the system pool needs 4 vCPUs.*3 free/],
  ["nodes that fit across two families", { databases }, { quota: { [SYSTEM]: 8, [OTHER]: 8 } }, undefined],
  ["nodes that do not", { databases }, { quota: { [SYSTEM]: 7, [OTHER]: 11 } }, /^fail quota: .*room for 2 of its 3 nodes/],
  ["larger nodes", { ...HOSTED, pools: { big: { vcpus: [8] } } }, { quota: { cores: 23 } }, /^fail quota: .*about 28/],
  ["a pool that nothing uses", { pools: { big: { vcpus: [8] } } }, { quota: { cores: 8 } }, undefined],
  ["a family that is not offered", { databases, pools: { gpu: { families: ["N"] } } }, {}, /^warn quota: no size.*gpu/],
  ["too little spot quota", { apps: { api: { namespace: "shop", image: "a:1" } }, pools: { cheap: { spot: true } } }, { quota: { lowPriorityCores: 3, cores: 8 } }, /^fail quota: 3 spot vCPUs/],
  ["a size barred from a zone", {}, barred("Zone", { zones: ["2"] }), /^fail system pool: .*in zone 2; .*hosted.*Standard_D4ds_v6$/],
  ["a size barred from the region", {}, barred("Location", { locations: ["eastus2"] }), /^fail system pool: .*to this subscription/],
  ["a region without zones", {}, { system: { zones: null } }, /^fail system pool: .*zone 1 or 2 or 3/],
  ["a barred size that is not used", HOSTED, barred("Zone", { zones: ["2"] }), undefined],
  ["a size in another case", cluster({ systemPool: { vmSize: "standard_d4ds_v6" } }), {}, undefined],
  ["a size without an ephemeral disk", cluster({ systemPool: { vmSize: "Standard_D4_v3" } }), {}, /^fail system pool: .*ephemeral/],
  ["two zones", cluster({ systemPool: { zones: [1, 3] } }), {}, /^fail system pool: .*three zones/],
  ["a version with only long-term support", cluster({ kubernetesVersion: "1.35" }), {}, /^fail Kubernetes version: .*one of 1.36, 1.37$/],
  ["a listed patch", cluster({ kubernetesVersion: "1.36.10" }), {}, undefined],
  ["a patch that is no longer listed", cluster({ kubernetesVersion: "1.36.4" }), {}, /^warn Kubernetes version/],
  ["a patch that is yet to come", cluster({ kubernetesVersion: "1.36.11" }), {}, /^fail Kubernetes version: .*"1.36"/],
  ["a revision listed by patch versions", cluster({ istioRevisions: ["asm-1-30"] }), {}, undefined],
  ["a revision that is not offered", cluster({ istioRevisions: ["asm-1-32"] }), {}, /^fail Istio revisions: .*asm-1-29, asm-1-30, asm-1-31$/],
  ["a revision too old for the version", cluster({ istioRevisions: ["asm-1-29"], kubernetesVersion: "1.37" }), {}, /^fail Istio revisions: .*on Kubernetes 1.37/],
  ["two revisions in a new cluster", cluster({ istioRevisions: ["asm-1-30", "asm-1-31"] }), {}, /^warn Istio revisions/],
  ["a cluster whose nodes hold the quota", { databases }, { ...exists(), quota: { cores: 4 } }, undefined],
  ["a cluster that failed for lack of it", { databases }, { ...exists({ provisioningState: "Failed" }), quota: { cores: 4 } }, /^warn quota/],
  ["a cluster that has passed the file's version", cluster({ kubernetesVersion: "1.35" }), exists(), undefined],
  ["an upgrade that is not offered", cluster({ istioRevisions: ["asm-1-31", "asm-1-32"] }), exists(), /^warn Istio revisions: .*asm-1-32/],
])("%s", async (_name, settings, region, problem) => {
  expect(await problems(settings, region)).toEqual(problem ? [expect.stringMatching(problem)] : []);
});

test("quota that only the software layer needs does not stop infra", async () => {
  const short = (cores) => problems({ databases }, { quota: { cores } }, ["infra"]);
  expect(await short(4)).toEqual([expect.stringMatching(/^warn quota/)]);
  expect(await short(3)).toEqual([expect.stringMatching(/^fail quota/)]);
});

test.each([
  [refusal(403, "AuthorizationFailed"), /^warn .*not checked: .*403 AuthorizationFailed; ask for Reader/],
  [refusal(409, "MissingSubscriptionRegistration"), /^warn .*not checked: .*registered/],
  [{ body: { value: [] } }, /^warn .*not checked: Azure lists nothing for eastus2/],
])("an answer of %j is no failure", async (answer, problem) => {
  expect(await problems({}, everyAnswer(answer))).toEqual(Array(4).fill(expect.stringMatching(problem)));
});

describe("before up", () => {
  async function preflight(region, variables) {
    const { environment, arm, calls } = await connect({ databases }, region, variables);
    const said = [];
    const say = (_layer, text) => said.push(text);
    const done = checkNewCluster({ environment, arm, layers: LAYERS, say, label: () => "dev" });
    return { error: await done.catch((error) => error.message), said, calls };
  }

  test("every certain failure is listed, with its fix", async () => {
    const { error } = await preflight({ quota: { cores: 10 }, ...barred("Zone", { zones: ["2"] }) });
    expect(error).toMatch(/nothing was changed\n {2}quota: .*\n {2}next: .*\n {2}system pool: .*\n {2}next: /);
  });

  test("a cluster that exists is asked nothing more", async () => {
    expect(await preflight({ ...exists(), quota: { cores: 0 } })).toEqual({
      said: [],
      calls: [expect.stringMatching(/^GET .*aks-demo-dev$/)],
    });
  });

  test.each([
    ["may not read the quota", { usages: refusal(403, "AuthorizationFailed") }, {}, "quota: not checked"],
    ["may not read the cluster", { "aks-demo-dev": refusal(403, "AuthorizationFailed") }, {}, "ask for Reader"],
    ["cannot sign in as Terraform might", {}, { ARM_CLIENT_SECRET: "wrong-secret" }, "cannot sign in"],
  ])("a caller who %s is told so, and not stopped", async (_name, region, variables, text) => {
    expect(await preflight(region, variables)).toMatchObject({
      error: undefined,
      said: [expect.stringContaining(text)],
    });
  });
});
