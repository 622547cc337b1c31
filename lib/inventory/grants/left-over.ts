import { createHash } from "node:crypto";
import type { PlannedResource } from "../../clients/terraform/stack";
import type { StateResource } from "../../clients/terraform/state";
import type { Environment } from "../../model/environment";
import { GRANT_MARK, grantMark, PROBE_EXEMPTION } from "../../model/marks";
import { backupContainerId, clusterId, groupId, nameOnCluster } from "../../model/names";
import { blocksOf, type StackJson } from "../stack-json";

/** A role assignment or a policy exemption that Azure has. */
export type LiveGrant = {
  readonly id: string;
  readonly name: string;
  readonly scope: string;
  readonly description: string;
} & (
  | { readonly kind: "role"; readonly role: string; readonly principal: string; readonly principalType: string }
  | { readonly kind: "exemption" }
);

/** A grant that Terraform looks after. What is not known yet is left out, and matches anything. */
export interface DeclaredGrant {
  readonly kind: LiveGrant["kind"];
  readonly name?: string;
  readonly scope?: string;
  readonly role?: string;
  readonly principal?: string;
}

const KINDS: Readonly<Record<string, LiveGrant["kind"]>> = {
  azurerm_role_assignment: "role",
  azurerm_resource_policy_exemption: "exemption",
};

/** An assignment may have no mark, as none is replaced to give it one. These are the file's reasons for such ones. */
const UNMARKED = {
  onOwnScope: [
    /^Deploys the software layer, which makes namespaces and CRDs$/,
    /^(Changes|Reads) workloads in the cluster$/,
    /^Fetches the cluster's kubeconfig$/,
    /^The software layer looks up the workload identities in this group$/,
    /^(Grafana queries Prometheus|Grafana reads Azure metrics and logs|Manages dashboards)$/,
    /^\S+ writes its backups$/,
  ],
  onSharedScope: [
    /^ExternalDNS (writes the apps' records|lists the zones in this group)$/,
    /^\S+ is restored from the backups of \S+ in \S+$/,
  ],
};

const URL_NAMESPACE = Buffer.from("6ba7b8119dad11d180b400c04fd430c8", "hex");

/** The name that `RoleGrant` has Terraform work out: a version 5 UUID. One on a shared scope includes the mark. */
export function assignmentName(...parts: [scope: string, role: string, principal: string, ...mark: string[]]): string {
  const hash = createHash("sha1").update(URL_NAMESPACE).update(parts.join("|").toLowerCase()).digest();
  hash.writeUInt8((hash.readUInt8(6) & 0x0f) | 0x50, 6);
  hash.writeUInt8((hash.readUInt8(8) & 0x3f) | 0x80, 8);
  return hash.toString("hex", 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

export function isWithin(id: string, scope: string): boolean {
  return `${id}/`.toLowerCase().startsWith(`${scope}/`.toLowerCase());
}

function same(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

/**
 * Whether this environment made a grant, going by the grant alone.
 * @param identities The principals of the environment's managed identities.
 */
export function isOurs(grant: LiveGrant, environment: Environment, identities: readonly string[]): boolean {
  const { name, scope, description } = grant;
  const inGroup = isWithin(scope, groupId(environment));
  if (grant.kind === "exemption") {
    const isNamed =
      same(name, nameOnCluster(environment, PROBE_EXEMPTION.name)) && description === PROBE_EXEMPTION.description;
    return isNamed && (inGroup || same(scope, clusterId(environment)));
  }
  if (same(name, assignmentName(scope, grant.role, grant.principal, grantMark(environment)))) return true;
  if (!same(name, assignmentName(scope, grant.role, grant.principal))) return false;
  if (GRANT_MARK.test(description)) return description.endsWith(grantMark(environment));
  const isOneOf = (reasons: readonly RegExp[]): boolean => reasons.some((reason) => reason.test(description));
  if (isOneOf(UNMARKED.onSharedScope)) return identities.some((id) => same(id, grant.principal));
  const onBackups = scope.toLowerCase().startsWith(backupContainerId(environment, "").toLowerCase());
  return isOneOf(UNMARKED.onOwnScope) && (inGroup || onBackups);
}

function matches(grant: LiveGrant, { kind, name, scope, role, principal }: DeclaredGrant): boolean {
  const agrees = (declared: string | undefined, live: string): boolean => !declared || same(declared, live);
  if (kind !== grant.kind) return false;
  if (name || grant.kind === "exemption") return agrees(name, grant.name);
  return agrees(scope, grant.scope) && agrees(role, grant.role) && agrees(principal, grant.principal);
}

/** The grants that nothing declared can account for. */
export function undeclared(grants: readonly LiveGrant[], declared: readonly DeclaredGrant[]): LiveGrant[] {
  return grants.filter((grant) => !declared.some((each) => matches(grant, each)));
}

function declaredBy(type: string, attributes: Readonly<Record<string, unknown>> | null): DeclaredGrant[] {
  const kind = KINDS[type];
  if (!kind || !attributes) return [];
  const known = (key: string): string | undefined => {
    const value = attributes[key];
    return typeof value === "string" && !value.includes("${") ? value : undefined;
  };
  const [name, scope, role, principal] = ["name", "scope", "role_definition_name", "principal_id"].map(known);
  return [{ kind, name, scope, role, principal }];
}

/** What there is `before` a plan is applied, or `after`. */
export function declaredInPlan(planned: readonly PlannedResource[], when: "before" | "after"): DeclaredGrant[] {
  return planned.flatMap(({ type, change }) => declaredBy(type, change[when]));
}

export function declaredInState(resources: readonly StateResource[]): DeclaredGrant[] {
  return resources.flatMap(({ type, attributes }) => declaredBy(type, attributes));
}

/** Less exact than a plan, since Terraform has yet to work out the expressions. */
export function declaredInStack(stack: StackJson): DeclaredGrant[] {
  return blocksOf(stack).flatMap(({ mode, type, body }) => (mode === "resource" ? declaredBy(type, body) : []));
}

export function describeLiveGrant(grant: LiveGrant): string {
  const what =
    grant.kind === "role"
      ? `role "${grant.role}" for ${grant.principalType} ${grant.principal}`
      : `policy exemption ${grant.name}`;
  return `${what} on ${grant.scope.split("/").at(-1)}`;
}
