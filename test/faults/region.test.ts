import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadEnvironment } from "../../lib/config/load";
import { clusterId } from "../../lib/model/names";
import { project, writeEnvironment } from "../support/project";
import { startSandbox } from "../support/sandbox";
import { exits } from "./runs";

const folder = project({
  dev: { cluster: { istioRevisions: ["asm-1-32"], systemPool: { vmSize: "Standard_D4_v3" } } },
});
let sandbox;
beforeAll(async () => (sandbox = await startSandbox(folder)));

const questions = () => sandbox.armCalls().filter(({ path }) => /\/(usages|skus|kubernetesVersions)\b/.test(path));

test("doctor and up say what the region rules out, and nothing is written", async () => {
  const found = /system pool: Standard_D4_v3 cannot hold[^]*Istio revisions: eastus2 does not offer asm-1-32/;
  expect((await exits(1, sandbox, "doctor dev --layer infra")).stdout).toMatch(found);
  const { stderr } = await exits(1, sandbox, "up dev --yes");
  expect(stderr).toMatch(found);
  expect(stderr).toContain("the sandbox's region offers a fixed list");
  expect(sandbox.armCalls().filter(({ method }) => ["PUT", "PATCH", "DELETE"].includes(method))).toEqual([]);
});

test("once the cluster exists, up asks no more and changes nothing, and azurerm reads its kubelet identity", async () => {
  writeEnvironment(folder, "dev");
  await exits(0, sandbox, "up dev --yes --layer infra", { as: "contributor" });
  const asked = questions().length;
  expect(asked).toBeGreaterThan(0);
  expect((await exits(0, sandbox, "up dev --yes --layer infra")).stderr).toContain("up, with no changes");
  expect(questions()).toHaveLength(asked);

  await exits(0, sandbox, "up dev --yes --layer infra-access");
  const { resources } = JSON.parse(readFileSync(join(sandbox.home, "state", "dev-infra-access.tfstate"), "utf8"));
  const [{ attributes }] = resources.find(({ type }) => type === "azurerm_kubernetes_cluster").instances;
  const { body } = await sandbox.arm("GET", clusterId(loadEnvironment("dev", folder)));
  expect(attributes).toMatchObject({
    azure_policy_enabled: true,
    kubelet_identity: [{ object_id: body.properties.identityProfile.kubeletidentity.objectId }],
  });
});
