import { CLUSTER, parseId, RESOURCE_GROUP, same, within, type ResourceId } from "./ids";
import { ArmError, type Json } from "./protocol";

export interface ArmResource extends Json {
  readonly id: string;
  readonly name: string;
  readonly type: string;
  readonly properties: Json;
}

/** Every resource of every subscription. */
export class Store {
  /** The principals that the owner and the Contributor are, or are members of, beside their own. */
  readonly deployers = new Set<string>();
  private readonly resources = new Map<string, ArmResource>();
  private readonly groupsEverMade = new Set<string>();

  get(id: string): ArmResource | undefined {
    return this.resources.get(id.toLowerCase());
  }

  /** Stores a body under an id, which keeps the case that it was first written in. */
  set(path: string, body: Json): ArmResource {
    const { id, name, type } = parseId(this.get(path)?.id ?? path);
    const isGroup = same(type, RESOURCE_GROUP);
    if (isGroup) this.groupsEverMade.add(id.toLowerCase());
    const properties = { provisioningState: "Succeeded", ...(body.properties as Json | undefined) };
    const resource = { ...body, id, name, type: isGroup ? "Microsoft.Resources/resourceGroups" : type, properties };
    this.resources.set(id.toLowerCase(), resource);
    return resource;
  }

  /** Deletes a resource with its children and extensions. */
  delete(id: string): void {
    for (const key of this.resources.keys()) if (within(key, id)) this.resources.delete(key);
  }

  list(type?: string, scope = ""): ArmResource[] {
    const inScope = [...this.resources.values()].filter(({ id }) => within(id, scope));
    return type ? inScope.filter(({ id }) => same(parseId(id).type, type)) : inScope;
  }

  /** Makes a group one of the customer's own, which may hold more than is stored here. */
  disown(group: string): void {
    this.groupsEverMade.delete(group.toLowerCase());
  }

  /** Whether something lies in a group that the sandbox never made, where the customer's own resources are. */
  isForeign({ group, type }: ResourceId): boolean {
    return group !== undefined && !this.groupsEverMade.has(group.toLowerCase()) && !same(type, CLUSTER);
  }

  require(resource: ResourceId): ArmResource {
    const found = this.get(resource.id);
    if (found) return found;
    const { group, type, name } = resource;
    const groupName = group && parseId(group).name;
    if (group && !this.get(group)) {
      throw new ArmError(404, "ResourceGroupNotFound", `Resource group '${groupName}' could not be found.`);
    }
    const place = groupName ? ` under resource group '${groupName}'` : "";
    throw new ArmError(404, "ResourceNotFound", `The Resource '${type}/${name}'${place} was not found.`);
  }
}
