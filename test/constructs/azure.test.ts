import { AzurermProvider } from "@cdktf/provider-azurerm/lib/provider";
import { ResourceGroup } from "@cdktf/provider-azurerm/lib/resource-group";
import { AksAutomatic } from "../../constructs/azure/aks-automatic";
import { AzureProvider } from "../../constructs/azure/provider";
import { EVERYTHING, guid, OWN_VNET, synth, synthOwn } from "../support/synth";

const { infra, access } = synth(EVERYTHING);
const clusterOf = (settings) => synth(settings).infra.template("cluster").resources[0];
const rolesOf = (stack) => stack.ofType("azurerm_role_assignment");

describe("AksAutomatic", () => {
  test("has the design's defaults", () => {
    expect(clusterOf({})).toMatchObject({
      name: "aks-demo-dev",
      sku: { name: "Automatic", tier: "Standard" },
      identity: { type: "SystemAssigned" },
      properties: {
        disableLocalAccounts: true,
        agentPoolProfiles: [{ vmSize: "Standard_D4lds_v5", availabilityZones: ["1", "2", "3"] }],
        networkProfile: { networkDataplane: "cilium", outboundType: "managedNATGateway", serviceCidr: "10.0.0.0/16" },
        serviceMeshProfile: {
          istio: { revisions: ["asm-1-31"], components: { proxyRedirectionMechanism: "CNIChaining" } },
        },
      },
    });
  });

  test("passes on the network, the system pool and the authorized ranges", () => {
    const { properties } = clusterOf({
      network: { podCidr: "172.28.0.0/16", serviceCidr: "10.9.0.0/16", dnsServiceIp: "10.9.0.53" },
      cluster: { systemPool: { vmSize: "Standard_D8lds_v5", zones: [3, 1] }, authorizedIpRanges: ["203.0.113.0/24"] },
    });
    expect(properties).toMatchObject({
      networkProfile: { podCidr: "172.28.0.0/16", serviceCidr: "10.9.0.0/16", dnsServiceIP: "10.9.0.53" },
      agentPoolProfiles: [{ vmSize: "Standard_D8lds_v5", availabilityZones: ["1", "3"] }],
      apiServerAccessProfile: { authorizedIPRanges: ["203.0.113.0/24"] },
    });
    expect(clusterOf({ cluster: { systemPool: "hosted" } }).properties).not.toHaveProperty("agentPoolProfiles");
  });

  test("joins the customer's VNet with their identity, and can be private", () => {
    const vnet = OWN_VNET;
    expect(clusterOf({ network: { vnet }, cluster: { private: true } })).toMatchObject({
      identity: { type: "UserAssigned", userAssignedIdentities: { [vnet.identityId]: {} } },
      properties: {
        hostedSystemProfile: { nodeSubnetID: vnet.nodeSubnetId, systemNodeSubnetID: vnet.systemSubnetId },
        apiServerAccessProfile: { subnetId: vnet.apiServerSubnetId, enablePrivateCluster: true },
        networkProfile: { outboundType: "loadBalancer" },
      },
    });
  });

  test("sets one window for upgrades and node images", () => {
    const [, ...windows] = infra.template("cluster").resources;
    expect(windows.map(({ name }) => name)).toEqual([
      "aks-demo-dev/aksManagedAutoUpgradeSchedule",
      "aks-demo-dev/aksManagedNodeOSUpgradeSchedule",
    ]);
    expect(windows[0].properties.maintenanceWindow).toMatchObject({
      schedule: { weekly: { dayOfWeek: "Sunday" } },
      startTime: "02:00",
      durationHours: 4,
    });
  });

  test("replacing its deployment deletes nothing, and each attempt has its own name", () => {
    expect(infra.json.provider.azurerm[0].features[0].template_deployment).toEqual([
      { delete_nested_items_during_deletion: false },
    ]);
    expect(infra.block("azurerm_resource_group_template_deployment.cluster")).toMatchObject({
      deployment_mode: "Incremental",
      name: expect.stringContaining("uuid()"),
      lifecycle: { ignore_changes: expect.arrayContaining(["name"]) },
    });
  });

  const inOwnStack = (provide, props = {}) =>
    synthOwn((stack) => {
      provide(stack);
      const resourceGroup = new ResourceGroup(stack, "rg", { name: "rg", location: "uksouth" });
      new AksAutomatic(stack, "aks", { name: "own", nodeResourceGroup: "nodes", resourceGroup, ...props });
    });
  const ours = (stack) => new AzureProvider(stack, "azure", { subscriptionId: guid(1), tenantId: guid(2) });

  test("works in another app, but not under a provider that would delete it", () => {
    const [{ template_content: template }] = inOwnStack(ours).ofType("azurerm_resource_group_template_deployment");
    expect(JSON.parse(template).resources).toMatchObject([{ name: "own", location: "uksouth" }]);
    expect(() => inOwnStack((stack) => new AzurermProvider(stack, "azure"))).toThrow(/needs an AzureProvider/);
    expect(() => inOwnStack(ours, { kubernetesVersion: "latest" })).toThrow(/must look like 1.36/);
  });

  const inZone = (name) => ({
    network: { vnet: OWN_VNET },
    apiServer: { private: true, privateDnsZoneId: `/subscriptions/s/privateDnsZones/${name}` },
  });
  test.each([
    ["systemPool.zones", { systemPool: { zones: [1] } }],
    ["systemPool.zones", { systemPool: { zones: [] } }],
    ["systemPool.vmSize", { systemPool: { vmSize: "Standard_D4as_v6" } }],
    ["apiServer.privateDnsZoneId", inZone("privatelink.westeurope.azmk8s.io")],
    ["name", { name: "own." }],
    ["nodeResourceGroup", { nodeResourceGroup: "n".repeat(81) }],
    ["istioRevisions", { istioRevisions: ["asm-1-29", "asm-1-30", "asm-1-31"] }],
    ["maintenance.hours", { maintenance: { day: "Sunday", start: "02:00", hours: 2, utcOffset: "+00:00" } }],
  ])("refuses a %s that AKS would", (prop, props) => {
    expect(() => inOwnStack(ours, props)).toThrow(new RegExp(`AKS would refuse.*\\n  ${prop}: .*\\n  next: `));
  });

  test.each([inZone("private.uksouth.azmk8s.io"), inZone("${var.zone}"), { systemPool: { vmSize: "${var.size}" } }])(
    "takes %j",
    (props) => expect(inOwnStack(ours, props).ofType("azurerm_resource_group_template_deployment")).toHaveLength(1),
  );

  test("sends the add-ons that AKS turns on at creation, with or without a workspace", () => {
    const [{ template_content: template }] = inOwnStack(ours).ofType("azurerm_resource_group_template_deployment");
    const addOns = {
      azurepolicy: { enabled: true },
      azureKeyvaultSecretsProvider: { enabled: true, config: { enableSecretRotation: "true" } },
    };
    expect(JSON.parse(template).resources[0].properties.addonProfiles).toEqual(addOns);
    expect(clusterOf({}).properties.addonProfiles).toMatchObject({ ...addOns, omsagent: { enabled: true } });
    expect(infra.json.provider.azurerm[0].resource_providers_to_register).toContain("Microsoft.OperationsManagement");
  });
});

