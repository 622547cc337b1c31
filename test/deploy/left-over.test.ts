import fc from "fast-check";
import { ArmError } from "../../lib/clients/azure/arm";
import { grantMark, PROBE_EXEMPTION } from "../../lib/model/marks";
import { loadEnvironment } from "../../lib/config/load";
import { backupContainerId, clusterId } from "../../lib/model/names";
import {
  assignmentName,
  declaredInPlan,
  declaredInStack,
  isOurs,
  undeclared,
} from "../../lib/inventory/grants/left-over";
import { outsidePlan, revoke } from "../../lib/commands/deploy/access/revoke";
import { project } from "../support/project";
import { EVERYTHING, guid, synth } from "../support/synth";
import { scripted } from "./scripted";

const folder = project({ dev: {}, prod: {} });
const [dev, prod] = ["dev", "prod"].map((name) => loadEnvironment(name, folder));
const ZONE = "/subscriptions/s/resourceGroups/rg-dns/providers/Microsoft.Network/dnsZones/example.com";
const ADMIN = "Deploys the software layer, which makes namespaces and CRDs";
const DNS = "ExternalDNS writes the apps' records";
const RESTORE = "copy is restored from the backups of main in dev";
const BACKUP = "main writes its backups";

function role(scope, description, principal = "someone", name = assignmentName(scope, "Reader", principal)) {
  return { kind: "role", id: `${scope}/${name}`, name, scope, description, role: "Reader", principal };
}
const marked = (owner) => `Any reason ${grantMark(owner)}`;
const exemption = (more) => ({ kind: "exemption", scope: clusterId(dev), ...PROBE_EXEMPTION, ...more });

test("a name is the one that Terraform works out", () => {
  // uuidv5("url", lower("/A|Reader|P"))
  expect(assignmentName("/A", "Reader", "P")).toBe("86f37153-c774-5ade-a291-2a6f6151bcfe");
});

test.each([
  ["our mark, on the cluster", true, role(clusterId(dev), marked(dev))],
  ["our mark, in ARM's own capitals", true, { ...role(ZONE, marked(dev)), scope: ZONE.toUpperCase() }],
  ["our mark, for an identity that is gone", true, role(ZONE, marked(dev), "gone")],
  ["our mark, on another's backups", true, role(backupContainerId(prod, "main"), marked(dev))],
  ["our mark, copied by hand", false, role(clusterId(dev), marked(dev), "someone", guid(1))],
  ["another's mark, on our cluster", false, role(clusterId(dev), marked(prod))],
  ["another's mark, for our identity", false, role(ZONE, `${DNS} ${grantMark(prod)}`, "ours")],
  ["our name in another subscription", false, role(ZONE, marked({ ...dev, subscriptionId: guid(9) }))],
  ["a stack that is no layer", false, role(clusterId(dev), `${ADMIN} [drydock: no environment]`)],
  ["no mark, an admin", true, role(clusterId(dev), ADMIN)],
  ["no mark, another cluster's admin", false, role(clusterId(prod), ADMIN)],
  ["no mark, the admin of dev-2", false, role(clusterId({ ...dev, name: "dev-2" }), ADMIN)],
  ["no mark, our backups, for an identity that is gone", true, role(backupContainerId(dev, "main"), BACKUP, "gone")],
  ["no mark, another's backups", false, role(backupContainerId(prod, "main"), BACKUP)],
  ["no mark, another's restore from our backups", false, role(backupContainerId(dev, "main"), RESTORE)],
  ["no mark, our restore", true, role(backupContainerId(prod, "main"), RESTORE, "OURS")],
  ["no mark, our identity on the zone", true, role(ZONE, DNS, "ours")],
  ["no mark, another's identity on the zone", false, role(ZONE, DNS)],
  ["no mark, and a reason that the file never gives", false, role(clusterId(dev), "Audits", "ours")],
  ["made by hand", false, role(clusterId(dev), "", "someone", guid(1))],
  ["the probe exemption", true, exemption()],
  ["an exemption of that name, made by hand", false, exemption({ description: "Ticket 7" })],
  ["another exemption", false, exemption({ name: "other" })],
])("%s: ours? %s", (_name, verdict, grant) => {
  expect(isOurs(grant, dev, ["ours"])).toBe(verdict);
});

test("every grant that a file makes is marked, and is known by its reason without the mark", () => {
  const { json } = synth(EVERYTHING).access;
  const blocks = Object.values(json.resource.azurerm_role_assignment);
  expect(blocks.length).toBeGreaterThan(10);
  for (const { description } of blocks) {
    expect(description.endsWith(` ${grantMark(dev)}`)).toBe(true);
    expect(isOurs(role(clusterId(dev), description.split(" [")[0], "ours"), dev, ["ours"])).toBe(true);
  }
});

