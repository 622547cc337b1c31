import { join } from "node:path";
import { clusterId, groupId } from "../../lib/model/names";
import { MINIMAL, project, writeEnvironment } from "../support/project";
import { startSandbox } from "../support/sandbox";
import { exits } from "./runs";

// Alerts and logs over an environment's life, which each test takes a step further.

const dev = { ...MINIMAL, name: "dev" };
const PLAIN = { gate: { settle: "1s" }, databases: { main: { namespace: "shop", instances: 1, backup: true } } };
const watched = (email, dailyCapGb) => ({ ...PLAIN, alerts: { email }, logs: { dailyCapGb, audit: true } });
const folder = project({ dev: watched(["oncall@example.com"], 5) });
let sandbox;

const list = async (scope, type) => (await sandbox.arm("GET", `${scope}/providers/${type}`)).body.value;
async function inAzure() {
  const [actions, rules, [workspace], settings] = await Promise.all([
    list(groupId(dev), "Microsoft.Insights/actionGroups"),
    list(groupId(dev), "Microsoft.AlertsManagement/prometheusRuleGroups"),
    list(groupId(dev), "Microsoft.OperationalInsights/workspaces"),
    list(clusterId(dev), "Microsoft.Insights/diagnosticSettings"),
  ]);
  const isOn = ({ enabled }) => enabled;
  return {
    email: actions.flatMap(({ properties }) => properties.emailReceivers.map(({ emailAddress }) => emailAddress)),
    groups: rules.flatMap(({ name, properties }) => ([properties, ...properties.rules].every(isOn) ? name : [])).sort(),
    cap: workspace.properties.workspaceCapping.dailyQuotaGb,
    audit: settings.flatMap(({ properties }) => properties.logs.filter(isOn).map(({ category }) => category)),
  };
}
const monitors = async () =>
  (await sandbox.get(["podmonitors.azmonitoring.coreos.com", "-A"])).items.map(({ metadata }) => metadata.name);
const upInfra = () => exits(0, sandbox, "up dev --yes --layer infra", { as: "contributor" });

const GROUPS = ["apps", "certificates", "databases"].map((group) => `alerts-demo-dev-${group}`);
const CHANGED = { email: ["a@example.com", "b@example.com"], groups: GROUPS, cap: 0.5, audit: ["kube-audit-admin"] };

beforeAll(async () => {
  const data = process.env.DRYDOCK_UPSTREAM_DATA;
  sandbox = await startSandbox(folder, data ? ["--crds", join(data, "crds-services")] : []);
});

test("they are made, and a second plan is empty", async () => {
  await exits(0, sandbox, "up dev --yes");
  expect(await inAzure()).toEqual({ ...CHANGED, email: ["oncall@example.com"], cap: 5 });
  expect(await monitors()).toEqual(["cert-manager", "db-main"]);
  const { environments } = JSON.parse((await exits(0, sandbox, "up dev --yes --json")).stdout);
  expect(environments[0].steps.flatMap(({ changes }) => (changes ? [changes] : []))).toEqual([[], [], []]);
});

test("a Contributor changes them, and the audit log outlives a change to the cluster", async () => {
  const cluster = { authorizedIpRanges: ["203.0.113.0/24"] };
  writeEnvironment(folder, "dev", { ...watched(CHANGED.email, 0.5), cluster });
  await upInfra();
  expect(await inAzure()).toEqual(CHANGED);
  expect(
    sandbox.armCalls().filter(({ method, path }) => method !== "GET" && /diagnosticSettings/.test(path)),
  ).toHaveLength(1);
});

test("without the keys they are removed, and the database is left alone", async () => {
  const version = async () =>
    (await sandbox.get(["-n", "shop", "clusters.postgresql.cnpg.io/main"])).metadata.generation;
  const before = await version();
  writeEnvironment(folder, "dev", PLAIN);
  await exits(0, sandbox, "up dev --yes");
  expect(await inAzure()).toEqual({ email: [], groups: [], cap: -1, audit: [] });
  expect([await monitors(), await version()]).toEqual([[], before]);
});

test("an audit setting that Azure has kept from an earlier cluster is adopted", async () => {
  const [{ id: workspaceId }] = await list(groupId(dev), "Microsoft.OperationalInsights/workspaces");
  const setting = `${clusterId(dev)}/providers/Microsoft.Insights/diagnosticSettings/kubernetes-audit`;
  const kept = { properties: { workspaceId, logs: [{ category: "guard", enabled: true }] } };
  expect((await sandbox.arm("PUT", setting, kept)).status).toBe(200);
  writeEnvironment(folder, "dev", watched(CHANGED.email, 0.5));
  await upInfra();
  expect(await inAzure()).toEqual(CHANGED);
});

test("a cluster that was deleted by hand comes back with its audit log, and down leaves nothing", async () => {
  await sandbox.fault("cluster-deleted");
  // The database went with the cluster, and a new one may not write to its archive.
  const main = { ...PLAIN.databases.main, backup: { archive: "afresh" } };
  writeEnvironment(folder, "dev", { ...watched(CHANGED.email, 0.5), databases: { main } });
  await upInfra();
  expect(await inAzure()).toEqual(CHANGED);
  await exits(0, sandbox, "down dev --yes");
  expect((await sandbox.arm("GET", groupId(dev))).status).toBe(404);
});
