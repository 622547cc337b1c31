import { rightsOf } from "../../lib/model/rights";
import { readBytes } from "../config/support";
import { onShared, SHARED_ID } from "../support/existing";
import { MINIMAL } from "../support/project";
import { EVERYTHING, synth } from "../support/synth";

const file = onShared({ ...EVERYTHING, cluster: {}, alerts: { email: ["a@example.com"] }, logs: { audit: true } });
const [bare, full] = [synth(onShared()), synth(file)];
const ATTACHED = ["azurerm_monitor_data_collection_rule_association", "azurerm_monitor_diagnostic_setting"];
const attached = ({ infra }) => ATTACHED.flatMap(infra.ofType).map(({ name }) => name);

test("no template writes to the cluster, or deploys into its group", () => {
  const deployments = [full.infra, full.access].flatMap((stack) =>
    stack.ofType("azurerm_resource_group_template_deployment"),
  );
  const written = deployments.flatMap(({ template_content }) => JSON.parse(template_content).resources);
  expect(written.map(({ type }) => type).join()).not.toContain("Microsoft.ContainerService");
  expect(deployments.map((each) => each.resource_group_name).join()).not.toContain("Platform_Team");
  expect(full.infra.template("cluster_check").resources).toEqual([]);
});

test("only what the file asks for is attached, under the environment's names, and after the check", () => {
  expect(attached(bare)).toEqual([]);
  expect(attached(full)).toEqual([`dcr-${MINIMAL.project}-dev-metrics`, `kubernetes-audit-${MINIMAL.project}-dev`]);
  for (const { depends_on } of ATTACHED.flatMap(full.infra.ofType))
    expect(depends_on).toEqual(["azurerm_resource_group_template_deployment.cluster_check"]);
  const exemptions = ({ access }) => access.ofType("azurerm_resource_policy_exemption").map(({ name }) => name);
  expect([bare, full].map(exemptions)).toEqual([[], [`cnpg-probe-exemption-${MINIMAL.project}-dev`]]);
});

test("the alerts leave the owner's namespaces alone", () => {
  const [{ rule }] = full.infra
    .ofType("azurerm_monitor_alert_prometheus_rule_group")
    .filter(({ name }) => /apps$/.test(name));
  const { expression } = rule.find(({ alert }) => alert === "CrashLoop");
  expect(expression).toMatch(/\{namespace=~"[-\w|]*\bshop"\}/);
  expect(expression).not.toMatch(/namespace!~|legacy/);
});

test("infra-access needs rights on the cluster alone of what is the owner's, and nobody needs to write to it", () => {
  const { environment } = readBytes(JSON.stringify({ ...MINIMAL, ...file }));
  const rights = ["infra", "infra-access"].flatMap((layer) => rightsOf(environment, layer));
  expect(rights.filter(({ scope }) => scope.includes("Platform_Team"))).toMatchObject([
    { role: "Role Based Access Control Administrator", scope: SHARED_ID },
    { role: "Resource Policy Contributor", scope: SHARED_ID },
  ]);
  expect(rights.flatMap(({ actions }) => actions).join()).not.toMatch(/ContainerService[\w/]+write/);
});
