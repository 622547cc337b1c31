import { randomUUID } from "node:crypto";
import { CLUSTER, lookUp, parseId, same, type ResourceId } from "./ids";
import { ArmError, merge, notModelled, textField, type Actor, type Json } from "./protocol";
import { authorize, type Caller } from "./rights";
import type { ArmResource, Store } from "./store";
import { authorizationTypes } from "./types/authorization";
import { clusterTypes } from "./types/cluster";
import { monitorTypes } from "./types/monitor";
import type { ResourceType, Write } from "./types/resource-type";
import { KEY, serviceTypes } from "./types/services";
import { storedTypes } from "./types/stored";

/** How the rest of the sandbox takes part in what Resource Manager does. A hook refuses by throwing an ArmError. */
export interface Hooks {
  readonly beforeWrite?: (write: Write) => void;
  /** The resource is stored, and the caller has not been answered yet. */
  readonly afterWrite?: (write: Write) => Promise<void>;
  /** Told of the resource and of all that went with it. */
  readonly afterDelete?: (caller: Caller, deleted: readonly ArmResource[]) => Promise<void>;
  readonly kubeconfig?: (cluster: ArmResource) => Json | undefined;
  /** The names of the secrets in a vault. */
  readonly secretsIn?: (vault: string) => readonly string[];
}

const MODELLED = { ...clusterTypes, ...authorizationTypes, ...serviceTypes, ...monitorTypes };

export function behaviourOf(type: string): ResourceType {
  return lookUp(MODELLED, type) ?? lookUp(storedTypes, type) ?? {};
}

/** How well the sandbox knows a type. */
export function supportOf(type: string): "modelled" | "stored" | "unknown" {
  return lookUp(MODELLED, type) ? "modelled" : lookUp(storedTypes, type) ? "stored" : "unknown";
}

/** What services answer when asked for their keys. */
const MADE_UP_KEYS = Object.fromEntries(
  ["key1", "key2", "primaryKey", "secondaryKey", "primaryMasterKey", "secondaryMasterKey"].map((name) => [name, KEY]),
);

/** Writes, deletes and acts on single resources, each with the caller's rights. */
export class Resources {
  constructor(
    readonly store: Store,
    private readonly hooks: Hooks,
  ) {}

  async put({ caller, tenantId }: Actor, target: ResourceId, body: Json): Promise<ArmResource> {
    const { store, hooks } = this;
    authorize(caller, `${target.type}/write`, target.id);
    this.requireParent(target);
    const write: Write = { store, caller, tenantId, target, body, previous: store.get(target.id) };
    hooks.beforeWrite?.(write);
    const { accept, created, children = {} } = behaviourOf(target.type);
    const resource = store.set(target.id, withIdentity(accept?.(write) ?? body, write));
    if (!write.previous) {
      for (const [path, properties] of Object.entries(children)) store.set(`${resource.id}/${path}`, { properties });
      created?.(resource, store);
    }
    await hooks.afterWrite?.(write);
    return resource;
  }

  async delete({ caller }: Actor, target: ResourceId): Promise<ArmResource | undefined> {
    authorize(caller, `${target.type}/delete`, target.id);
    const resource = this.store.get(target.id);
    const { refuseDeletion } = behaviourOf(target.type);
    if (resource && refuseDeletion) throw new ArmError(400, "OperationNotAllowed", refuseDeletion);
    const deleted = resource ? this.store.list(undefined, target.id) : [];
    if (resource) this.store.delete(target.id);
    await this.hooks.afterDelete?.(caller, deleted);
    return resource;
  }

  act({ caller }: Actor, target: ResourceId, action: string): Json {
    authorize(caller, `${target.type}/${action}/action`, target.id);
    const resource = this.store.require(target);
    if (same(`${target.type}/${action}`, `${CLUSTER}/listClusterUserCredential`)) {
      const kubeconfig = this.hooks.kubeconfig?.(resource);
      if (!kubeconfig) throw new ArmError(409, "OperationNotAllowed", "The cluster is still being created.");
      const value = Buffer.from(JSON.stringify(kubeconfig)).toString("base64");
      return { kubeconfigs: [{ name: "clusterUser", value }] };
    }
    const answer = lookUp(behaviourOf(target.type).actions ?? {}, action);
    if (answer) return answer(resource);
    if (supportOf(target.type) !== "modelled" && /^list|keys$/i.test(action)) return MADE_UP_KEYS;
    throw notModelled(`'${action}' on ${target.type}`);
  }

  /** Only grants may be made on what the customer owns, which is taken to exist. */
  requireParent(target: ResourceId): void {
    const parent = parseId(target.parent);
    if (!parent.group || (/^Microsoft\.Authorization\//i.test(target.type) && this.store.isForeign(parent))) return;
    this.store.require(parseId(parent.group));
    if (this.store.get(parent.id)) return;
    const message = `Failed to perform 'write' on resource(s) of type '${target.type}', because the parent resource '${parent.id}' could not be found.`;
    throw new ArmError(404, "ParentResourceNotFound", message);
  }
}

function withIdentity(body: Json, { previous, tenantId }: Write): Json {
  if (!/SystemAssigned/i.test(textField(body, "identity.type"))) return body;
  const principalId = textField(previous, "identity.principalId") || randomUUID();
  return merge(body, { identity: { principalId, tenantId } });
}
