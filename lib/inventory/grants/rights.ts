import type { Environment } from "../../model/environment";
import { GRANT, type Right, rightsOf } from "../../model/rights";
import { unique } from "../../records";
import type { Inventory } from "../inventory";
import { isWithin } from "./left-over";

/** What deploying infra-access takes, with the project's own grants. A scope that only Terraform knows is left out. */
export function rightsOfStack(environment: Environment, { blocks }: Inventory): Right[] {
  const ofFile = rightsOf(environment, "infra-access");
  const own = blocks.filter(({ kind, type }) => kind === "own" && type === "azurerm_role_assignment");
  const scopes = unique(own.map(({ body }) => String(body.scope))).filter((scope) => !scope.includes("${"));
  const isCovered = (scope: string): boolean =>
    ofFile.some((right) => right.role === GRANT.role && isWithin(scope, right.scope));
  return [...ofFile, ...scopes.filter((scope) => !isCovered(scope)).map((scope) => ({ ...GRANT, scope }))];
}
