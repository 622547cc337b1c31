import { readFileSync } from "node:fs";
import { isPrivileged, blocksOf } from "../../lib/inventory/stack-json";
import { EVERYTHING, synth } from "../support/synth";

const all = synth(EVERYTHING);
const layers = Object.entries(all);
const reversed = (map) => Object.fromEntries(Object.entries(map).reverse());

test.each(Object.entries(synth({ databases: { main: { namespace: "shop" } } })))("snapshot of %s", (_layer, stack) => {
  expect(stack.addresses.length).toBeGreaterThan(0);
  expect(stack.json).toMatchSnapshot();
});

// Users' state is keyed by these. Add to the file freely; changing a line takes a `moved` block.
test("resource addresses are the released ones", () => {
  const addresses = layers.flatMap(([layer, stack]) => stack.addresses.sort().map((address) => `${layer} ${address}`));
  expect(addresses).toEqual(readFileSync(`${__dirname}/addresses.txt`, "utf8").trim().split(/\r?\n/));
});

describe("invariants", () => {
  test("2: the same file gives the same bytes in any folder, in any order of entries", () => {
    const { apps, databases, pools } = EVERYTHING;
    const again = synth({
      ...EVERYTHING,
      apps: reversed(apps),
      databases: reversed(databases),
      pools: reversed(pools),
    });
    for (const [layer, stack] of layers) {
      expect(readFileSync(again[layer].file, "utf8")).toBe(readFileSync(stack.file, "utf8"));
    }
  });

  test.each(layers)("3: %s uses only declared inputs", (_layer, { json }) => {
    expect(JSON.stringify(json)).not.toMatch(/azurerm_client_config|config_path|terraform_remote_state|timestamp\(/);
    expect(json.provider.azurerm[0]).toMatchObject({
      subscription_id: expect.any(String),
      tenant_id: expect.any(String),
    });
    expect(json.terraform.backend.local.path).toMatch(/^\.\.\/\.\.\/\.\.\/\.drydock\/state\/dev-[a-z-]+\.tfstate$/);
  });

  test("7: each layer touches only its own domain", () => {
    const managed = (stack) => blocksOf(stack.json).filter((b) => b.mode === "resource" && b.type !== "terraform_data");
    expect(managed(all.infra).filter((block) => isPrivileged(block) || !block.type.startsWith("azurerm_"))).toEqual([]);
    expect(managed(all.access).filter((block) => !isPrivileged(block))).toEqual([]);
    expect(managed(all.software).filter((block) => !/^(helm|kubernetes)_/.test(block.type))).toEqual([]);
  });

  test("8: no hook, sleep or shell orders anything", () => {
    const { software } = all;
    expect(JSON.stringify(software.json)).not.toMatch(/helm\.sh\/hook|sync-wave|time_sleep/);
    expect(software.values("cert-manager").startupapicheck).toEqual({ enabled: false });
    for (const { provisioner } of software.ofType("terraform_data")) {
      expect(provisioner).toEqual([{ "local-exec": expect.objectContaining({ interpreter: ["node"] }) }]);
    }
  });
});

test("access comes first, then namespaces, then the gate, then everything else", () => {
  const { software } = all;
  const first = ["terraform_data.namespaces_access", "helm_release.namespaces"];
  expect(software.upstream("terraform_data.gate").sort()).toEqual(first.toSorted());
  const rest = software.addresses.filter((address) => ![...first, "terraform_data.gate"].includes(address));
  for (const address of rest) expect(software.upstream(address)).toContain("terraform_data.gate");
});

test("adding an app changes no address and no lower layer", () => {
  const extra = { namespace: "shop", image: "example.com/extra:1.0", database: "main", host: "extra.example.com" };
  const more = synth({ ...EVERYTHING, apps: { extra, ...EVERYTHING.apps } });
  expect(more.infra.json).toEqual(all.infra.json);
  expect(more.access.json).toEqual(all.access.json);
  expect(more.software.addresses).toEqual(expect.arrayContaining(all.software.addresses));
  expect(more.software.block("terraform_data.gate")).toEqual(all.software.block("terraform_data.gate"));
});

test("remote state is locked by Entra sign-in, with infra-access in a container of its own", () => {
  const stacks = synth({ state: { resourceGroup: "rg-state", storageAccount: "ststate" } });
  const backends = Object.values(stacks).map(({ json }) => json.terraform.backend.azurerm);
  expect(backends.map((backend) => `${backend.container_name}/${backend.key}`)).toEqual([
    "tfstate/demo/dev/infra.tfstate",
    "tfstate-access/demo/dev/infra-access.tfstate",
    "tfstate/demo/dev/software.tfstate",
  ]);
  for (const backend of backends)
    expect(backend).toMatchObject({ use_azuread_auth: true, storage_account_name: "ststate" });
});

test("protect makes Terraform refuse to destroy the cluster's group and each database", () => {
  const protectedIn = (stack) => stack.addresses.filter((address) => stack.block(address).lifecycle?.prevent_destroy);
  const guarded = synth({ ...EVERYTHING, protect: true });
  expect(protectedIn(guarded.infra)).toEqual(["azurerm_resource_group.group"]);
  expect(protectedIn(guarded.software)).toEqual([
    "helm_release.database-copy",
    "helm_release.database-main",
    "terraform_data.data_protected",
  ]);
  // Unlike a release's block, this one stays when an entry is removed, even the last.
  expect(Object.keys(guarded.software.block("terraform_data.data_protected").for_each)).toEqual([
    "reports/copy",
    "shop/main",
  ]);
  expect(synth({ protect: true }).software.block("terraform_data.data_protected").for_each).toEqual({});
  expect(layers.flatMap(([, stack]) => protectedIn(stack))).toEqual([]);
});

test.each([
  ["nothing", {}, []],
  ["a database", { databases: { main: { namespace: "shop" } } }, ["cloudnative-pg"]],
  [
    "a backup",
    { databases: { main: { namespace: "shop", backup: {} } } },
    ["cert-manager", "cloudnative-pg", "plugin-barman-cloud"],
  ],
  ["a zone but no host", { dns: EVERYTHING.dns }, []],
  ["a host", { apps: { api: { ...EVERYTHING.apps.api, database: undefined } } }, ["cert-manager"]],
  [
    "a host in a zone",
    { dns: EVERYTHING.dns, apps: { api: { ...EVERYTHING.apps.api, database: undefined } } },
    ["cert-manager", "external-dns"],
  ],
])("with %s, only the operators that it needs are installed, each in a gated namespace", (_name, settings, charts) => {
  const { software } = synth(settings);
  const operators = software.ofType("helm_release").filter(({ repository }) => repository);
  expect(operators.map(({ chart }) => chart).sort()).toEqual(charts);
  expect(software.task("gate").namespaces).toEqual(expect.arrayContaining(operators.map(({ namespace }) => namespace)));
});