test("every taggable resource carries the convention's tags and the user's", () => {
  const tags = {
    project: "demo",
    environment: "dev",
    owner: "platform@example.com",
    layer: "infra",
    costCentre: "4711",
  };
  const untaggable = /terraform_data|_association|_credential/;
  for (const address of infra.addresses.filter((each) => !untaggable.test(each))) {
    expect([address, infra.block(address).tags]).toEqual([address, tags]);
  }
  expect(infra.template("cluster").resources[0].tags).toEqual(tags);
  expect(infra.template("backups_account").resources[0].tags).toEqual(tags);
});

test("Monitoring ties a metrics rule and a logs rule to the cluster, once it exists", () => {
  const streams = infra.ofType("azurerm_monitor_data_collection_rule").flatMap((rule) => rule.data_flow[0].streams);
  expect(streams).toEqual(expect.arrayContaining(["Microsoft-PrometheusMetrics", "Microsoft-ContainerLogV2"]));
  const tied = {
    target_resource_id: expect.stringMatching(/managedClusters\/aks-demo-dev$/),
    depends_on: ["azurerm_resource_group_template_deployment.cluster"],
  };
  expect(infra.ofType("azurerm_monitor_data_collection_rule_association")).toMatchObject([tied, tied]);
  expect(infra.block("azurerm_monitor_data_collection_rule.monitoring_logs-rule").depends_on).toEqual(tied.depends_on);
});

