import { DEPLOYMENT, parseId, same, type ResourceId } from "./ids";
import { ArmError, field, type Actor, type Json } from "./protocol";
import type { Resources } from "./resources";
import { authorize, CALLERS } from "./rights";
import type { ArmResource } from "./store";
import { OUTPUTS_FAILED, readTemplate, type Template } from "./template";

/** Template deployments, in a resource group or a subscription. */
export class Deployments {
  private readonly templates = new Map<string, unknown>();

  constructor(private readonly resources: Resources) {}

  validate(actor: Actor, target: ResourceId, body: Json): Json {
    authorize(actor.caller, `${DEPLOYMENT}/validate/action`, target.id);
    this.resources.requireParent(target);
    const validatedResources = this.read(actor, target, body).resources.map(({ target: { id } }) => ({ id }));
    return { id: target.id, name: target.name, properties: { provisioningState: "Succeeded", validatedResources } };
  }

  exportTemplate({ caller }: Actor, target: ResourceId): Json {
    authorize(caller, `${DEPLOYMENT}/exportTemplate/action`, target.id);
    return { template: this.templates.get(this.resources.store.require(target).id) };
  }

  /** Runs a deployment to its end. When a resource is refused, the record stays, and says so. */
  async run(actor: Actor, target: ResourceId, body: Json): Promise<ArmResource> {
    const { store } = this.resources;
    authorize(actor.caller, `${DEPLOYMENT}/write`, target.id);
    this.resources.requireParent(target);
    const template = this.read(actor, target, body);
    if (store.get(target.id)?.properties.provisioningState === "Running") {
      throw new ArmError(409, "DeploymentActive", `The deployment '${target.name}' is still active.`);
    }
    const record = (outcome: Json): ArmResource => {
      const properties = { mode: "Incremental", parameters: template.parameters, timestamp: new Date(), ...outcome };
      return store.set(target.id, { location: body.location, tags: body.tags, properties });
    };
    this.templates.set(record({ provisioningState: "Running" }).id, field(body, "properties.template"));

    let outcome: Json = { provisioningState: "Failed" };
    try {
      for (const resource of template.resources) await this.deployResource(actor, resource.target, resource.body);
      const outputResources = template.resources.map(({ target: { id } }) => ({ id }));
      outcome = { outputs: template.outputs(), outputResources, providers: providersOf(template) };
    } catch (error) {
      if (!(error instanceof ArmError)) throw error;
      const message = "At least one resource deployment operation failed.";
      outcome.error = error.code === OUTPUTS_FAILED ? error : new ArmError(400, "DeploymentFailed", message, [error]);
    } finally {
      // Its resource group may have been deleted meanwhile.
      if (store.get(target.id)) record(outcome);
    }
    return store.require(target);
  }

  private async deployResource(actor: Actor, target: ResourceId, body: Json): Promise<void> {
    if (!same(target.type, DEPLOYMENT)) return void (await this.resources.put(actor, target, body));
    const { error } = (await this.run(actor, target, body)).properties;
    if (error) throw error;
  }

  /** A deployment lends no rights: the caller needs them for each resource, before any is written. */
  private read({ caller }: Actor, target: ResourceId, body: Json): Template {
    const template = readTemplate(this.resources.store, parseId(target.parent), body.properties);
    for (const { id, type, name } of template.resources.map((resource) => resource.target)) {
      try {
        authorize(caller, `${type}/write`, id);
      } catch {
        const client = CALLERS[caller].id;
        const message = `The template deployment failed with error: 'Authorization failed for template resource '${name}' of type '${type}'. The client '${client}' with object id '${client}' does not have permission to perform action '${type}/write' at scope '${id}'.'.`;
        throw new ArmError(403, "InvalidTemplateDeployment", message);
      }
    }
    return template;
  }
}

function providersOf({ resources }: Template): Json[] {
  return [...new Set(resources.map(({ target }) => target.type))].map((type) => {
    const [namespace, ...kinds] = type.split("/");
    return { namespace, resourceTypes: [{ resourceType: kinds.join("/") }] };
  });
}
