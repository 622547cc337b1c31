import { CALLER, mockAzure, refusal } from "../support/azure-mock";
import { drydock } from "../support/cli";
import { MINIMAL, project } from "../support/project";

const providers = `/subscriptions/${CALLER}/resourceGroups/shared/providers`;
const REGISTRY = `${providers}/Microsoft.ContainerRegistry/registries/contoso`;
const VAULT = `${providers}/Microsoft.KeyVault/vaults/kv-shared`;
const FILE = {
  registries: [REGISTRY],
  keyVault: { id: VAULT },
  secrets: { payments: { keys: { key: { keyVault: "Payments-Key" } } } },
  apps: {
    api: {
      namespace: "shop",
      image: "a:1",
      envFrom: ["payments"],
      identity: { roles: [{ role: "Reader", on: VAULT }] },
    },
  },
};
const vault = (properties) => ({
  body: { properties: { tenantId: MINIMAL.tenantId, enableRbacAuthorization: true, ...properties } },
});
const SOUND = {
  [MINIMAL.subscriptionId]: { body: { state: "Enabled" } },
  contoso: { body: { properties: { loginServer: "contoso.azurecr.io" } } },
  "kv-shared": vault(),
  secrets: { body: { value: [{ name: "payments-key" }] } },
  roleDefinitions: { body: { value: [{ name: CALLER }] } },
};

/** Azure answers by the last part of each path. */
async function doctor(answers = {}, file = FILE) {
  const { variables } = await mockAzure(
    ({ path }) => ({ ...SOUND, ...answers })[path.split("/").at(-1)] ?? refusal(404, "NotFound"),
  );
  const { stdout } = await drydock(project({ dev: file }), ["doctor", "--json", "--layer", "infra-access"], {
    env: variables,
  });
  const named = JSON.parse(stdout).checks.filter(({ name }) => /^(registry|key vault|role of)/.test(name));
  return named.map(({ status, name, found, fix = [] }) => `${status} ${name}: ${[found, ...fix].join("; ")}`);
}

test.concurrent("finds what the file names", async () => {
  expect((await doctor()).map((line) => line.split(":")[0])).toEqual([
    "ok registry contoso",
    "ok key vault",
    "ok role of api",
  ]);
});

test.concurrent.each([
  [{ contoso: refusal(404, "NotFound") }, /^warn registry contoso: .* does not exist/],
  [{ contoso: refusal(403, "AuthorizationFailed") }, /^warn registry contoso: not checked/],
  [{ "kv-shared": vault({ enableRbacAuthorization: false }) }, /^fail key vault: it uses access policies/],
  [{ "kv-shared": vault({ tenantId: CALLER }) }, /^fail key vault: it trusts the tenant/],
  [
    { secrets: { body: { value: [] } } },
    /^warn key vault: .*az keyvault secret set --vault-name kv-shared --name Payments-Key/,
  ],
  [{ roleDefinitions: { body: { value: [] } } }, /^fail role of api: Azure has no role called "Reader"/],
])("reports one problem %#", async (answers, problem) => {
  expect((await doctor(answers)).filter((line) => !line.startsWith("ok"))).toEqual([expect.stringMatching(problem)]);
});

test.concurrent("names the values that a vault of ours will need", async () => {
  expect((await doctor({}, { ...FILE, keyVault: true }))[1]).toMatch(
    /^warn key vault: kvdemodev\w+ is not made yet.* --name Payments-Key/,
  );
});
