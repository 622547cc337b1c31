import { unique } from "../../lib/records";
import { CLUSTER, parseId, parsePath, RESOURCE_GROUP, same, VAULT, within, type ResourceId } from "./ids";
import { pageOf } from "./pages";
import { ArmError, textField, type ArmRequest, type Json } from "./protocol";
import { regionAnswer } from "./region";
import { CALLERS, mayUseBlobs } from "./rights";
import { ROLE_NAMES } from "./roles";
import type { ArmResource, Store } from "./store";
import { clusterAdmins } from "./types/authorization";
import { clusterAnswer } from "./types/cluster-answer";
import { CONTAINER } from "./types/services";

const NAMESPACES = [
  ...["AlertsManagement", "Authorization", "Compute", "ContainerService", "Dashboard", "Insights", "ManagedIdentity"],
  ...["Monitor", "Network", "OperationalInsights", "OperationsManagement", "PolicyInsights", "Resources", "Storage"],
  "KeyVault",
].map((name) => `Microsoft.${name}`);
const ROLE_DEFINITION = "Microsoft.Authorization/roleDefinitions";

/** Answers a GET. Every caller may read everything. */
export function query(store: Store, request: ArmRequest): Json {
  const { resource, restType } = parsePath(request.path);
  const offered = regionAnswer(store, resource.subscription, request.path, request.query.get("$filter") ?? "");
  if (offered) return offered;
  if (restType) return pageOf(list(store, request, resource, restType), request);
  if (resource.id === resource.subscription) {
    const { id, name } = resource;
    return { id, subscriptionId: name, tenantId: request.tenantId, displayName: "drydock sandbox", state: "Enabled" };
  }
  if (same(resource.type, ROLE_DEFINITION) && ROLE_NAMES[resource.name]) return roleDefinition(resource, resource.name);
  // A vault in a group called rgv-… is drydock's own, and exists only once infra has made it.
  const isCustomers = store.isForeign(resource) && !/\/rgv-[^/]+$/i.test(resource.group ?? "");
  if (
    /^Microsoft\.(Network|ContainerRegistry|KeyVault)\//i.test(resource.type) &&
    isCustomers &&
    !store.get(resource.id)
  ) {
    const { id, name, type } = resource;
    const properties = same(type, VAULT) ? { tenantId: request.tenantId, enableRbacAuthorization: true } : {};
    return { id, name, type, location: "global", properties };
  }
  return same(resource.type, CLUSTER) ? clusterAnswer(store.require(resource)) : store.require(resource);
}

/** Every resource provider is registered. */
export function provider(store: Store, subscription: string, namespace: string): Json {
  const types = store.list(undefined, subscription).filter(({ type }) => within(type, namespace));
  const names = unique(types.map(({ type }) => type.slice(namespace.length + 1)));
  const resourceTypes = names.map((resourceType) => ({ resourceType, apiVersions: ["2026-04-01"] }));
  return { id: `${subscription}/providers/${namespace}`, namespace, registrationState: "Registered", resourceTypes };
}

function list(store: Store, { caller, query }: ArmRequest, scope: ResourceId, type: string): readonly unknown[] {
  const filter = query.get("$filter") ?? "";
  if (scope.group && !store.isForeign(scope)) store.require(scope);
  if (same(type, "Microsoft.Authorization/permissions")) {
    const blobs = mayUseBlobs(caller, same(scope.type, CONTAINER) ? scope.name : "") ? [`${CONTAINER}/blobs/*`] : [];
    const cluster = clusterAdmins(store, scope.id).includes(caller) ? [`${CLUSTER}/*`] : [];
    return [...CALLERS[caller].permissions, { actions: [], notActions: [], dataActions: [...blobs, ...cluster] }];
  }
  if (same(type, ROLE_DEFINITION)) {
    const definitions = Object.keys(ROLE_NAMES).map((id) => roleDefinition(scope, id));
    return filtered(definitions, filter);
  }
  if (same(type, "Microsoft.Resources/subscriptions/providers")) {
    return NAMESPACES.map((namespace) => provider(store, scope.id, namespace));
  }
  if (/^Microsoft\.Resources\/subscriptions(\/resourceGroups)?\/resources$/i.test(type)) {
    if (scope.group) store.require(scope);
    const tracked = store.list(undefined, scope.id).filter(isTracked);
    return filtered(tracked, filter).map((resource) => ({ ...resource, properties: undefined }));
  }
  if (/^Microsoft\.Authorization\//i.test(type)) {
    const applies = ({ id }: ArmResource): boolean =>
      within(scope.id, parseId(id).parent) || (!/at(Exact)?Scope\(\)/i.test(filter) && within(id, scope.id));
    return filtered(store.list(type).filter(applies), filter.replace(/at(Exact)?Scope\(\)( and )?/i, ""));
  }
  if (scope.group) store.require(scope);
  return same(type, CLUSTER) ? store.list(type, scope.id).map(clusterAnswer) : store.list(type, scope.id);
}

/** The `resources` lists hold what lies directly in a group, and no child, extension or deployment record. */
function isTracked({ id, location }: ArmResource): boolean {
  const { type, parent } = parseId(id);
  return location !== undefined && !within(type, "Microsoft.Resources") && same(parseId(parent).type, RESOURCE_GROUP);
}

const FILTER_FIELDS: Readonly<Record<string, string>> = {
  name: "name",
  location: "location",
  resourcetype: "type",
  rolename: "properties.roleName",
  principalid: "properties.principalId",
  policyassignmentid: "properties.policyAssignmentId",
};

function filtered<Item extends Json>(items: Item[], filter: string): Item[] {
  const conditions = (filter.trim() ? filter.split(/ and /i) : []).map((condition) => {
    const [, name = "", value = ""] = /^\s*(\w+) eq '(.*)'\s*$/i.exec(condition) ?? [];
    const path = FILTER_FIELDS[name.toLowerCase()];
    if (!path) throw new ArmError(400, "InvalidFilterInQueryString", `The sandbox cannot filter by '${condition}'.`);
    return { path, value };
  });
  return items.filter((item) => conditions.every(({ path, value }) => same(textField(item, path), value)));
}

function roleDefinition({ subscription }: ResourceId, name: string): Json {
  const properties = { roleName: ROLE_NAMES[name], type: "BuiltInRole" };
  return { id: `${subscription}/providers/${ROLE_DEFINITION}/${name}`, name, type: ROLE_DEFINITION, properties };
}
