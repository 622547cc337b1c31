import { TerraformDataSource, TerraformModule, TerraformResource, type TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import { Component } from "../constructs/terraform/component";
import { descriptionOf } from "../constructs/terraform/describe";
import { address } from "../constructs/terraform/terraform-data";
import type { Entry } from "../lib/inventory/entry";
import { blocksOf, type StackJson } from "../lib/inventory/stack-json";
import { type Graph, upstreamOf } from "../lib/model/graph";
import { unique } from "../lib/records";

const REFERENCE = /(?<![\w.-])(?:data\.)?[a-z][a-z0-9_]*\.[A-Za-z_][\w-]*/g;

/** What stands within `${...}` in a text. An expression may hold braces of its own, and `$${` is plain text. */
function expressionsIn(text: string): string[] {
  let depth = 0;
  return text.split(/(\$?\$\{|[{}])/).filter((part) => {
    if (part === "${" || (depth > 0 && part.endsWith("{"))) depth++;
    else if (depth > 0 && part === "}") depth--;
    return depth > 0;
  });
}

/** The names that a block's `depends_on` and expressions mention. Plain text orders nothing, whatever it says. */
function mentions({ depends_on: dependsOn = [], ...body }: Record<string, unknown>): string[] {
  return [...(dependsOn as string[]), ...expressionsIn(JSON.stringify(body))].join(" ").match(REFERENCE) ?? [];
}

export type Element = TerraformResource | TerraformDataSource | TerraformModule;

export function isElement(each: Construct): each is Element {
  const isBlock = TerraformResource.isTerraformResource(each) || TerraformDataSource.isTerraformDataSource(each);
  return isBlock || each instanceof TerraformModule;
}

export function addressOf(element: Element): string {
  return element instanceof TerraformModule ? `module.${element.friendlyUniqueId}` : address(element);
}

/** For each address, those that Terraform applies before it, directly or by way of locals. */
export function graphOf(output: StackJson): Graph {
  const modules = Object.entries(output.module ?? {}).map(([name, body]) => ({ address: `module.${name}`, body }));
  const blocks = new Map([...blocksOf(output), ...modules].map(({ address, body }) => [address, mentions(body)]));
  const locals = new Map(
    Object.entries(output.locals ?? {}).map(([name, value]) => [`local.${name}`, mentions({ value })]),
  );
  const resolve = (names: string[]): string[] =>
    unique([...names, ...upstreamOf(locals, names)]).filter((name) => blocks.has(name));
  return new Map([...blocks].map(([address, names]) => [address, resolve(names).sort()]));
}

const platform = new WeakSet<Construct>();

/** Whatever the stack gains after this is the project's own, in whichever scope. */
export function markAsPlatform(stack: TerraformStack): void {
  for (const each of stack.node.findAll()) platform.add(each);
}

/** What each address is, from what its constructs say of themselves. */
export function entriesOf(stack: TerraformStack, graph: Graph): Record<string, Entry> {
  const elements = stack.node.findAll().filter(isElement);
  const entries = elements.map((element): [string, Entry] => {
    const scopes = element.node.scopes.slice(stack.node.scopes.length);
    const own = scopes.filter((scope) => !platform.has(scope));
    const [kind, described] = own.length > 0 ? (["own", own] as const) : (["platform", scopes] as const);
    const component = described.find((scope) => scope instanceof Component);
    const ids = scopes.slice(0, component ? scopes.indexOf(component) + 1 : 1).map(({ node }) => node.id);
    const name = kind === "own" && !component ? element.friendlyUniqueId : logicalId(ids);
    const { release, ...said } = descriptionOf(described);
    const type = element instanceof TerraformModule ? "module" : element.terraformResourceType;
    const entry = { type, kind, name, construct: described[0]?.node.id ?? "", ...said };
    const at = addressOf(element);
    return [at, { ...entry, release: release && address(release), after: graph.get(at) ?? [] }];
  });
  return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** A name without a hash, since people read addresses in every plan. `checkStack` refuses a collision. */
export function logicalId(ids: readonly string[]): string {
  const name = ids.filter((id, index) => id !== "Default" || index === 0).join("_");
  return name.replace(/[^\w-]/g, "-").replace(/^(?=[\d-])/, "_");
}
