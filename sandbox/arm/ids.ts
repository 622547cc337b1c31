export const RESOURCE_GROUP = "Microsoft.Resources/subscriptions/resourceGroups";
export const DEPLOYMENT = "Microsoft.Resources/deployments";
export const CLUSTER = "Microsoft.ContainerService/managedClusters";
export const VAULT = "Microsoft.KeyVault/vaults";
export const ROLE_ASSIGNMENT = "Microsoft.Authorization/roleAssignments";
export const EXEMPTION = "Microsoft.Authorization/policyExemptions";

export interface ResourceId {
  readonly id: string;
  readonly type: string;
  readonly name: string;
  /** What must exist first: the parent resource, the scope of an extension, the group or the subscription. */
  readonly parent: string;
  readonly subscription: string;
  readonly group?: string;
}

/** Splits a path into a resource and what follows it: nothing, an action, or the type of a collection. */
export function parsePath(path: string): { resource: ResourceId; rest?: string; restType?: string } {
  const segments = path.split("/").filter(Boolean);
  let resource: ResourceId = { id: "", type: "Microsoft.Resources", name: "", parent: "", subscription: "" };
  let [prefix, type] = ["", resource.type];
  for (let index = 0; index + 1 < segments.length; index += 2) {
    const [key = "", name = ""] = segments.slice(index);
    if (same(key, "providers")) {
      [prefix, type] = [`${resource.id}/providers/${name}`, name];
      continue;
    }
    const isGroup = index === 2 && same(key, "resourceGroups");
    const kind = isGroup ? "resourceGroups" : key;
    [prefix, type] = [`${prefix}/${kind}/${name}`, `${type}/${kind}`];
    const subscription = resource.subscription || prefix;
    resource = { id: prefix, type, name, parent: resource.id, subscription, group: isGroup ? prefix : resource.group };
  }
  const rest = segments.length % 2 === 1 ? segments.at(-1) : undefined;
  return { resource, rest, restType: rest && `${type}/${rest}` };
}

export function parseId(id: string): ResourceId {
  return parsePath(id).resource;
}

/** The id of `Namespace/a/b` called `x/y` in a scope; undefined if the type and the name differ in depth. */
export function buildId(scope: string, type: string, name: string): string | undefined {
  if (same(type, "Microsoft.Resources/resourceGroups")) return `${scope}/resourceGroups/${name}`;
  const [namespace, ...kinds] = type.split("/");
  const names = name.split("/");
  if (kinds.length !== names.length || names.includes("")) return undefined;
  return `${scope}/providers/${namespace}${kinds.map((kind, index) => `/${kind}/${names[index]}`).join("")}`;
}

/** Resource Manager ignores case in ids, types and names. */
export function same(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

/** The value of a key, in any case. */
export function lookUp<Value>(map: Readonly<Record<string, Value>>, key: string): Value | undefined {
  return Object.entries(map).find(([name]) => same(name, key))?.[1];
}

/** Whether `id` is the scope or lies under it. */
export function within(id: string, scope: string): boolean {
  return `${id}/`.toLowerCase().startsWith(`${scope}/`.toLowerCase());
}
