import { judgeResource, resourcesOfTemplate } from "../../lib/inventory/drift/templates";

const GROUP = "/subscriptions/s/resourceGroups/rg";
const CLUSTER = `${GROUP}/providers/Microsoft.ContainerService/managedClusters/aks`;

const idsOf = (kind, home, resources) =>
  resourcesOfTemplate({
    type: `azurerm_${kind}_template_deployment`,
    attributes: {
      id: `${home}/providers/Microsoft.Resources/deployments/d`,
      template_content: JSON.stringify({ resources }),
    },
  }).map(({ id }) => id);

test("each literal resource of a template gets its id", () => {
  const safeguards = { type: "Microsoft.ContainerService/deploymentSafeguards", name: "default" };
  expect(
    idsOf("resource_group", GROUP, [
      { type: "Microsoft.ContainerService/managedClusters/maintenanceConfigurations", name: "aks/weekly" },
      { ...safeguards, scope: "Microsoft.ContainerService/managedClusters/aks" },
      { ...safeguards, scope: CLUSTER },
      { type: "Microsoft.Web/sites", name: "[parameters('name')]" },
    ]),
  ).toEqual([
    `${CLUSTER}/maintenanceConfigurations/weekly`,
    ...Array(2).fill(`${CLUSTER}/providers/${safeguards.type}/default`),
  ]);
  expect(
    idsOf("subscription", "/subscriptions/s", [{ type: "Microsoft.Resources/resourceGroups", name: "rg" }]),
  ).toEqual([GROUP]);
});

const declared = {
  type: "Microsoft.ContainerService/managedClusters",
  name: "aks",
  location: "eastus2",
  tags: { owner: "Ops", note: "[[kept]" },
  properties: {
    kubernetesVersion: "1.36",
    addonProfiles: { omsagent: { enabled: true, config: { workspace: "/resourceGroups/rg" } } },
    ranges: ["1.1.1.1/32", "2.2.2.2/32"],
    excluded: [],
    gateways: [{ mode: "External" }],
    writeOnly: "CNIChaining",
  },
};
const asAzureHasIt = (properties = {}, others = {}) => ({
  location: "East US 2",
  tags: { owner: "Ops", note: "[kept]", addedByPolicy: "yes" },
  properties: {
    provisioningState: "Succeeded",
    kubernetesVersion: "1.37.2",
    addonProfiles: { omsAgent: { enabled: true, config: { workspace: "/resourcegroups/RG" } } },
    ranges: ["2.2.2.2/32", "1.1.1.1/32"],
    gateways: [{ mode: "Internal" }, { mode: "External", enabled: true }],
    ...properties,
  },
  ...others,
});

test("what Azure respells, adds, leaves out or upgrades is no drift", () => {
  expect(judgeResource(declared, asAzureHasIt())).toBeUndefined();
  expect(judgeResource(declared, asAzureHasIt({ provisioningState: "Upgrading", ranges: [] }))).toBeUndefined();
});

test.each([
  [undefined, "managedClusters aks has been deleted"],
  [asAzureHasIt({ provisioningState: "Failed" }), "in the state Failed"],
  [asAzureHasIt({}, { tags: { owner: "ops" } }), 'tags.owner is "ops", not "Ops"; tags.note is unset'],
  [asAzureHasIt({ addonProfiles: {} }), "properties.addonProfiles.omsagent.enabled is unset, not true"],
  [asAzureHasIt({ ranges: [...declared.properties.ranges, "0.0.0.0/0"] }), "properties.ranges is"],
  [asAzureHasIt({ excluded: ["shop"] }), 'properties.excluded is ["shop"], not []'],
])("drift %#", (found, summary) => {
  expect(judgeResource(declared, found)).toContain(summary);
});
