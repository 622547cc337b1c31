import { ArmError } from "../../lib/clients/azure/arm";
import { grantsIn, isInPlace } from "../../lib/inventory/grants/planned";

const create = (type, after) => ({ address: `${type}.x`, type, change: { actions: ["create"], after } });
const safeguards = { type: "Microsoft.ContainerService/deploymentSafeguards", scope: "/aks" };
const [role, exemption, exclusions, other, ...rest] = grantsIn([
  create("azurerm_role_assignment", { principal_id: "p1", role_definition_name: "Reader", scope: "/aks" }),
  create("azurerm_resource_policy_exemption", { name: "e", resource_id: "/aks", expires_on: "2030-01-01T00:00:00Z" }),
  create("azurerm_resource_group_template_deployment", {
    template_content: JSON.stringify({
      resources: [{ ...safeguards, properties: { excludedNamespaces: ["a", "b"] } }],
    }),
  }),
  create("azurerm_management_lock", {}),
  create("terraform_data", {}),
]);

const assigned = (principalId, definition) => ({
  list: async (id) =>
    id.includes("roleDefinitions")
      ? [{ id: "/subscriptions/s/roleDefinitions/reader" }]
      : [{ name: "made-by-hand", properties: { principalId, roleDefinitionId: `/roleDefinitions/${definition}` } }],
});
const holding = (properties) => ({ get: async () => properties && { properties } });
const refusing = { list: () => Promise.reject(new ArmError("list", { status: 403 })) };

test("Terraform's own bookkeeping is no grant", () => expect(rest).toEqual([]));

test.each([
  ["a role given under another name", true, role, assigned("P1", "READER")],
  ["another role", false, role, assigned("p1", "owner")],
  ["another principal's role", false, role, assigned("p2", "reader")],
  ["a role on a scope that the caller cannot read", undefined, role, refusing],
  [
    "an exemption whose expiry is spelt otherwise",
    true,
    exemption,
    holding({ expiresOn: "2030-01-01T01:00:00+01:00" }),
  ],
  ["an exemption with another expiry", false, exemption, holding({})],
  ["no exemption", false, exemption, holding(undefined)],
  ["exclusions in another order", true, exclusions, holding({ excludedNamespaces: ["b", "a"] })],
  ["one exclusion too many", false, exclusions, holding({ excludedNamespaces: ["a", "b", "c"] })],
  ["a resource of the project's own", undefined, other, {}],
])("%s: in place? %s", async (_name, verdict, grant, arm) => {
  expect(await isInPlace(arm, grant)).toBe(verdict);
});