test("Grafana and identities exist only when asked for", () => {
  expect(infra.block("azurerm_dashboard_grafana.grafana").grafana_major_version).toBe("12");
  expect(infra.ofType("azurerm_federated_identity_credential").map(({ subject }) => subject)).toEqual([
    "system:serviceaccount:reports:copy",
    "system:serviceaccount:shop:main",
    "system:serviceaccount:external-dns:external-dns",
  ]);
  expect(synth().infra.addresses.filter((address) => /grafana|identity|backups/.test(address))).toEqual([]);
});

test("BackupStorage is in a group of its own, and no resource of Terraform's can delete it", () => {
  expect(infra.block("azurerm_resource_group_template_deployment.backups_account").resource_group_name).toBe(
    "rgb-demo-dev",
  );
  expect(infra.template("backups_account").resources.at(-1).name).toMatch(/\/default\/db-main$/);
  expect(infra.addresses.filter((address) => /azurerm_(storage|resource_group\.)/.test(address))).toEqual([
    "azurerm_resource_group.group",
  ]);
});

describe("infra-access", () => {
  const heldBy = (stack, id) => rolesOf(stack).filter((role) => role.principal_id.includes(id));
  const names = (roles) =>
    roles.map((role) => role.role_definition_name.replace("Azure Kubernetes Service ", "")).sort();

  test("gives each kind of person their role and a kubeconfig, always with a type and a reason", () => {
    expect(names(heldBy(access, guid(1)))).toEqual([
      "Cluster User Role",
      "Grafana Admin",
      "RBAC Cluster Admin",
      "Reader",
    ]);
    expect(names(heldBy(access, guid(2)))).toEqual(["Cluster User Role", "RBAC Writer"]);
    expect(names(heldBy(access, guid(3)))).toEqual(["Cluster User Role", "RBAC Reader"]);
    for (const role of rolesOf(access)) {
      expect(role).toMatchObject({ principal_type: expect.any(String), description: expect.any(String) });
    }
  });

  test("an assignment's name follows from its real scope, so no two environments share one", () => {
    const id = `cluster-roles_admin-${guid(1)}`;
    expect(access.block(`azurerm_role_assignment.${id}`).name).toBe(`\${uuidv5("url", lower(local.${id}_grant))}`);
    expect(access.json.locals[`${id}_grant`]).toMatch(
      /^\$\{data.azurerm_kubernetes_cluster.cluster.id\}\|.*Admin\|1+-/,
    );
  });

  test("someone in two lists gets the shared role once", () => {
    const { clusterAdmins } = EVERYTHING.access;
    const twice = synth({ access: { clusterAdmins, readers: clusterAdmins } }).access;
    expect(names(rolesOf(twice))).toEqual(["Cluster User Role", "RBAC Cluster Admin", "RBAC Reader"]);
  });

  test("identities get no more than their zone, workspace or container", () => {
    const scopes = (id) => heldBy(access, id).map((role) => `${role.role_definition_name}: ${role.scope}`);
    const zoneGroup = `/subscriptions/${guid(9)}/resourceGroups/rg-dns`;
    expect(scopes("identity-dns")).toEqual([
      `DNS Zone Contributor: ${zoneGroup}/providers/Microsoft.Network/dnsZones/example.com`,
      `Reader: ${zoneGroup}`,
    ]);
    expect(scopes("database-main")).toEqual([expect.stringMatching(/Data Contributor: .*containers\/db-main$/)]);
    expect(scopes("database-copy")).toEqual([expect.stringMatching(/Data Reader: .*containers\/db-main$/)]);
    expect(names(heldBy(access, "grafana"))).toEqual(["Monitoring Data Reader", "Monitoring Reader"]);
  });

  test("the exemption lifts the probes rule alone, and can expire or be switched off", () => {
    const exemptions = (probeExemption) =>
      synth({ safeguards: { probeExemption } }).access.ofType("azurerm_resource_policy_exemption");
    expect(exemptions(true)).toMatchObject([
      { policy_definition_reference_ids: ["ensureProbesConfiguredInKubernetesCluster"], exemption_category: "Waiver" },
    ]);
    expect(exemptions({ expiresOn: "2099-01-01T00:00:00Z" })).toMatchObject([{ expires_on: "2099-01-01T00:00:00Z" }]);
    expect(exemptions(false)).toEqual([]);
  });

  test("with no exclusions left, an empty list is written", () => {
    const excluded = (stack) => stack.template("safeguards").resources[0].properties.excludedNamespaces;
    expect(excluded(access)).toEqual(["legacy"]);
    expect(excluded(synth().access)).toEqual([]);
  });
});
