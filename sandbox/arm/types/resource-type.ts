import type { ResourceId } from "../ids";
import type { Actor, Json } from "../protocol";
import type { ArmResource, Store } from "../store";

export interface Write extends Actor {
  readonly store: Store;
  readonly target: ResourceId;
  readonly body: Json;
  readonly previous?: ArmResource;
}

/** What a resource provider does beyond keeping the body that it is sent. */
export interface ResourceType {
  /** Refuses a write, or returns the body to store. */
  readonly accept?: (write: Write) => Json;
  /** Adds other resources that come with a new one. */
  readonly created?: (resource: ArmResource, store: Store) => void;
  readonly refuseDeletion?: string;
  /** The answers to POST, by action. */
  readonly actions?: Readonly<Record<string, (resource: ArmResource) => Json>>;
  /** The children that every resource of this type has, by path, with their properties. */
  readonly children?: Readonly<Record<string, Json>>;
  /** azurerm accepts only this status for a PUT. @default 200 */
  readonly putStatus?: number;
  /** azurerm accepts only this status for a DELETE. @default 200 */
  readonly deleteStatus?: number;
}
