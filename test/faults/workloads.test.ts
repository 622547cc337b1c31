import { setTimeout as sleep } from "node:timers/promises";
import { clusterId } from "../../lib/model/names";
import { MINIMAL, project, writeEnvironment } from "../support/project";
import { startSandbox } from "../support/sandbox";
import { app, bareTerraform, exits, identityOf } from "../support/workloads";

// One environment over its life, which each test takes a step further.

const CLUSTER = clusterId({ ...MINIMAL, name: "dev" });
const [OLD, NEW] = ["asm-1-30", "asm-1-31"];
const DATABASE = { namespace: "shop", instances: 2 };

let settings = {
  cluster: { istioRevisions: [OLD] },
  gate: { settle: "1s" },
  databases: { main: { ...DATABASE, timeout: "12s" } },
  apps: { api: app({ database: "main" }), web: app({ namespace: "front" }) },
};
const folder = project({ dev: settings });
let sandbox;
let data;

const change = (changed) => writeEnvironment(folder, "dev", (settings = { ...settings, ...changed }));
const up = (...flags) => sandbox.drydock(["up", "dev", "--yes", ...flags]);
const downSoftware = () => exits(0, sandbox.drydock(["down", "dev", "--yes", "--layer", "software"]));
const database = () => sandbox.get(["clusters.postgresql.cnpg.io/main", "-n", "shop"]);
const scaleOperator = (replicas) =>
  exits(0, sandbox.kubectl(["scale", "-n", "cnpg-system", "deployment/cloudnative-pg", `--replicas=${replicas}`]));
const poolNodes = async () => (await sandbox.get(["nodes", "-l", "workload=platform"])).items;

beforeAll(async () => {
  sandbox = await startSandbox(folder, ["--fault", "database-never-ready"]);
});

describe("a database that times out on its first start", () => {
  test("holds back its app, and says what it last saw", async () => {
    const { stderr } = await exits(4, up());
    expect(stderr).toMatch(
      /database shop\/main: timed out after 12s\s+last seen: .*pod main-1 is running but not ready/,
    );
    expect((await sandbox.get(["deployments", "-n", "shop"])).items).toEqual([]);
    data = await identityOf(sandbox, "main");
    expect(data).toHaveLength(4);
  });

  test("cannot hibernate, and still does not block the teardown", async () => {
    expect((await downSoftware()).stderr).toContain("too unhealthy to hibernate");
    expect(await poolNodes()).toEqual([]);
    expect(await identityOf(sandbox, "main")).toEqual(data);
  });

  test("comes up as the same database, with its disruption budgets", async () => {
    await sandbox.fault("--clear", "database-never-ready");
    change({ databases: { main: DATABASE } });
    await exits(0, up("--layer", "software"));
    expect(await identityOf(sandbox, "main")).toEqual(expect.arrayContaining(data));
    data = await identityOf(sandbox, "main");
    expect(await database()).toMatchObject({ spec: { enablePDB: true }, status: { readyInstances: 2 } });
  });
});

test("a change to a database waits while the operator's webhook does not answer", async () => {
  await scaleOperator(0);
  change({ databases: { main: { ...DATABASE, parameters: { max_connections: "200" } } } });
  const applying = bareTerraform(sandbox, "software", "apply");
  await Promise.race([applying, sleep(15_000)]);
  await scaleOperator(1);
  expect((await exits(0, applying)).stdout).toContain("failed calling webhook");
  expect((await database()).spec.postgresql.parameters.max_connections).toBe("200");
});

test("down stops a healthy database, and up wakes it", async () => {
  await downSoftware();
  expect((await database()).metadata.annotations["cnpg.io/hibernation"]).toBe("on");
  expect(await poolNodes()).toEqual([]);
  await exits(0, up("--layer", "software"));
  expect((await database()).status.readyInstances).toBe(2);
  expect(await identityOf(sandbox, "main")).toEqual(data);
});

