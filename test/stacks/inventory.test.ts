import { UserAssignedIdentity } from "@cdktf/provider-azurerm/lib/user-assigned-identity";
import { App, Fn, TerraformHclModule, Testing } from "cdktf";
import { Construct } from "constructs";
import { readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { addEnvironment, ImageApp, loadEnvironment, Manifests } from "../../index";
import { Inventory } from "../../lib/inventory/inventory";
import { blocksOf, wantedDatabases } from "../../lib/inventory/stack-json";
import { project, scratch } from "../support/project";
import { EVERYTHING, synth } from "../support/synth";

const inventoryOf = ({ file }) => Inventory.read(dirname(file));
const writtenIn = (folder) => JSON.parse(readFileSync(join(folder, "inventory.json"), "utf8"));
const stacks = synth(EVERYTHING);

test.each(Object.entries(stacks))("%s has an entry for each resource and data source", (_layer, { file, json }) => {
  const { version, entries } = writtenIn(dirname(file));
  const addresses = blocksOf(json).map(({ address }) => address);
  expect([version, Object.keys(entries)]).toEqual([1, addresses.sort()]);
  expect(Object.values(entries).filter(({ kind }) => kind === "own")).toEqual([]);
});

test("an entry says what an address is, which key shapes it, and what it waits for", () => {
  expect(inventoryOf(stacks.software).entry("terraform_data.app-api_healthy")).toEqual({
    type: "terraform_data",
    kind: "app",
    name: "api",
    construct: "app-api",
    path: ["apps", "api"],
    role: "health",
    release: "helm_release.app-api",
    after: expect.arrayContaining(["helm_release.app-api"]),
  });
  expect(inventoryOf(stacks.infra).entry("azurerm_resource_group_template_deployment.cluster")).toMatchObject({
    role: "cluster",
    kubernetesVersion: "1.36",
  });
});

test("a stack with no inventory, as earlier releases wrote it, reads the same", () => {
  const meaning = ({ address, type, kind, name, role, release, kubernetesVersion, construct }) => ({
    ...{ address, type, kind, role, release, kubernetesVersion, construct },
    name: (kind === "operator" ? role === "health" : kind !== "platform") && name,
  });
  for (const stack of Object.values(synth(EVERYTHING))) {
    const written = inventoryOf(stack).blocks.map(meaning);
    rmSync(join(dirname(stack.file), "inventory.json"));
    expect(inventoryOf(stack).blocks.map(meaning)).toEqual(written);
  }
});

test("an address that only the state still has is understood", () => {
  const inventory = inventoryOf(stacks.software);
  expect(inventory.entry("helm_release.database-gone")).toMatchObject({ kind: "database", name: "gone" });
  expect(inventory.entry('terraform_data.app-gone_healthy["a.b"]')).toMatchObject({ kind: "app", role: "health" });
});

test("the project's own constructs are its own, whatever they are called", () => {
  const { infra, software } = synth({}, ({ infra, software }) => {
    const { name: resourceGroupName, location } = infra.resourceGroup;
    new UserAssignedIdentity(infra, "database-reports", { name: "id", resourceGroupName, location });
    const props = { cluster: software.cluster, namespace: "default", image: "a:1", pool: software.pool("platform") };
    new ImageApp(new Construct(software, "team"), "app-tool", { ...props, name: "tool" });
  });
  expect(inventoryOf(infra).entry("azurerm_user_assigned_identity.database-reports")).toMatchObject({
    kind: "own",
    name: "database-reports",
    after: ["azurerm_resource_group.group"],
  });
  expect(inventoryOf(software).entry("terraform_data.team_app-tool_healthy")).toMatchObject({
    kind: "own",
    name: "team_app-tool",
    role: "health",
    release: "helm_release.team_app-tool",
  });
});

test("what the project adds inside a construct of the platform is its own", () => {
  const { software } = synth({}, ({ software }) => {
    const pool = software.pool("platform");
    const props = { cluster: software.cluster, namespace: "default", image: "a:1", pool };
    new ImageApp(pool, "agent", { ...props, name: "agent" });
  });
  const agent = inventoryOf(software).entry("helm_release.pool-platform_agent");
  expect(agent).toMatchObject({ kind: "own", name: "pool-platform_agent", construct: "agent" });
  expect(agent.path).toBeUndefined();
});

describe("a module", () => {
  test("is named as Terraform names it, and comes after what any part of an expression mentions", () => {
    const { infra } = synth({}, ({ infra }) => {
      const [first, plain] = ["first", "plain"].map((id) => new TerraformHclModule(infra, id, { source: "a/b/c" }));
      const tags = Fn.merge([{ a: { b: "c" } }, first.get("tags")]);
      const variables = { tags, text: `{$\${module.${plain.friendlyUniqueId}.a}} module.plain.a` };
      new TerraformHclModule(new Construct(infra, "team"), "second", { source: "a/b/c", variables });
    });
    expect(inventoryOf(infra).entry("module.team_second")).toMatchObject({
      name: "team_second",
      after: ["module.first"],
    });
  });

  test("may not share its name with another, since CDKTF would merge the two", () => {
    const add = ({ infra }) => ["a b", "a.b"].map((id) => new TerraformHclModule(infra, id, { source: "a/b/c" }));
    expect(() => synth({}, add)).toThrow("are both module.a-b: rename one");
  });

  test("may take from a resource that takes from it, as Terraform allows", () => {
    const { infra } = synth({}, ({ infra }) => {
      const module = new TerraformHclModule(infra, "names", { source: "a/b/c" });
      const props = { name: module.getString("name"), resourceGroupName: "rg", location: "westus3" };
      module.set("principal", new UserAssignedIdentity(infra, "reports", props).principalId);
    });
    expect(inventoryOf(infra).entry("module.names")).toMatchObject({
      type: "module",
      kind: "own",
      after: ["azurerm_user_assigned_identity.reports"],
    });
  });

  test("does not stand for the gate just because one of its inputs waits for it", () => {
    const add = ({ software }) => {
      const module = new TerraformHclModule(software, "names", { source: "a/b/c" });
      module.set("gate", "${terraform_data.gate.id}");
      const objects = [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" } }];
      const props = { cluster: software.cluster, name: "a", objects, namespace: module.getString("namespace") };
      new Manifests(software, "a", props);
    };
    expect(() => synth({}, add)).toThrow("does not wait for the PolicyGate");
  });
});

test("an App of one's own gets inventories too, and a snapshot holds none of it", () => {
  const app = new App({ outdir: scratch() });
  const { software } = addEnvironment(app, loadEnvironment("dev", project()));
  expect(Testing.synth(software)).not.toContain("inventory");
  app.synth();
  expect(writtenIn(join(app.outdir, "stacks", "dev-software")).entries["terraform_data.gate"].role).toBe("gate");
});

test("a database whose settings only Terraform knows is not taken for one that has left the stack", () => {
  const { software } = synth({}, ({ software }) => {
    const spec = { instances: Fn.lengthOf(["a"]) };
    const objects = [{ apiVersion: "postgresql.cnpg.io/v1", kind: "Cluster", metadata: { name: "own" }, spec }];
    new Manifests(software, "own", {
      cluster: software.cluster,
      name: "own",
      objects,
      dependsOn: [software.gate.passed],
    });
  });
  expect(() => wantedDatabases({ config: software.json })).toThrow(/settings of the database in helm_release.own/);
});
