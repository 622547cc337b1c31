import { readFileSync } from "node:fs";
import { join } from "node:path";
import { azureNames, loadEnvironment } from "../../index";
import { essentialEdges, sortGraph, upstreamOf } from "../../lib/model/graph";
import { fewestNodes, modelOf } from "../../lib/model/model";
import { OPERATORS } from "../../lib/model/operators";
import { rightsOf } from "../../lib/model/rights";
import { project, ROOT } from "../support/project";
import { EVERYTHING, guid, synth } from "../support/synth";

const model = (settings) => modelOf(loadEnvironment("dev", project({ dev: settings })));
const everything = model(EVERYTHING);
const { infra, access, software } = synth(EVERYTHING);
const app = { namespace: "shop", image: "example.com/a:1" };
const site = { ...app, host: "a.example.com" };

test("each workload has a kind, and comes after its database and what it names", () => {
  expect(everything.workloads.map(({ kind, name, after }) => [kind, name, ...after].join(" "))).toEqual([
    "database main",
    "database copy",
    "image api main",
    "image worker api",
    "chart search",
  ]);
  expect(everything.routed.map(({ route }) => route)).toEqual([
    { host: "api.example.com", service: "api", port: 8080 },
  ]);
});

test("a pool needs a node in each zone of its databases, and one for apps", () => {
  expect(["platform", "batch", "unused"].map((pool) => fewestNodes(everything, pool))).toEqual([3, 1, 0]);
});

test.each([
  ["an app", { apps: { a: app } }, []],
  ["a database", { databases: { main: { namespace: "shop" } } }, ["cloudnative-pg"]],
  [
    "a backup",
    { databases: { main: { namespace: "shop", backup: {} } } },
    ["cloudnative-pg", "plugin-barman-cloud", "cert-manager"],
  ],
  ["a host", { apps: { a: site } }, ["cert-manager"]],
  ["a zone with no host", { dns: EVERYTHING.dns, apps: { a: app } }, []],
  ["a host in a zone", { dns: EVERYTHING.dns, apps: { a: site } }, ["cert-manager", "external-dns"]],
])("%s brings the operators that the stack installs", (_what, settings, operators) => {
  expect(model(settings).operators).toEqual(operators);
  const charts = synth(settings)
    .software.ofType("helm_release")
    .map(({ chart }) => chart);
  expect(charts.filter((chart) => chart in OPERATORS).sort()).toEqual(operators.toSorted());
});

test("the stacks hold the model's namespaces, identities and grants", () => {
  const { meshed, platform } = everything.namespaces;
  expect(software.task("gate").namespaces).toEqual([...meshed, ...platform].sort());
  const identities = infra.ofType("azurerm_user_assigned_identity").map(({ name }) => name);
  expect(identities.sort()).toEqual(everything.identities.map(({ name }) => name).sort());
  const granted = everything.grants.map(({ id }) => access.block(`azurerm_role_assignment.${id}`).role_definition_name);
  expect(granted).toEqual(everything.grants.map(({ role }) => role));
  expect(granted).toHaveLength(8);
});

test("infra-access asks for the right to grant in each group that a grant reaches", () => {
  const rights = rightsOf(everything.environment, "infra-access").filter(({ role }) => role.endsWith("Administrator"));
  expect(rights.map(({ scope }) => scope.split("/").at(-1))).toEqual(["rg-demo-dev", "rgb-demo-dev", "rg-dns"]);
  expect(rights[2].scope).toContain(guid(9));
});

test("the exported names are those in the stacks", () => {
  const names = azureNames(everything.environment);
  expect(infra.ofType("azurerm_resource_group").map(({ name }) => name)).toContain(names.resourceGroup);
  expect(infra.template("cluster").resources[0]).toMatchObject({
    name: names.cluster,
    properties: { nodeResourceGroup: names.nodeResourceGroup },
  });
  expect(software.object("ObjectStore", "main").spec.configuration.destinationPath).toContain(
    `${names.backupAccount}.blob.core.windows.net/${names.backupContainer("main")}`,
  );
});

test("every operator is a key of the file's schema", () => {
  const { properties } = JSON.parse(readFileSync(join(ROOT, "environment.schema.json"), "utf8"));
  expect(Object.keys(properties.charts.properties)).toEqual(Object.keys(OPERATORS));
});

describe("a graph", () => {
  const graph = new Map(Object.entries({ d: ["a", "c"], c: ["b"], b: ["a"], a: [], alone: ["unknown"] }));

  test("is sorted with each node after those that it needs", () => {
    expect(sortGraph(graph)).toEqual({ order: ["a", "b", "c", "d", "alone"], cycles: [] });
  });

  test("has edges that others imply", () => {
    expect([...upstreamOf(graph, ["c"])]).toEqual(["b", "a"]);
    expect(essentialEdges(graph, "d")).toEqual(["c"]);
  });

  test("keeps the edges into and out of a cycle", () => {
    const looped = new Map(Object.entries({ a: ["first", "b"], b: ["a"], last: ["a", "b"] }));
    expect(["a", "b", "last"].map((node) => essentialEdges(looped, node))).toEqual([["first", "b"], ["a"], ["a", "b"]]);
  });

  test("names each cycle by its members alone", () => {
    const { cycles } = sortGraph(new Map(Object.entries({ start: ["a"], a: ["b"], b: ["a"], self: ["self"] })));
    expect(cycles).toEqual([["a", "b"], ["self"]]);
  });
});
