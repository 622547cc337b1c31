import { principalsOf, roleOf, scopesHeld } from "../holders";
import { EXEMPTION, parseId, ROLE_ASSIGNMENT, same, within } from "../ids";
import { ArmError, merge, refuse, textField, type Json } from "../protocol";
import { authorize, CALLER_NAMES, CALLERS, type Caller } from "../rights";
import { CLUSTER_ADMIN, ROLE_NAMES } from "../roles";
import type { Store } from "../store";
import type { ResourceType } from "./resource-type";

const GUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

function grantOf(assignment: Json): string {
  return `${roleOf(assignment)} ${textField(assignment, "properties.principalId").toLowerCase()}`;
}

/** The callers who hold Cluster Admin: by their own id, or as one of the deployers' principals. */
export function clusterAdmins(store: Store, cluster: string): Caller[] {
  const scopesOf = (caller: Caller): string[] => scopesHeld(store, principalsOf(store, caller), [CLUSTER_ADMIN]);
  return CALLER_NAMES.filter((caller) => scopesOf(caller).some((scope) => within(cluster, scope)));
}

export const authorizationTypes: Record<string, ResourceType> = {
  [ROLE_ASSIGNMENT]: {
    putStatus: 201,
    accept({ store, caller, target, body, previous }) {
      const principal = textField(body, "properties.principalId");
      if (!GUID.test(target.name)) {
        refuse("InvalidRoleAssignmentId", `The role assignment ID '${target.name}' must be a GUID.`);
      }
      if (!GUID.test(principal)) refuse("InvalidPrincipalId", `The Principal ID '${principal}' must be a GUID.`);
      if (!ROLE_NAMES[roleOf(body)]) {
        refuse("RoleDefinitionDoesNotExist", `The role definition '${roleOf(body)}' does not exist.`);
      }
      if (previous && grantOf(previous) !== grantOf(body)) {
        refuse("RoleAssignmentUpdateNotPermitted", "The principal and role cannot be updated.");
      }
      const others = store.list(ROLE_ASSIGNMENT, `${target.parent}/providers/${ROLE_ASSIGNMENT}`);
      if (others.some((other) => other !== previous && grantOf(other) === grantOf(body))) {
        throw new ArmError(409, "RoleAssignmentExists", "The role assignment already exists.");
      }
      const updatedOn = new Date().toISOString();
      const createdOn = textField(previous, "properties.createdOn") || updatedOn;
      const given = { scope: target.parent, createdOn, updatedOn, updatedBy: CALLERS[caller].id };
      return merge({ properties: { principalType: "User" } }, merge(body, { properties: given }));
    },
  },

  [EXEMPTION]: {
    accept({ store, caller, target, body }) {
      const assignment = parseId(textField(body, "properties.policyAssignmentId"));
      authorize(caller, "Microsoft.Authorization/policyAssignments/exempt/action", assignment.id);
      const invalid = `The policy exemption '${target.name}' create request is invalid.`;
      const reject = (reason: string): never => refuse("InvalidCreatePolicyExemptionRequest", `${invalid} ${reason}`);
      if (!store.get(assignment.id)) reject(`The policy assignment '${assignment.id}' could not be found.`);
      if (!within(target.parent, assignment.parent)) reject("Its scope is outside that of the policy assignment.");
      const category = textField(body, "properties.exemptionCategory");
      if (!same(category, "Waiver") && !same(category, "Mitigated")) reject("Its category is not known.");
      return body;
    },
  },
};
