import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { ResourceGroup } from "@cdktf/provider-azurerm/lib/resource-group";
import { AzurermProvider } from "@cdktf/provider-azurerm/lib/provider";
import { Construct } from "constructs";
import * as drydock from "../../index";
import { Component } from "../../constructs/terraform/component";
import { EVERYTHING, guid, synth, synthOwn } from "../support/synth";

const { AksAutomatic, AzureProvider, ImageApp, Manifests, NapPool, RoleGrant, StrictMtls } = drydock;
const cluster = { kubeconfig: "kubeconfig" };
const addressesOf = ({ resources }) =>
  resources.map((each) => `${each.terraformResourceType}.${each.friendlyUniqueId}`);

function clusterWith(transform) {
  const stack = synthOwn((stack) => {
    new AzureProvider(stack, "azure", { subscriptionId: guid(1), tenantId: guid(2) });
    const resourceGroup = new ResourceGroup(stack, "group", { name: "rg", location: "eastus2" });
    new AksAutomatic(stack, "aks", { name: "aks", resourceGroup, nodeResourceGroup: "nrg", transform });
  });
  return JSON.parse(stack.ofType("azurerm_resource_group_template_deployment")[0].template_content).resources[0];
}

function appWith(transform) {
  return synthOwn((stack) => {
    new HelmProvider(stack, "helm");
    const pool = new NapPool(stack, "pool", { cluster, name: "batch" });
    new ImageApp(stack, "web", { cluster, name: "web", namespace: "shop", image: "a:1", pool, transform });
  });
}

describe("transform", () => {
  test("changes the cluster's resource in place, or returns another, and leaves the rest", () => {
    const plain = clusterWith(undefined);
    const wanted = { ...plain, properties: { ...plain.properties, supportPlan: "AKSLongTermSupport" } };
    expect(clusterWith((each) => void (each.properties.supportPlan = "AKSLongTermSupport"))).toEqual(wanted);
    expect(
      clusterWith((each) => ({ ...each, properties: { ...each.properties, supportPlan: "AKSLongTermSupport" } })),
    ).toEqual(wanted);
  });

  test("gets each object of an app, and a change to one reaches no other", () => {
    const kinds = [];
    const stack = appWith(({ kind, metadata }) => {
      kinds.push(kind);
      if (kind === "Service") metadata.labels.tier = "edge";
    });
    expect(kinds).toEqual(["ServiceAccount", "Deployment", "Service", "PodDisruptionBudget"]);
    expect(stack.objects.filter((each) => JSON.stringify(each).includes("edge")).map(({ kind }) => kind)).toEqual([
      "Service",
    ]);
    expect(stack.object("Service").spec.selector).not.toHaveProperty("tier");
  });

  test("puts an app through a strict dry run, since Helm would drop a misspelt field", () => {
    const dryRuns = (stack) => stack.addresses.filter((each) => /web.*preflight/.test(each));
    expect([dryRuns(appWith(undefined)).length, dryRuns(appWith(() => {})).length]).toEqual([0, 1]);
  });

  test.each([
    ["rename the cluster", () => clusterWith((each) => ({ ...each, name: "other" })), /own\/aks: .* aks into .* other/],
    ["rename an object", () => appWith((each) => void (each.metadata.name = "x")), /shop\/web into .* shop\/x/],
    ["move an object", () => appWith((each) => void (each.metadata.namespace = "x")), /into v1 ServiceAccount x\/web/],
    ["lose an API version", () => appWith((each) => void delete each.apiVersion), /into undefined ServiceAccount/],
    ["drop an object", () => appWith(() => null), /into null/],
    ["be async", () => appWith(async () => {}), /into \[Promise\]/],
    ["return part of an object", () => appWith((each) => (each.metadata.labels.tier = "edge")), /into 'edge'/],
  ])("may not %s", (_what, build, message) => {
    expect(build).toThrow(expect.objectContaining({ exitCode: 3, message: expect.stringMatching(message) }));
  });
});

describe("every construct", () => {
  test("that is exported shows its resources, and can be depended on", () => {
    const classes = Object.values(drydock).filter((each) => each.prototype instanceof Construct);
    const others = classes.filter((each) => !(each.prototype instanceof Component));
    expect(classes.length).toBeGreaterThan(20);
    expect(others.map(Object.getPrototypeOf)).toEqual([AzurermProvider]);
  });

  test("in the three stacks comes wholly before what depends on it", () => {
    const wanted = [];
    const stacks = synth(EVERYTHING, ({ infra, infraAccess: access, software }) => {
      for (const [layer, stack] of Object.entries({ infra, access, software })) {
        for (const each of stack.node.children.filter((child) => child instanceof Component))
          wanted.push([layer, each.deployed, addressesOf(each)]);
      }
    });
    expect(wanted.length).toBeGreaterThan(30);
    for (const [layer, { friendlyUniqueId }, addresses] of wanted)
      expect(stacks[layer].block(`terraform_data.${friendlyUniqueId}`).depends_on).toEqual(addresses);
  });

  test("lets a resource be changed, and counts one that is added after `deployed` was asked for", () => {
    const stack = synthOwn((stack) => {
      new HelmProvider(stack, "helm");
      const first = new Manifests(stack, "first", { cluster, name: "first", objects: [], dryRun: false });
      new StrictMtls(stack, "mesh", { cluster, namespaces: ["shop"], dependsOn: [first.deployed] });
      first.resources[0].addOverride("max_history", 99);
      first.waitUntil();
    });
    expect(stack.block("helm_release.first").max_history).toBe(99);
    expect(stack.upstream("helm_release.mesh")).toEqual(
      expect.arrayContaining(["helm_release.first", expect.stringContaining("terraform_data.first_healthy")]),
    );
  });

  test("may not be part of a cycle", () => {
    const build = ({ software }) => {
      const props = { cluster: software.cluster, objects: [], dependsOn: [software.gate.passed] };
      const first = new Manifests(software, "first", { ...props, name: "first" });
      const second = new Manifests(software, "second", { ...props, name: "second", dependsOn: [first.deployed] });
      first.resource.dependsOn.push(second.deployed.fqn);
    };
    expect(() => synth({}, build)).toThrow(/these wait for each other: .*helm_release.first, .*helm_release.second/);
  });

  test("that repeats a grant shows the one assignment", () => {
    synthOwn((stack) => {
      new AzureProvider(stack, "azure", { subscriptionId: guid(1), tenantId: guid(2) });
      const props = { principal: { id: guid(3), type: "Group" }, role: "Reader", on: "/x", reason: "reads" };
      const [first, second] = ["a", "b"].map((id) => new RoleGrant(stack, id, props));
      expect([first.resources.length, addressesOf(second)]).toEqual([1, addressesOf(first)]);
    });
  });
});
