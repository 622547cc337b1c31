import { DataAzurermRoleAssignments } from "@cdktf/provider-azurerm/lib/data-azurerm-role-assignments";
import { DataAzurermRoleDefinition } from "@cdktf/provider-azurerm/lib/data-azurerm-role-definition";
import type { Construct } from "constructs";
import { address } from "../terraform/terraform-data";

interface Wanted {
  readonly principalId: string;
  readonly role: string;
  readonly on: string;
  /** An expression for the name that our own assignment has. */
  readonly ourName: string;
}

/** An expression: whether somebody else has made this very assignment, of which Azure allows only one. */
export function isGrantedByOthers(scope: Construct, { principalId, role, on, ourName }: Wanted): string {
  const definition = new DataAzurermRoleDefinition(scope, "role", { name: role, scope: on });
  const held = new DataAzurermRoleAssignments(scope, "held", { scope: on, limitAtScope: true, principalId });
  const isRole = `lower(basename(found.role_definition_id)) == lower(basename(${address(definition)}.id))`;
  const isOthers = `${isRole} && lower(found.role_assignment_name) != ${ourName}`;
  return `anytrue([for found in ${address(held)}.role_assignments : ${isOthers}])`;
}
