import { evaluate } from "../../../sandbox/arm/expressions";
import { CLUSTER, cluster, DEPLOYMENT, deployment, GROUP, standIn, SUBSCRIPTION, withCluster } from "./stand-in";

const TYPE = "Microsoft.ContainerService/managedClusters";
const aks = (properties) => ({ type: TYPE, apiVersion: "2026-04-01", name: "aks", ...cluster(properties) });
const window = { type: `${TYPE}/maintenanceConfigurations`, apiVersion: "2026-04-01", name: "aks/weekly" };

test.each([
  ["plain", "plain"],
  ["[not closed", "[not closed"],
  ["[[literal]", "[literal]"],
  ["[[left alone", "[[left alone"],
  ["[join('it''s', ' ', 2)]", "it's 2"],
  ["[THING().list[1].name]", "b"],
  [{ "[[key]": ["[join('x')]"] }, { "[key]": ["x"] }],
])("%j is evaluated", (source, value) => {
  const functions = { join: (...parts) => parts.join(""), thing: () => ({ list: [{}, { name: "b" }] }) };
  expect(evaluate(source, functions)).toEqual(value);
});

test.each(["[a tag in brackets]", "[unknown()]", "[thing().missing]", "[thing() thing()]", "[thing(]", "[]"])(
  "%s is an invalid expression",
  (source) => expect(() => evaluate(source, { thing: () => ({}) })).toThrow(/template validation failed/),
);

test("a template makes its resources, and its outputs can read them", async () => {
  const { call } = await standIn();
  const value = `[reference(resourceId('${TYPE}', 'aks'), '2026-04-01').oidcIssuerProfile.issuerURL]`;
  const sent = deployment([aks(), { ...window, dependsOn: [CLUSTER] }], {
    outputs: { issuer: { type: "string", value } },
  });
  const { properties } = (await call("PUT", DEPLOYMENT, sent)).body;
  const { issuerURL } = (await call("GET", CLUSTER)).body.properties.oidcIssuerProfile;
  expect(properties.outputs).toEqual({ issuer: { type: "String", value: issuerURL } });
  expect(properties.outputResources).toEqual([{ id: CLUSTER }, { id: `${CLUSTER}/maintenanceConfigurations/weekly` }]);
  expect((await call("POST", `${DEPLOYMENT}/exportTemplate`)).body.template).toEqual(sent.properties.template);

  await call("DELETE", DEPLOYMENT);
  expect((await call("GET", CLUSTER)).status).toBe(200);
  await call("DELETE", GROUP);
  expect((await call("GET", CLUSTER)).code).toBe("ResourceGroupNotFound");
});

test("a refused resource fails the deployment for whoever polls, and its record stays", async () => {
  const { call } = await withCluster();
  const { status, headers } = await call("PUT", DEPLOYMENT, deployment([aks({ kubernetesVersion: "1.35" })]));
  expect(status).toBe(201);
  expect((await call("GET", headers["Azure-AsyncOperation"])).body).toMatchObject({
    status: "Failed",
    error: { code: "DeploymentFailed", details: [{ message: expect.stringContaining("Downgrading") }] },
  });
  expect((await call("GET", DEPLOYMENT)).body.properties.provisioningState).toBe("Failed");
});

test("a child that does not depend on its new parent fails", async () => {
  const { call } = await standIn();
  await call("PUT", DEPLOYMENT, deployment([aks(), window]));
  expect((await call("GET", DEPLOYMENT)).body.properties.error.details[0].code).toBe("ParentResourceNotFound");
});

test.each([
  ["an unknown dependency", [{ ...window, dependsOn: [CLUSTER] }], /not defined in the template/],
  [
    "a cycle",
    [
      { ...aks(), dependsOn: ["aks/weekly"] },
      { ...window, dependsOn: ["aks"] },
    ],
    /circle/,
  ],
  ["a resource twice", [aks(), aks()], /multiple times/],
  ["a child without its parent's name", [{ ...window, name: "weekly" }], /segment lengths/],
  ["a parameter without a value", [{ ...aks(), name: "[parameters('name')]" }], /'name' has no value/],
])("a template with %s is invalid", async (_name, resources, message) => {
  const { body } = await (await standIn()).call("POST", `${DEPLOYMENT}/validate`, deployment(resources));
  expect(body.error).toEqual({ code: "InvalidTemplate", message: expect.stringMatching(message) });
});

test("a subscription's deployment makes a group, and a nested one fills it", async () => {
  const { call } = await standIn();
  const apiVersion = "2023-05-01";
  const account = { type: "Microsoft.Storage/storageAccounts", apiVersion, name: "[resourceGroup().name]" };
  const inner = { ...deployment([account]).properties, expressionEvaluationOptions: { scope: "inner" } };
  const sent = deployment([
    { type: "Microsoft.Resources/resourceGroups", apiVersion, name: "backup" },
    {
      type: "Microsoft.Resources/deployments",
      apiVersion,
      name: "inner",
      resourceGroup: "backup",
      dependsOn: ["backup"],
      properties: inner,
    },
  ]);
  expect((await call("PUT", `${SUBSCRIPTION}/providers/Microsoft.Resources/deployments/outer`, sent)).status).toBe(200);
  const made = `${SUBSCRIPTION}/resourceGroups/backup/providers/${account.type}/backup`;
  expect((await call("GET", `${made}/blobServices/default`)).status).toBe(200);
});
