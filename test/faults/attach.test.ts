import { rmSync } from "node:fs";
import { join } from "node:path";
import { groupOf } from "../../lib/model/ids";
import { onShared, SHARED_ID } from "../support/existing";
import { MINIMAL, project, writeEnvironment } from "../support/project";
import { startSandbox } from "../support/sandbox";
import { exits } from "./runs";

// The two lower layers on somebody else's cluster. The tests run in order and build on each other.

const REGISTRY = `${groupOf(SHARED_ID)}/providers/Microsoft.ContainerRegistry/registries/sharedimages`;
const creator = { id: "5a9db0c5-0000-4000-8000-000000000001", type: "User" };
const file = onShared({
  access: { clusterAdmins: [creator, ...MINIMAL.access.clusterAdmins] },
  registries: [REGISTRY],
  alerts: { email: ["a@example.com"] },
  logs: { audit: true },
  safeguards: { probeExemption: true, excludedNamespaces: ["node-agents"] },
  namespaces: { shop: { mesh: false } },
  apps: { api: { namespace: "shop", image: "example.com/api:1", identity: true } },
});
const folder = project({ dev: file });
let sandbox, before;

const run = (code, command, options) => exits(code, sandbox, command, options);
const listed = async (scope, type) => (await sandbox.arm("GET", `${scope}/providers/${type}`)).body.value;
const grants = (scope) => listed(scope, "Microsoft.Authorization/roleAssignments");
const theirs = () =>
  Promise.all([
    sandbox.arm("GET", SHARED_ID),
    sandbox.arm("GET", `${SHARED_ID}/providers/Microsoft.ContainerService/deploymentSafeguards/default`),
    grants(SHARED_ID),
    grants(REGISTRY),
    listed(SHARED_ID, "Microsoft.Authorization/policyExemptions"),
    listed(SHARED_ID, "Microsoft.Insights/dataCollectionRuleAssociations"),
    listed(SHARED_ID, "Microsoft.Insights/diagnosticSettings"),
  ]);

beforeAll(async () => {
  sandbox = await startSandbox(folder, ["--existing-cluster"]);
  before = await theirs();
});
afterEach(() => writeEnvironment(folder, "dev", file));

test("doctor, plan and up give every lack with its command, and nothing is made", async () => {
  const api = { ...file.apps.api, host: "api.example.com" };
  writeEnvironment(folder, "dev", { ...file, apps: { api }, safeguards: { excludedNamespaces: ["shop"] } });
  for (const command of ["doctor dev", "plan dev", "up dev --yes"]) {
    const { output } = await run(1, command);
    expect(output).toMatch(/az aks mesh enable[^]*--enable-gateway-api[^]*--excluded-ns node-agents shop`/);
  }
  expect(sandbox.armChanges()).toEqual([]);
});

test("a grant that the owner has made is not made again, and a second plan is empty", async () => {
  await run(0, "up dev --layer infra --yes", { as: "contributor" });
  const { output: handOver } = await run(1, "up dev --layer infra-access --yes", { as: "contributor" });
  expect(handOver).toContain(`Cluster User Role" for User ${creator.id}`);
  expect(handOver).not.toMatch(new RegExp(`Cluster Admin" for User ${creator.id}|AcrPull`));

  await run(0, "up dev --layer infra-access --yes");
  expect(await grants(SHARED_ID)).toHaveLength(before[2].length + 3);
  expect(await grants(REGISTRY)).toHaveLength(before[3].length + 1);
  for (const layer of ["infra", "infra-access"]) {
    expect(JSON.parse((await run(0, `plan dev --layer ${layer} --json`)).stdout)).toMatchObject([{ changes: [] }]);
  }
  expect((await run(0, "status dev --layer infra-access")).output).toMatch(/left over +none/);
});

test("a lost state takes back our grants, and no other", async () => {
  const made = await theirs();
  rmSync(join(sandbox.home, "state", "dev-infra-access.tfstate"));
  await run(0, "up dev --layer infra-access --yes");
  expect((await theirs())[2]).toEqual(made[2]);
});

test("another cluster is refused as a move, before it is asked what it lacks", async () => {
  writeEnvironment(folder, "dev", { ...file, cluster: { existing: { ...file.cluster.existing, name: "Other_AKS" } } });
  for (const command of ["plan dev", "up dev --yes"]) {
    expect((await run(1, command)).output).toContain("`cluster.existing` cannot change while");
  }
});

test("Terraform itself refuses to make a cluster in its place", async () => {
  writeEnvironment(folder, "dev", { ...file, cluster: {} });
  await run(0, `synth dev --out ${join(sandbox.home, "cdktf.out")}`);
  const terraform = (...args) =>
    sandbox.exec(["terraform", `-chdir=${join(sandbox.home, "cdktf.out", "stacks", "dev-infra")}`, ...args]);
  await terraform("init");
  const { code, stderr } = await terraform("plan", "-no-color");
  expect(code).toBe(1);
  expect(stderr).toContain("The name of an existing cluster cannot change: it is shared_aks");
});

test("down leaves all as it was found", async () => {
  expect((await run(0, "down dev --yes")).output).toContain("cluster: no longer checked; stays as it is");
  expect(await theirs()).toEqual(before);
});
