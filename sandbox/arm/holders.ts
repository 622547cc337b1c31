import { parseId, RESOURCE_GROUP, ROLE_ASSIGNMENT, same, within } from "./ids";
import { textField, type Json } from "./protocol";
import { CALLERS, isDeployer, type Caller } from "./rights";
import { ROLE_NAMES } from "./roles";
import type { ArmResource, Store } from "./store";

/** The id of the role that an assignment grants. */
export function roleOf(assignment: Json): string {
  return parseId(textField(assignment, "properties.roleDefinitionId")).name.toLowerCase();
}

/** A caller's own id, and for those who deploy, the principals that they are members of. */
export function principalsOf(store: Store, caller: Caller): string[] {
  return [CALLERS[caller].id, ...(isDeployer(caller) ? store.deployers : [])];
}

/** The scopes at which any of the principals holds any of the roles, given by name. */
export function scopesHeld(store: Store, principals: readonly string[], roles: readonly string[]): string[] {
  return store
    .list(ROLE_ASSIGNMENT)
    .filter((assignment) => roles.includes(ROLE_NAMES[roleOf(assignment)] ?? ""))
    .filter((assignment) => principals.some((id) => same(id, textField(assignment, "properties.principalId"))))
    .map(({ id }) => parseId(id).parent);
}

/** The resources of a type: those that were made here, then the customer's own, which are known by their grants. */
export function knownResources(store: Store, type: string): ArmResource[] {
  const scopes = store.list(ROLE_ASSIGNMENT).map(({ id }) => parseId(parseId(id).parent));
  const foreign = scopes
    .flatMap((scope) => [scope, parseId(scope.parent)])
    .filter((scope) => same(scope.type, type) && store.isForeign(scope))
    .map(({ id, name }) => ({ id, name, type, properties: {} }));
  const all = [...store.list(type), ...foreign];
  return all.filter(({ name }, index) => all.findIndex((other) => same(other.name, name)) === index);
}

/** Whether a grant at `scope` reaches a resource. One with no known id may lie in any of the customer's own groups. */
export function reaches(store: Store, scope: string, id: string | undefined): boolean {
  if (id) return within(id, scope);
  const above = parseId(scope);
  return !above.group || (same(above.type, RESOURCE_GROUP) && store.isForeign(above));
}
