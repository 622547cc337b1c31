import type { KubeObject } from "../clients/kube/contract";
import type { StackJson } from "../clients/terraform/stack";
import { UserError } from "../errors";
import { parseJson } from "../records";
import { type Database, isDatabase } from "../runtime/cnpg";

export type { StackJson };

type Body = Record<string, unknown>;

export interface Block {
  readonly mode: "resource" | "data";
  readonly type: string;
  readonly address: string;
  readonly body: Body;
}

/** A resource in an ARM template. */
export interface TemplateResource {
  readonly type: string;
  readonly apiVersion: string;
  readonly name: string;
  readonly scope?: string;
  readonly properties?: Readonly<Body>;
  readonly [field: string]: unknown;
}

export function blocksOf(stack: StackJson): Block[] {
  const blocksIn = (mode: Block["mode"], prefix: string): Block[] =>
    Object.entries(stack[mode] ?? {}).flatMap(([type, named]) =>
      Object.entries(named).map(([name, body]) => ({ mode, type, address: `${prefix}${type}.${name}`, body })),
    );
  return [...blocksIn("resource", ""), ...blocksIn("data", "data.")];
}

/** The stack with only those resources and lookups that pass the test. */
export function withBlocks(stack: StackJson, isKept: (address: string) => boolean): StackJson {
  const filter = (section: StackJson["data"] = {}, prefix = ""): StackJson["data"] => {
    const types = Object.entries(section).flatMap(([type, named]) => {
      const blocks = Object.entries(named).filter(([name]) => isKept(`${prefix}${type}.${name}`));
      return blocks.length > 0 ? [[type, Object.fromEntries(blocks)] as const] : [];
    });
    return types.length > 0 ? Object.fromEntries(types) : undefined;
  };
  return { ...stack, resource: filter(stack.resource), data: filter(stack.data, "data.") };
}

const PRIVILEGED_TYPE =
  /^azurerm_(role_|pim_|management_lock$|marketplace_role_|.*_deployment_safeguard$|(.*_)?policy_(assignment|exemption|definition|set_definition)$)/;
const PRIVILEGED_ARM_TYPE =
  /type\\*"\s*[:=]\s*\\*"[^"]*(Microsoft\.Authorization\/|\/providers\/(roleAssignments|locks)|\/deploymentSafeguards)/i;

/** Whether a block grants a role, or sets or lifts a policy: directly, or inside a template. */
export function isPrivileged({ mode, type, body }: Block): boolean {
  if (mode === "data") return false;
  if (type.startsWith("azapi_")) return PRIVILEGED_ARM_TYPE.test(JSON.stringify({ type: body.type }));
  return PRIVILEGED_TYPE.test(type) || PRIVILEGED_ARM_TYPE.test(String(body.template_content ?? ""));
}

export function isInCluster({ type }: Block): boolean {
  return /^(helm|kubernetes|kubectl)_/.test(type);
}

export function isTemplateDeployment(type: string): boolean {
  return /^azurerm_(resource_group|subscription)_template_deployment$/.test(type);
}

/** The resources in the template of a block, a plan or a state. None where only Terraform can work it out. */
export function templateResources({ template_content: template }: Readonly<Body>): TemplateResource[] {
  const { resources } = parseJson<{ resources?: TemplateResource[] }>(template) ?? {};
  return Array.isArray(resources) ? resources : [];
}

/** The resource by which a template sets the namespaces that Safeguards leaves alone. */
export function safeguardsIn(body: Readonly<Body>): TemplateResource | undefined {
  return templateResources(body).find(({ type }) => type.endsWith("/deploymentSafeguards"));
}

/** Whether a release's `chart`, in a stack or in its state, is drydock's own: the one whose values are its objects. */
export function isOwnChart(chart: unknown): boolean {
  return chart === "assets/drydock-chart/v1";
}

/** The values of a release of our own chart, if an expression in them keeps them from being JSON until apply. */
export function computedValues({ type, body }: Pick<Block, "type" | "body">): string | undefined {
  const [values] = type === "helm_release" && isOwnChart(body.chart) ? (body.values as string[]) : [];
  return parseJson(values) ? undefined : values;
}

/** The Kubernetes objects in a release of our own chart. */
export function objectsOf({ type, body }: Pick<Block, "type" | "body">): KubeObject[] {
  if (type !== "helm_release" || !isOwnChart(body.chart)) return [];
  return parseJson<{ objects?: KubeObject[] }>((body.values as string[])[0])?.objects ?? [];
}

/** The databases that a stack declares, be they from the environment file or the project's own app. */
export function wantedDatabases({ config }: { readonly config: StackJson }): Database[] {
  const blocks = blocksOf(config);
  const unread = blocks.find((block) => computedValues(block)?.includes('"postgresql.cnpg.io/v1","kind":"Cluster"'));
  if (!unread) return blocks.flatMap(objectsOf).filter(isDatabase);
  throw new UserError(`only Terraform knows the settings of the database in ${unread.address}`, {
    next: "give it plain values, so that a change to it can be checked first",
  });
}