describe("changes that reach through all three layers", () => {
  const excluded = async () =>
    (await sandbox.arm("GET", `${CLUSTER}/providers/Microsoft.ContainerService/deploymentSafeguards/default`)).body
      .properties.excludedNamespaces;
  const tryLatest = () => sandbox.kubectl(["run", "-n", "legacy", "old", "--image=nginx:latest", "--dry-run=server"]);
  const revisions = async () => {
    const { items } = await sandbox.get(["namespace/front", "namespace/shop"]);
    const pods = (await sandbox.get(["pods", "-A", "-l", "app.kubernetes.io/name in (web,api)"])).items;
    return {
      cluster: (await sandbox.arm("GET", CLUSTER)).body.properties.serviceMeshProfile.istio.revisions.toSorted(),
      namespaces: items.map(({ metadata }) => metadata.labels["istio.io/rev"]),
      pods: pods
        .filter(({ metadata }) => !metadata.deletionTimestamp)
        .map(({ metadata }) => metadata.annotations["drydock/istio-revision"]),
    };
  };

  test("a Safeguards exclusion is confirmed by the gate, and an Istio canary moves one namespace", async () => {
    change({
      safeguards: { excludedNamespaces: ["legacy"] },
      cluster: { istioRevisions: [OLD, NEW], canaryNamespaces: ["front"] },
    });
    expect((await exits(0, up())).stderr).toContain("gate: passed");
    expect(await excluded()).toEqual(["legacy"]);
    await exits(0, tryLatest());
    expect(await revisions()).toEqual({ cluster: [OLD, NEW], namespaces: [NEW, OLD], pods: [NEW, OLD] });
  });

  test("the last exclusion is emptied, and the canary ends on the new revision", async () => {
    change({ safeguards: {}, cluster: { istioRevisions: [NEW] } });
    await exits(0, up());
    expect(await excluded()).toEqual([]);
    // Policy takes a moment to return, and no workload waits for it in that namespace.
    for (let tries = 0; tries < 40 && (await tryLatest()).code === 0; tries++) await sleep(500);
    expect((await exits(1, tryLatest())).stderr).toContain("latest");
    expect(await revisions()).toEqual({ cluster: [NEW], namespaces: [NEW, NEW], pods: [NEW, NEW] });
  });
});

test("up puts back a namespace and an operator that were deleted by hand", async () => {
  await exits(0, sandbox.kubectl(["delete", "-n", "cnpg-system", "deployment/cloudnative-pg", "namespace/front"]));
  const status = () => sandbox.drydock(["status", "dev", "--layer", "software", "--no-plan"]);
  const { stdout } = await exits(1, status());
  expect(stdout).toContain("Namespace front has been deleted");
  expect(stdout).toContain("Deployment cnpg-system/cloudnative-pg has been deleted");
  await exits(0, up("--layer", "software"));
  await exits(0, status());
  expect((await sandbox.get(["deployment/web", "-n", "front"])).status.availableReplicas).toBe(1);
});

test("an immutable setting is refused before anything is applied", async () => {
  const before = sandbox.armCalls().length;
  writeEnvironment(folder, "dev", {
    ...settings,
    tags: { team: "a" },
    network: { serviceCidr: "10.9.0.0/16", dnsServiceIp: "10.9.0.10" },
  });
  expect((await exits(1, up())).stderr).toMatch(/cannot change: it is 10\.0\.0\.0\/16/);
  expect(
    sandbox
      .armCalls()
      .slice(before)
      .filter(({ method }) => ["PUT", "PATCH", "DELETE"].includes(method)),
  ).toEqual([]);
});

test("with protect, Terraform itself refuses to destroy the cluster or the data", async () => {
  change({ protect: true });
  for (const layer of ["software", "infra"]) {
    expect((await exits(1, bareTerraform(sandbox, layer, "destroy"))).stderr).toContain("prevent_destroy");
  }
  expect(await identityOf(sandbox, "main")).toEqual(data);
});

test("with the operator down, a teardown stops the database itself", async () => {
  change({ protect: false });
  await scaleOperator(0);
  await downSoftware();
  expect(await poolNodes()).toEqual([]);
  expect(await identityOf(sandbox, "main")).toEqual(data);
});
