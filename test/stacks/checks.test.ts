import { Release } from "@cdktf/provider-helm/lib/release";
import { ConfigMapV1 } from "@cdktf/provider-kubernetes/lib/config-map-v1";
import { NamespaceV1 } from "@cdktf/provider-kubernetes/lib/namespace-v1";
import { ManagementLock } from "@cdktf/provider-azurerm/lib/management-lock";
import { ResourceGroup } from "@cdktf/provider-azurerm/lib/resource-group";
import { ResourceGroupTemplateDeployment } from "@cdktf/provider-azurerm/lib/resource-group-template-deployment";
import { ProbeExemption } from "../../constructs/azure/probe-exemption";
import { RoleGrant } from "../../constructs/azure/role-grant";
import { Manifests } from "../../constructs/kubernetes/manifests";
import { guid, synth } from "../support/synth";

const grant = { principal: { id: guid(5), type: "User" }, role: "Reader", on: "/subscriptions/x", reason: "audits" };
const group = { name: "rg", location: "eastus2" };
const template = (type) => ({
  name: "own",
  resourceGroupName: "rg",
  deploymentMode: "Incremental",
  templateContent: JSON.stringify({ resources: [{ type }] }, null, 2),
});
const configMap = (text) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name: "c", namespace: "n" },
  data: { text },
});
const manifests = (software, name, text) =>
  new Manifests(software, name, {
    cluster: software.cluster,
    name,
    objects: [configMap(text)],
    dependsOn: [software.gate.passed],
  });

test.each([
  ["a role in infra", ({ infra }) => new RoleGrant(infra, "own", grant), /own.*move it to infra-access/],
  ["an exemption in software", (p) => new ProbeExemption(p.software, "own", { clusterId: "x" }), /to infra-access/],
  [
    "a lock in infra",
    ({ infra }) => new ManagementLock(infra, "own", { name: "l", scope: "x", lockLevel: "ReadOnly" }),
    /to infra-access/,
  ],
  [
    "a role hidden in a template",
    ({ infra }) =>
      new ResourceGroupTemplateDeployment(infra, "own", template("Microsoft.Authorization/roleAssignments")),
    /to infra-access/,
  ],
  [
    "a reference to another layer",
    (p) => new RoleGrant(p.infraAccess, "own", { ...grant, on: p.infra.resourceGroup.id }),
    /refers to dev-infra.*by name/,
  ],
  ["an Azure resource in software", (p) => new ResourceGroup(p.software, "own", group), /move it to infra$/m],
  [
    "a chart with no dependency",
    (p) => new Release(p.software, "own", { name: "x", chart: "x" }),
    /wait for the PolicyGate/,
  ],
  [
    "a dependency that CDKTF ignores",
    (p) => new Release(p.software, "own", { name: "x", chart: "x" }).node.addDependency(p.software.gate),
    /wait for the PolicyGate/,
  ],
  [
    "the gate named in text only",
    (p) => new Release(p.software, "own", { name: "x", chart: "x", description: "after terraform_data.gate" }),
    /wait for the PolicyGate/,
  ],
  [
    "ids that collapse",
    ({ infra }) => ["a.b", "a b"].map((id) => new ResourceGroup(infra, id, group)),
    /a\.b and .*a b/,
  ],
  [
    "one object declared twice, differently",
    ({ software }) => ["one", "two"].map((name) => manifests(software, name, name)),
    /dev-software\/one and dev-software\/two both declare ConfigMap n\/c/,
  ],
])("synth refuses %s", (_name, customize, message) => {
  expect(() => synth({}, customize)).toThrow(message);
});

test("a workload does not wait for the gate just by being in its scope", () => {
  const add = ({ software }) => new Release(software.gate, "own", { name: "x", chart: "x" });
  expect(() => synth({}, add)).toThrow(/gate\/own \(helm_release\) does not wait for the PolicyGate/);
  const behind = (p) => new Release(p.software, "next", { name: "y", chart: "y", dependsOn: [add(p)] });
  expect(() => synth({}, behind)).toThrow(/next \(helm_release\) does not wait for the PolicyGate/);
});

test("synth accepts a namespace before the gate, and a workload that waits for it through a reference", () => {
  const { software } = synth({}, ({ software, infra }) => {
    new NamespaceV1(software, "early", { metadata: { name: "early" } });
    const first = new Release(software, "first", {
      name: "x",
      chart: "x",
      dependsOn: [software.pool("platform").ready],
    });
    new ConfigMapV1(software, "second", { metadata: { name: first.name } });
    new ResourceGroupTemplateDeployment(infra, "own", template("Microsoft.Storage/storageAccounts"));
  });
  expect(software.addresses).toContain("kubernetes_config_map_v1.second");
});

test("two identical declarations make one resource", () => {
  const { access, software } = synth({}, ({ infraAccess, software }) => {
    for (const id of ["one", "two"]) {
      new RoleGrant(infraAccess, id, { ...grant, on: infraAccess.cluster.id });
      manifests(software, id, "same");
    }
  });
  expect(access.ofType("azurerm_role_assignment").filter((role) => role.principal_id === guid(5))).toHaveLength(1);
  expect(software.objects.filter(({ kind }) => kind === "ConfigMap")).toHaveLength(1);
  expect(software.upstream("helm_release.two")).toContain("helm_release.one");
});
