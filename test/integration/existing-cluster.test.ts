import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { scratch, write } from "../support/project";
import { startSandbox } from "../support/sandbox";

// One environment's whole life on a cluster that somebody else made. The tests run in order and build on each other.

const FILE = "environments/dev.yaml";
const API = { namespace: "shop", image: "example.com/api:1.0", database: "main" };
const WHOLE_CLUSTER = "namespaces,crds,pv,storageclasses,nodepools,aksnodeclasses,validatingwebhookconfigurations";
const folder = scratch();
let sandbox, pulled, before;

function succeeded({ code, output }) {
  if (code !== 0) throw new Error(`exit ${code}:\n${output}`);
  return output;
}

function declare(apps) {
  const namespaces = Object.fromEntries(Object.values(apps).map(({ namespace }) => [namespace, { mesh: false }]));
  write(
    folder,
    FILE,
    stringify({ ...pulled, namespaces, databases: { main: { namespace: "shop", instances: 1 } }, apps }),
  );
}

/** What the cluster's owner has, in Azure and inside. Any write to an object of theirs changes its resourceVersion. */
async function owners() {
  const id = sandbox.existingCluster;
  const at = async (path) => (await sandbox.arm("GET", id + path)).body;
  const [cluster, grants, safeguards, billing, { items: wide }] = await Promise.all([
    at(""),
    at("/providers/Microsoft.Authorization/roleAssignments"),
    at("/providers/Microsoft.ContainerService/deploymentSafeguards/default"),
    sandbox.get([
      "namespace/billing",
      "deployment/invoices",
      "service/invoices",
      "secret/invoices",
      "pvc/invoices",
      "-n",
      "billing",
    ]),
    sandbox.get([`${WHOLE_CLUSTER},mutatingwebhookconfigurations,pods,secrets`, "--all-namespaces"]),
  ]);
  const objects = wide.map(
    ({ kind, metadata: { namespace = "", name, uid } }) => `${kind} ${namespace}/${name} ${uid}`,
  );
  return { cluster, grants, safeguards, billing: billing.items, objects };
}

async function pull() {
  const result = await sandbox.drydock(["pull", "dev", "--json"], { as: "reader" });
  succeeded(result);
  return JSON.parse(result.stdout);
}

beforeAll(async () => {
  sandbox = await startSandbox(folder, ["--existing-cluster"]);
  succeeded(await sandbox.kubectl(["rollout", "status", "-n", "billing", "deployment/invoices"]));
  before = await owners();
});

test("a reader pulls the cluster into a file that passes check", async () => {
  succeeded(await sandbox.drydock(["pull", "dev", "--cluster", sandbox.existingCluster], { as: "reader" }));
  pulled = parse(readFileSync(join(folder, FILE), "utf8"));
  expect(pulled.cluster.existing).toEqual({ name: "Shared_AKS", resourceGroup: "Platform_Team" });
  succeeded(await sandbox.drydock(["check", "dev"]));
});

test("an app in the owner's namespace is refused before anything is made", async () => {
  declare({ api: API, audit: { namespace: "billing", image: API.image } });
  const { code, output } = await sandbox.drydock(["up", "dev", "--yes"]);
  expect([code, output]).toEqual([1, expect.stringContaining("Namespace billing exists")]);
  expect(sandbox.armChanges()).toEqual([]);
});

test("a database and an app deploy, and a second plan is empty", async () => {
  declare({ api: API });
  succeeded(await sandbox.drydock(["up", "dev", "--yes"]));
  const { items } = await sandbox.get(["deployment/api", "clusters.postgresql.cnpg.io/main", "-n", "shop"]);
  expect(items).toMatchObject([
    { status: { availableReplicas: expect.any(Number) } },
    { status: { readyInstances: 1 } },
  ]);

  const plan = succeeded(await sandbox.drydock(["plan", "dev"]));
  expect(plan.match(/^dev-\S+: no changes$/gm)).toHaveLength(3);
});

test("a pull shows what was deployed, and a second one nothing more", async () => {
  expect((await pull()).added).not.toEqual([]);
  expect(await pull()).toMatchObject({ added: [], changed: [], removed: [] });
});

test("down removes all that is ours, and leaves the owner's as it was", async () => {
  const output = succeeded(await sandbox.drydock(["down", "dev", "--yes"]));
  expect(output).toContain("database main: it has no backups, so its data will be lost");
  expect(output).not.toMatch(/deletes the cluster|cluster: deleted/);

  expect(before.grants.value.length).toBeGreaterThan(1);
  expect(await owners()).toEqual(before);

  const changes = sandbox.armChanges().map(({ change, id }) => ({ change, id: id.toLowerCase() }));
  const theirs = [sandbox.existingCluster, ...before.grants.value.map(({ id }) => id), before.safeguards.id];
  expect(changes.filter(({ id }) => theirs.some((each) => each.toLowerCase() === id))).toEqual([]);
  const lastChange = new Map(changes.map(({ id, change }) => [id, change]));
  expect([...lastChange].filter(([, change]) => change !== "delete")).toEqual([]);
});