const live = role(ZONE, marked(dev));
const change = (before, after) => ({ type: "azurerm_role_assignment", change: { before, after } });

test.each([
  ["the same values", 0, { scope: ZONE.toLowerCase(), role_definition_name: "Reader", principal_id: "SOMEONE" }],
  ["an expression for the principal", 0, { scope: ZONE, role_definition_name: "Reader", principal_id: "${x.y}" }],
  ["another principal", 1, { name: "${uuidv5()}", scope: "${x.id}", principal_id: "else" }],
  ["another role", 1, { scope: "${x.id}", role_definition_name: "Owner", principal_id: "someone" }],
  ["another name", 1, { name: guid(1), scope: ZONE }],
])("a block with %s leaves %i over", (_name, count, block) => {
  const declared = declaredInStack({ resource: { azurerm_role_assignment: { a: block } } });
  expect(undeclared([live], declared)).toHaveLength(count);
  expect(undeclared([live], declaredInPlan([change(null, block)], "after"))).toHaveLength(count);
});

test.each([
  ["makes it", 0, [change(null, live)]],
  ["deletes it itself", 0, [change(live, null)]],
  ["makes one whose name is not known yet", 1, [change(null, { scope: ZONE })]],
  ["is empty", 1, []],
])("a plan that %s leaves %i to delete", async (_name, count, planned) => {
  expect(await outsidePlan({ plannedResources: async () => planned }, [live])).toHaveLength(count);
});

test("with nothing unrecorded, the plan is not read", async () => expect(await outsidePlan({}, [])).toEqual([]));

test("a grant that Azure refuses to delete is named, and does not keep the next one", async () => {
  const { deployment } = scripted([]);
  const refusal = new ArmError("delete", { status: 409, body: { error: { code: "ScopeLocked" } } });
  deployment.arm.delete = jest.fn().mockRejectedValueOnce(refusal);
  await expect(revoke(deployment, [live, exemption({ id: "e" })])).rejects.toThrow(/409 ScopeLocked\n.*\n {2}next: /);
  expect(deployment.arm.delete).toHaveBeenCalledTimes(2);
});

test("after a whole up, our grants are the file's and nobody else's has gone, whatever came before", async () => {
  const scopes = [clusterId(dev), backupContainerId(dev, "main"), backupContainerId(prod, "main"), ZONE];
  const others = scopes.flatMap((scope) => [
    role(scope, marked(prod), "prod's"),
    role(scope, RESTORE, "test's"),
    role(scope, marked(dev), "a person", guid(1)),
  ]);
  const entries = scopes.flatMap((scope) => ["a", "b"].map((principal) => role(scope, marked(dev), principal)));
  entries.push(role(clusterId(dev), ADMIN, "unmarked"), exemption({ id: "exemption" }));
  const step = fc.oneof(
    fc.record({ toggle: fc.constantFrom(...entries) }),
    // An interrupted run has made some of its writes, and has recorded only some of those.
    fc.record({ writes: fc.nat(4), recorded: fc.nat(4) }),
    fc.constantFrom("whole", "lose state"),
  );

  async function up({ file, state, azure }, { writes = Infinity, recorded = Infinity }) {
    const type = ({ kind }) => (kind === "role" ? "azurerm_role_assignment" : "azurerm_resource_policy_exemption");
    const planned = [...new Set([...file, ...state])].map((grant) => ({
      type: type(grant),
      change: { before: state.has(grant) ? grant : null, after: file.has(grant) ? grant : null },
    }));
    const unrecorded = [...azure].filter((grant) => isOurs(grant, dev, []) && !state.has(grant));
    const leftOver = await outsidePlan({ plannedResources: async () => planned }, unrecorded);
    expect(leftOver.filter((grant) => file.has(grant))).toEqual([]);
    const work = [
      ...[...state].filter((grant) => !file.has(grant)).map((grant) => ["delete", grant]),
      ...[...file].filter((grant) => !state.has(grant) || !azure.has(grant)).map((grant) => ["add", grant]),
      ...leftOver.map((grant) => ["delete", grant]),
    ].slice(0, writes);
    for (const [verb, grant] of work) azure[verb](grant);
    for (const [verb, grant] of work.slice(0, recorded)) state[verb](grant);
  }

  const property = fc.asyncProperty(fc.array(step, { maxLength: 30, size: "max" }), async (steps) => {
    const world = { file: new Set(), state: new Set(), azure: new Set(others) };
    for (const each of [...steps, "whole"]) {
      if (each === "lose state") world.state.clear();
      else if (each.toggle) world.file[world.file.has(each.toggle) ? "delete" : "add"](each.toggle);
      else await up(world, each);
      if (each === "whole") expect(world.azure).toEqual(new Set([...others, ...world.file]));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
