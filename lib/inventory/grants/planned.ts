import { isDeepStrictEqual } from "node:util";
import { type ArmClient, unlessRefused } from "../../clients/azure/arm";
import type { PlannedResource } from "../../clients/terraform/stack";
import { SAFEGUARDS_TYPE } from "../../model/cluster-needs";
import { resourceId } from "../../model/ids";
import { GRANT_MARK } from "../../model/marks";
import { safeguardsIn } from "../stack-json";

export const ASSIGNMENTS = "Microsoft.Authorization/roleAssignments";
export const DEFINITIONS = "Microsoft.Authorization/roleDefinitions";
export const EXEMPTIONS = "Microsoft.Authorization/policyExemptions";
export const ROLES_API = "2022-04-01";
export const EXEMPTIONS_API = "2022-07-01-preview";

/** One thing that infra-access does, as its approver needs to see it. */
export type PlannedGrant = { readonly address: string } & (
  | {
      readonly kind: "role";
      readonly principal: string;
      readonly principalType: string;
      readonly role: string;
      readonly scope: string;
      readonly reason: string;
    }
  | {
      readonly kind: "exemption";
      readonly name: string;
      readonly scope: string;
      readonly rules: readonly string[];
      readonly expiresOn?: string;
      readonly reason: string;
    }
  | {
      readonly kind: "exclusions";
      readonly scope: string;
      readonly apiVersion: string;
      readonly namespaces: readonly string[];
    }
  /** A resource that the project's own app has added. */
  | { readonly kind: "other" }
);

export interface Assignment {
  readonly id: string;
  readonly name: string;
  readonly properties: {
    readonly principalId: string;
    readonly principalType?: string;
    readonly roleDefinitionId: string;
    readonly scope: string;
    readonly description?: string | null;
  };
}

/** The grants in a plan that was made against an empty state. */
export function grantsIn(planned: readonly PlannedResource[]): PlannedGrant[] {
  const created = planned.filter(({ type, change }) => type !== "terraform_data" && change.actions.includes("create"));
  return created.map(({ address, type, change: { after } }): PlannedGrant => {
    const text = (name: string): string => String(after?.[name] ?? "");
    const reason = text("description").replace(GRANT_MARK, "");
    if (type === "azurerm_role_assignment" && text("role_definition_name") && text("principal_id") && text("scope")) {
      const [principal, principalType] = [text("principal_id"), text("principal_type")];
      return {
        address,
        kind: "role",
        principal,
        principalType,
        role: text("role_definition_name"),
        scope: text("scope"),
        reason,
      };
    }
    if (type === "azurerm_resource_policy_exemption") {
      const rules = (after?.policy_definition_reference_ids ?? []) as string[];
      const expiresOn = text("expires_on") || undefined;
      return { address, kind: "exemption", name: text("name"), scope: text("resource_id"), rules, expiresOn, reason };
    }
    const safeguards = safeguardsIn(after ?? {});
    if (!safeguards) return { address, kind: "other" };
    const { scope = "", apiVersion, properties } = safeguards;
    return {
      address,
      kind: "exclusions",
      scope,
      apiVersion,
      namespaces: (properties?.excludedNamespaces ?? []) as string[],
    };
  });
}

/** The role assignments that hold at a scope, inherited ones too. */
export function assignmentsAt(arm: ArmClient, scope: string): Promise<Assignment[]> {
  return arm.list<Assignment>(`${resourceId(scope, ASSIGNMENTS)}?$filter=atScope()`, ROLES_API);
}

/** Whether Azure has the grant, whoever made it. Undefined when the caller cannot tell. */
export function isInPlace(arm: ArmClient, grant: PlannedGrant): Promise<boolean | undefined> {
  return unlessRefused(lookUp(arm, grant));
}

async function lookUp(arm: ArmClient, grant: PlannedGrant): Promise<boolean | undefined> {
  if (grant.kind === "role") {
    const filter = encodeURIComponent(`roleName eq '${grant.role}'`);
    const [[definition], assignments] = await Promise.all([
      arm.list(`${resourceId(grant.scope, DEFINITIONS)}?$filter=${filter}`, ROLES_API),
      assignmentsAt(arm, grant.scope),
    ]);
    const guid = (id = ""): string | undefined => id.toLowerCase().split("/").at(-1);
    return assignments.some(
      ({ properties: { principalId, roleDefinitionId } }) =>
        guid(principalId) === guid(grant.principal) && guid(roleDefinitionId) === guid(definition?.id),
    );
  }
  if (grant.kind === "exemption") {
    const found = await arm.get(resourceId(grant.scope, EXEMPTIONS, grant.name), EXEMPTIONS_API);
    const time = (value: unknown): number => (value ? Date.parse(String(value)) : Infinity);
    return found !== undefined && time(found.properties?.expiresOn) === time(grant.expiresOn);
  }
  if (grant.kind === "other") return undefined;
  const id = resourceId(grant.scope, SAFEGUARDS_TYPE, "default");
  const excluded = ((await arm.get(id, grant.apiVersion))?.properties?.excludedNamespaces ?? []) as string[];
  return isDeepStrictEqual(excluded.toSorted(), grant.namespaces.toSorted());
}

export function describeGrant(grant: PlannedGrant): string[] {
  switch (grant.kind) {
    case "role":
      return [
        `role "${grant.role}" for ${grant.principalType} ${grant.principal}`,
        `  scope: ${grant.scope}`,
        `  reason: ${grant.reason}`,
      ];
    case "exemption":
      return [
        `policy exemption ${grant.name}, from ${grant.rules.join(", ") || "every rule"}`,
        `  scope: ${grant.scope}`,
        `  reach: every pod in every namespace of the cluster, ${grant.expiresOn ? `until ${grant.expiresOn}` : "with no expiry"}`,
        `  reason: ${grant.reason}`,
      ];
    case "exclusions":
      return [
        `namespaces excluded from Deployment Safeguards: ${grant.namespaces.join(", ") || "none"}`,
        `  scope: ${grant.scope}`,
        "  reach: neither Safeguards nor Pod Security applies in an excluded namespace",
      ];
    case "other":
      return [grant.address];
  }
}
