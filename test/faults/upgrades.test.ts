import { loadEnvironment } from "../../lib/config/load";
import { clusterId } from "../../lib/model/names";
import { project, writeEnvironment } from "../support/project";
import { startSandbox } from "../support/sandbox";
import { EVERYTHING, OWN_VNET } from "../support/synth";
import { exits } from "./runs";

// One private cluster in the customer's network, with every optional part of the two Azure layers, lives through these.
const cluster = { private: true, maintenance: EVERYTHING.cluster.maintenance };
const settings = { ...EVERYTHING, network: { vnet: OWN_VNET }, cluster };
const folder = project({ dev: settings });
const id = clusterId(loadEnvironment("dev", folder));
let sandbox;
beforeAll(async () => (sandbox = await startSandbox(folder)));

const get = async (path = "") => (await sandbox.arm("GET", id + path)).body;
const planned = async (layer) =>
  JSON.parse((await exits(0, sandbox, `plan dev --json --layer ${layer}`)).stdout)[0].changes;

test("a Contributor and the security team deploy it, and a second plan is empty", async () => {
  await exits(0, sandbox, "up dev --yes --layer infra", { as: "contributor" });
  await exits(0, sandbox, "up dev --yes --layer infra-access", { as: "security" });
  expect(await get()).toMatchObject({
    identity: { type: "UserAssigned" },
    properties: { apiServerAccessProfile: { enablePrivateCluster: true } },
  });
  const window = await get("/maintenanceConfigurations/aksManagedAutoUpgradeSchedule");
  expect(window.properties.maintenanceWindow.startTime).toBe("02:00");
  expect([await planned("infra"), await planned("infra-access")]).toEqual([[], []]);
});

test("after AKS has upgraded itself, a new tag asks for no downgrade", async () => {
  await sandbox.fault("auto-upgrade");
  const { currentKubernetesVersion, resourceUID } = (await get()).properties;
  expect(currentKubernetesVersion).toMatch(/^1\.37\./);

  writeEnvironment(folder, "dev", { ...settings, tags: { changed: "yes" } });
  await exits(0, sandbox, "up dev --yes --layer infra");
  expect(await get()).toMatchObject({
    tags: { changed: "yes" },
    properties: { currentKubernetesVersion, resourceUID },
  });
  expect(await planned("infra")).toEqual([]);
});

test.each([
  ["a skipped minor version", { kubernetesVersion: "1.39" }, "cannot skip a minor version"],
  ["an Istio revision without a canary", { istioRevisions: ["asm-1-32"] }, "Istio cannot go straight"],
])("%s is refused before anything is written", async (_name, change, message) => {
  const writes = () => sandbox.armCalls().filter(({ method }) => ["PUT", "PATCH", "DELETE"].includes(method));
  const before = writes();
  writeEnvironment(folder, "dev", { ...settings, cluster: { ...cluster, ...change } });
  expect((await exits(1, sandbox, "up dev --yes --layer infra")).stderr).toContain(message);
  expect(writes()).toEqual(before);
});
