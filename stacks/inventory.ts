import { TerraformDataSource, TerraformResource, type TerraformStack } from "cdktf";
import { Component } from "../constructs/terraform/component";
import { descriptionOf } from "../constructs/terraform/describe";
import { address } from "../constructs/terraform/terraform-data";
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
  const blocks = new Map(blocksOf(output).map(({ address, body }) => [address, mentions(body)]));
  const locals = new Map(
    Object.entries(output.locals ?? {}).map(([name, value]) => [`local.${name}`, mentions({ value })]),
  );
  const resolve = (names: string[]): string[] =>
    unique([...names, ...upstreamOf(locals, names)]).filter((name) => blocks.has(name));
  return new Map([...blocks].map(([address, names]) => [address, resolve(names).sort()]));
}

/** What each address is, from what its constructs say of themselves. Those that say nothing are the project's own. */
export function entriesOf(stack: TerraformStack, graph: Graph): Record<string, Entry> {
  const entries = elementsOf(stack).map((element): [string, Entry] => {
    const scopes = element.node.scopes.slice(stack.node.scopes.length);
    const ids = scopes
      .slice(0, scopes.findIndex((scope) => scope instanceof Component) + 1 || 1)
      .map(({ node }) => node.id);
    const { release, ...said } = descriptionOf(element);
    const { terraformResourceType: type } = element;
    const own = { type, kind: "own", name: logicalId(ids), construct: ids[0] ?? "" } as const;
    const after = graph.get(address(element)) ?? [];
    return [address(element), { ...own, ...said, release: release && address(release), after }];
  });
  return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** A name without a hash, since people read addresses in every plan. `checkStack` refuses a collision. */
export function logicalId(ids: readonly string[]): string {
  const name = ids.filter((id, index) => id !== "Default" || index === 0).join("_");
  return name.replace(/[^\w-]/g, "-").replace(/^(?=[\d-])/, "_");
}
