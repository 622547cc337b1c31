import { readFileSync, rmSync } from "node:fs";
import { project, writeEnvironment } from "../support/project";
import { startSandbox } from "../support/sandbox";

// Data, a lost state and a teardown, in a cluster that somebody else made. The tests build on each other.

const CREATOR = "5a9db0c5-0000-4000-8000-000000000001";
const ATTACHED = {
  location: "westus2",
  cluster: { existing: { name: "Shared_AKS", resourceGroup: "Platform_Team" } },
  access: { clusterAdmins: [{ id: CREATOR, type: "User" }] },
  namespaces: { shop: { mesh: false } },
};
const folder = project({
  dev: {
    ...ATTACHED,
    databases: { main: { namespace: "shop", instances: 1, backup: true, databases: ["orders"] } },
    apps: { queue: { namespace: "shop", image: "example.com/queue:1.0", volumes: { "/data": "1Gi" } } },
  },
});
let sandbox, before;

function succeeded({ code, output }) {
  if (code !== 0) throw new Error(`exit ${code}:\n${output}`);
  return output;
}
const run = async (...args) => succeeded(await sandbox.drydock([...args, "--yes"]));
const names = async (kinds) => (await sandbox.get([kinds])).items.map(({ metadata }) => metadata.name);
const WIDE = "namespaces,pv,crds";

beforeAll(async () => {
  sandbox = await startSandbox(folder, ["--existing-cluster"]);
  succeeded(await sandbox.kubectl(["rollout", "status", "-n", "billing", "deployment/invoices"]));
  before = await names(WIDE);
  await run("up", "dev");
});

test("down --layer software keeps the data, and up finds it ours with no state to say so", async () => {
  const deployed = await names(WIDE);
  expect(await run("down", "dev", "--layer", "software")).toContain("database main in namespace shop, stopped");
  expect(await names(WIDE)).toEqual(deployed);
  await run("up", "dev", "--layer", "software");
  expect(await names(WIDE)).toEqual(deployed);
});

test("down refuses a lost state, and up takes back what is ours", async () => {
  rmSync(`${sandbox.home}/state/dev-software.tfstate`);
  const { code, output } = await sandbox.drydock(["down", "dev", "--yes"]);
  expect([code, output]).toEqual([1, expect.stringContaining("its releases are in the cluster")]);
  await run("up", "dev", "--layer", "software");
});

test("down backs up, removes all that is ours, and leaves a CRD that somebody else has come to use", async () => {
  const metadata = { name: "theirs", namespace: "billing" };
  const issuer = { apiVersion: "cert-manager.io/v1", kind: "Issuer", metadata, spec: { selfSigned: {} } };
  succeeded(await sandbox.kubectl(["create", "-f", "-"], { input: JSON.stringify(issuer) }));

  const output = await run("down", "dev");
  expect(output).toContain("database main: its last WAL is archived");
  expect(output).toContain("app queue: its disks at /data have no backup");
  expect(output).toContain("the CRD issuers.cert-manager.io, as Issuer billing/theirs would go with it");
  expect(output).toContain("the backups of main");
  expect((await names(WIDE)).sort()).toEqual([...before, "issuers.cert-manager.io"].sort());
  await sandbox.get(["issuer/theirs", "-n", "billing"]);
});

describe("for an admin whose only role on the cluster is ours", () => {
  const API = { namespace: "shop", image: "example.com/api:1.0" };
  const group = () => sandbox.existingCluster.replace(/Platform_Team.*/, "rg-demo-small");

  beforeAll(async () => {
    const grants = await sandbox.arm(
      "GET",
      `${sandbox.existingCluster}/providers/Microsoft.Authorization/roleAssignments`,
    );
    const isOnCluster = ({ scope }) => scope.toLowerCase() === sandbox.existingCluster.toLowerCase();
    const { id } = grants.body.value.find(
      ({ properties }) => properties.principalId === CREATOR && isOnCluster(properties),
    );
    await sandbox.arm("DELETE", id);
    writeEnvironment(folder, "small", { ...ATTACHED, apps: { api: API } });
  });

  test("an app alone needs no exemption, and down deletes its namespace before that role", async () => {
    expect(await run("up", "small")).not.toContain("exemption");
    succeeded(await sandbox.drydock(["status", "small", "--no-plan"]));
    expect(await run("down", "small")).toMatch(
      /its namespaces and their disks are gone[^]*revoke role "[\w ]+RBAC Cluster Admin"/,
    );
  });

  test("down clears the cluster after our group was deleted by hand, though the state has no lookup", async () => {
    await run("up", "small");
    writeEnvironment(folder, "small", { ...ATTACHED, apps: { api: { ...API, image: "example.com/api:1.1" } } });
    await run("up", "small");
    expect(readFileSync(`${sandbox.home}/state/small-software.tfstate`, "utf8")).not.toContain('"mode": "data"');
    await sandbox.arm("DELETE", group());
    await run("down", "small", "--layer", "software");
    expect((await sandbox.get(["deployments", "-n", "shop"])).items).toEqual([]);
  });

  test("down removes our group after the owner has deleted the cluster", async () => {
    await run("up", "small");
    await sandbox.arm("DELETE", sandbox.existingCluster);
    await run("down", "small");
    expect((await sandbox.arm("GET", group())).status).toBe(404);
  });
});
