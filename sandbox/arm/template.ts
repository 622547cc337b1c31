import { isRecord } from "../../lib/records";
import { evaluate, TemplateError, type Functions } from "./expressions";
import { PURE_FUNCTIONS } from "./functions";
import { buildId, CLUSTER, DEPLOYMENT, parseId, same, type ResourceId } from "./ids";
import { ArmError, field, listField, merge, textField, type Json } from "./protocol";
import type { Store } from "./store";
import { clusterAnswer } from "./types/cluster-answer";

export interface TemplateResource {
  readonly target: ResourceId;
  readonly body: Json;
}

export interface Template {
  /** In an order that `dependsOn` allows. */
  readonly resources: readonly TemplateResource[];
  readonly parameters: Json;
  /** To be called once the resources exist. */
  outputs(): Json;
}

interface Declared extends TemplateResource {
  readonly names: readonly string[];
  readonly dependsOn: readonly string[];
}

/** Reads the `properties` of a deployment into the writes that it asks for. */
export function readTemplate(store: Store, scope: ResourceId, deployment: unknown): Template {
  const template = field(deployment, "template");
  if (!isRecord(template) || !Array.isArray(template.resources)) throw new TemplateError("it has no list of resources");
  if (!same(textField(deployment, "mode"), "Incremental"))
    throw new TemplateError("the sandbox only runs Incremental mode");

  const idIn = (place: string, [type, ...names]: unknown[]): string => {
    const name = names.join("/");
    const id = buildId(place, String(type), name);
    if (!id) throw new TemplateError(`the type '${type}' and the name '${name}' have different segment lengths`);
    return id;
  };
  const required = (kind: string, name: unknown, value: unknown): unknown => {
    if (value === undefined) throw new TemplateError(`the ${kind} '${name}' has no value`);
    return value;
  };
  const parameter = (name: unknown): unknown => {
    const given = field(deployment, `parameters.${name}.value`);
    const value = given ?? evaluate(field(template, `parameters.${name}.defaultValue`), functions);
    return required("parameter", name, value);
  };
  const functions: Functions = {
    ...PURE_FUNCTIONS,
    parameters: parameter,
    variables: (name) => evaluate(required("variable", name, field(template, `variables.${name}`)), functions),
    resourceId(...args) {
      // The type may follow a group, or a subscription and a group.
      const type = args.findIndex((arg) => String(arg).includes("/"));
      const [group, subscription] = args.slice(0, Math.max(type, 0)).reverse();
      const above = subscription ? `/subscriptions/${subscription}` : scope.subscription;
      return idIn(group ? `${above}/resourceGroups/${group}` : scope.id, args.slice(type));
    },
    resourceGroup: () => store.require(scope),
    subscription: () => ({ id: scope.subscription, subscriptionId: parseId(scope.subscription).name }),
  };
  const reference = (id: unknown, _apiVersion?: unknown, extent?: unknown): unknown => {
    const stored = store.require(parseId(String(id)));
    const resource = JSON.parse(JSON.stringify(same(stored.type, CLUSTER) ? clusterAnswer(stored) : stored)) as Json;
    const { location, sku, kind, tags, identity, properties } = resource;
    return same(String(extent), "Full") ? { location, sku, kind, tags, identity, properties } : properties;
  };

  const declare = (source: Json): Declared => {
    const inner = textField(source, "properties.expressionEvaluationOptions.scope") === "inner";
    const nested =
      inner && same(textField(source, "type"), DEPLOYMENT) ? field(source, "properties.template") : undefined;
    const outer = evaluate(nested ? merge(source, { properties: { template: null } }) : source, functions) as Json;
    const { type, name, apiVersion, scope: extended, resourceGroup, dependsOn, ...body } = outer;
    if (!type || !name || !apiVersion) throw new TemplateError("every resource needs a type, a name and an apiVersion");
    let place = resourceGroup ? `${scope.subscription}/resourceGroups/${resourceGroup}` : scope.id;
    if (typeof extended === "string") place = extended.startsWith("/") ? extended : `${place}/providers/${extended}`;
    const target = parseId(idIn(place, [type, name]));
    return {
      target,
      body: nested ? merge(body, { properties: { template: nested } }) : body,
      names: [target.id, `${name}`, `${type}/${name}`, target.id.split("/providers/").at(-1) ?? ""],
      dependsOn: Array.isArray(dependsOn) ? dependsOn : [],
    };
  };

  const typed = (section: string, valueOf: (name: string, entry: unknown) => unknown): Json =>
    Object.fromEntries(
      Object.entries(merge({}, template[section])).map(([name, entry]) => {
        const type = textField(entry, "type").replace(/^./, (first) => first.toUpperCase());
        return [name, { type, value: valueOf(name, entry) }];
      }),
    );
  return {
    resources: inOrder(listField<Json>(template, "resources").map(declare)),
    parameters: typed("parameters", parameter),
    outputs() {
      const failures = new Map<string, string>();
      const outputs = typed("outputs", (name, output) => {
        try {
          return evaluate(field(output, "value"), { ...functions, reference });
        } catch (error) {
          if (!(error instanceof TemplateError)) throw error;
          return failures.set(name, error.reason);
        }
      });
      if (failures.size > 0) throw failedOutputs(failures);
      return outputs;
    },
  };
}

export const OUTPUTS_FAILED = "DeploymentOutputEvaluationFailed";

function failedOutputs(reasons: ReadonlyMap<string, string>): ArmError {
  const details = [...reasons].map(
    ([name, reason]) => new ArmError(400, OUTPUTS_FAILED, `The template output '${name}' is not valid: ${reason}.`),
  );
  const message = `Unable to evaluate template outputs: '${[...reasons.keys()]}'. Please see error details and deployment operations.`;
  return new ArmError(400, OUTPUTS_FAILED, message, details);
}

/** Azure starts independent resources together. Taking the last one first makes a missing `dependsOn` fail here too. */
function inOrder(declared: readonly Declared[]): Declared[] {
  const named = (name: string): Declared => {
    const found = declared.find(({ names }) => names.some((candidate) => same(candidate, name)));
    if (!found) throw new TemplateError(`the resource '${name}' is not defined in the template`);
    return found;
  };
  const twice = declared.find((resource) => named(resource.target.id) !== resource);
  if (twice) throw new TemplateError(`the resource '${twice.target.id}' is defined multiple times`);
  const ordered: Declared[] = [];
  while (ordered.length < declared.length) {
    const next = declared.findLast(
      (resource) => !ordered.includes(resource) && resource.dependsOn.map(named).every((it) => ordered.includes(it)),
    );
    if (!next) throw new TemplateError("its resources depend on each other in a circle");
    ordered.push(next);
  }
  return ordered;
}
