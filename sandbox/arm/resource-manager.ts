import { Deployments } from "./deployments";
import { DEPLOYMENT, parsePath, same, type ResourceId, VAULT } from "./ids";
import { pageOf } from "./pages";
import { ArmError, merge, notModelled, ok, type ArmRequest, type ArmResponse, type Json } from "./protocol";
import { provider, query } from "./queries";
import { searchGraph } from "./resource-graph";
import { behaviourOf, Resources, type Hooks } from "./resources";
import { authorize } from "./rights";
import type { Store } from "./store";

/** The stand-in for Azure Resource Manager, without its transport. */
export class ResourceManager {
  private readonly resources: Resources;
  private readonly deployments: Deployments;

  constructor(
    private readonly store: Store,
    private readonly hooks: Hooks = {},
  ) {
    this.resources = new Resources(store, hooks);
    this.deployments = new Deployments(this.resources);
  }

  async handle(request: ArmRequest): Promise<ArmResponse> {
    try {
      return await this.route(request);
    } catch (error) {
      if (error instanceof ArmError) return { status: error.status, body: { error: error.toJSON() } };
      throw error;
    }
  }

  private async route(request: ArmRequest): Promise<ArmResponse> {
    const { method, path, body } = request;
    const { resource: target, rest, restType } = parsePath(path);
    const isDeployment = same(target.type, DEPLOYMENT);
    const [, namespace, register] = /^(?:\/+subscriptions\/[^/]+)?\/providers\/([^/]+)(\/register)?$/i.exec(path) ?? [];
    if (!request.query.has("api-version")) {
      throw new ArmError(400, "MissingApiVersionParameter", "The api-version query parameter is required.");
    }
    if (method === "POST" && same(path, "/providers/Microsoft.ResourceGraph/resources")) {
      return ok(searchGraph(this.store, body));
    }
    if (namespace) {
      if (register) authorize(request.caller, `${namespace}/register/action`, target.id);
      return ok(provider(this.store, target.id, namespace));
    }
    if (method === "GET" && isDeployment && rest === "operationStatus") {
      const { provisioningState: status, error } = this.store.require(target).properties;
      return ok({ status, error });
    }
    if (method === "GET" && same(restType ?? "", `${VAULT}/secrets`))
      return ok(pageOf(this.secretsOf(target), request));
    if (method === "GET") return ok(query(this.store, request));
    if (method === "HEAD") return { status: this.store.get(target.id) ? 204 : 404 };
    if (method === "POST" && rest) {
      if (same(rest, "checkNameAvailability")) return ok(this.availability(body));
      // Nothing is kept after it is deleted.
      if (same(rest, "purge")) return { status: 200 };
      if (isDeployment && same(rest, "validate")) return ok(this.deployments.validate(request, target, body));
      if (isDeployment && same(rest, "exportTemplate")) return ok(this.deployments.exportTemplate(request, target));
      return ok(this.resources.act(request, target, rest));
    }
    if (!rest && target.parent) return this.change(request, target);
    throw notModelled(`${method} on ${restType}`);
  }

  /** Resource Manager lists a vault's secrets to any reader, and never shows a value. */
  private secretsOf(vault: ResourceId): Json[] {
    if (!this.store.isForeign(vault)) this.store.require(vault);
    const properties = { attributes: { enabled: true } };
    const names = this.hooks.secretsIn?.(vault.name) ?? [];
    return names.map((name) => ({ id: `${vault.id}/secrets/${name}`, name, properties }));
  }

  private availability({ name, type }: Json): Json {
    const taken = this.store.list(String(type)).some((resource) => same(resource.name, String(name)));
    return { nameAvailable: !taken, available: !taken };
  }

  private async change(request: ArmRequest, target: ResourceId): Promise<ArmResponse> {
    const { putStatus = 200, deleteStatus = 200 } = behaviourOf(target.type);
    const { body } = request;
    switch (request.method) {
      case "PUT":
        if (same(target.type, DEPLOYMENT)) return this.deploy(request, target);
        return { status: putStatus, body: await this.resources.put(request, target, body) };
      case "PATCH": {
        const patched = { ...merge(this.store.require(target), body), ...("tags" in body && { tags: body.tags }) };
        return ok(await this.resources.put(request, target, patched));
      }
      case "DELETE": {
        const deleted = await this.resources.delete(request, target);
        return deleted && deleteStatus === 200 ? ok(deleted) : { status: 204 };
      }
      default:
        throw notModelled(`${request.method} on ${target.type}`);
    }
  }

  /** Azure accepts a deployment first, and tells of its failure only to whoever polls. */
  private async deploy(request: ArmRequest, target: ResourceId): Promise<ArmResponse> {
    const record = await this.deployments.run(request, target, request.body);
    if (!record.properties.error) return ok(record);
    return {
      status: 201,
      body: { ...record, properties: { provisioningState: "Accepted" } },
      headers: { "Azure-AsyncOperation": `${record.id}/operationStatus?${request.query}`, "Retry-After": "1" },
    };
  }
}
