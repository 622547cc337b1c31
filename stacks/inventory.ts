import { TerraformDataSource, TerraformModule, TerraformResource, type TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import { Component, Deployed } from "../constructs/terraform/component";
import { descriptionOf } from "../constructs/terraform/describe";
import { address as addressOf } from "../constructs/terraform/terraform-data";
import type { Entry } from "../lib/inventory/entry";
import { blocksOf, type StackJson } from "../lib/inventory/stack-json";
import { type Graph, upstreamOf } from "../lib/model/graph";
import { unique } from "../lib/records";

const REFERENCE = /(?<![\w.-])(?:data\.)?[a-z][a-z0-9_]*\.[A-Za-z_][\w-]*/g;

/** The names that a block's `depends_on` and expressions mention. Plain text orders nothing, whatever it says. */
function mentions({ depends_on: dependsOn = [], ...body }: Record<string, unknown>): string[] {
  const expressions = JSON.stringify(body).match(/(?<!\$)\$\{[^}]*/g) ?? [];
  return [...(dependsOn as string[]), ...expressions].flatMap((text) => text.match(REFERENCE) ?? []);
}

export type Element = TerraformResource | TerraformDataSource;

export function elementsOf(stack: TerraformStack): Element[] {
  const all = stack.node.findAll();
  return all.filter(
    (each) => TerraformResource.isTerraformResource(each) || TerraformDataSource.isTerraformDataSource(each),
  );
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
  const entryOf = (element: Construct, address: string, type: string): [string, Entry] => {
    const scopes = element.node.scopes.slice(stack.node.scopes.length);
    const own = scopes.filter((scope) => !platform.has(scope) && !(scope instanceof Deployed));
    const [kind, described] = own.length > 0 ? (["own", own] as const) : (["platform", scopes] as const);
    const [outermost = element] = described;
    const named = described.find((scope) => scope instanceof Component) ?? outermost;
    const name = logicalId(scopes.slice(0, scopes.indexOf(named) + 1).map(({ node }) => node.id));
    const { release, ...said } = descriptionOf(described);
    const entry = { type, kind, name, construct: outermost.node.id, ...said };
    return [address, { ...entry, release: release && addressOf(release), after: graph.get(address) ?? [] }];
  };
  const modules = stack.node.findAll().filter((each) => each instanceof TerraformModule);
  const entries = [
    ...elementsOf(stack).map((each) => entryOf(each, addressOf(each), each.terraformResourceType)),
    ...modules.map((each) => entryOf(each, `module.${each.friendlyUniqueId}`, "module")),
  ];
  return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** A name without a hash, since people read addresses in every plan. `checkStack` refuses a collision. */
export function logicalId(ids: readonly string[]): string {
  const name = ids.filter((id, index) => id !== "Default" || index === 0).join("_");
  return name.replace(/[^\w-]/g, "-").replace(/^(?=[\d-])/, "_");
}
