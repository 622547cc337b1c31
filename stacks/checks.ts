import { TerraformDataSource, TerraformResource, type TerraformStack } from "cdktf";
import { Namespaces } from "../constructs/kubernetes/namespaces";
import { PolicyGate } from "../constructs/kubernetes/policy-gate";
import { address } from "../constructs/terraform/terraform-data";
import { UserError } from "../lib/errors";
import { type Block, blocksOf, isPrivileged, type StackJson } from "../lib/inventory/stack-json";
import type { Layer } from "../lib/model/layers";

const REFERENCE = /(?<![\w.-])(?:data\.)?[a-z][a-z0-9_]*\.[A-Za-z_][\w-]*/g;

function isInCluster({ type }: Block): boolean {
  return /^(helm|kubernetes|kubectl)_/.test(type);
}

/** The names that a block's `depends_on` and expressions mention. Plain text orders nothing, whatever it says. */
function mentions({ depends_on: dependsOn = [], ...body }: Record<string, unknown>): string[] {
  const expressions = JSON.stringify(body).match(/(?<!\$)\$\{[^}]*/g) ?? [];
  return [...(dependsOn as string[]), ...expressions].flatMap((text) => text.match(REFERENCE) ?? []);
}

/** Every address that Terraform applies after one of these. */
function downstreamOf(addresses: readonly string[], output: StackJson): Set<string> {
  const bodies = new Map(blocksOf(output).map((block) => [block.address, block.body]));
  for (const [name, value] of Object.entries(output.locals ?? {})) bodies.set(`local.${name}`, { value });
  const dependants = new Map<string, string[]>();
  for (const [dependant, body] of bodies) {
    for (const name of mentions(body)) dependants.set(name, [...(dependants.get(name) ?? []), dependant]);
  }
  const reached = new Set(addresses);
  for (const each of reached) for (const dependant of dependants.get(each) ?? []) reached.add(dependant);
  return reached;
}

/** Refuses a stack that reaches outside its layer, or holds a workload that could start before the gate has passed. */
export function checkStack(stack: TerraformStack, layer: Layer, output: StackJson): void {
  const problems = stack.dependencies.map(
    (other) => `it refers to ${other.node.id}, whose state its deployer may not read: find that resource by name`,
  );
  const constructs = new Map<string, TerraformResource | TerraformDataSource>();
  for (const each of stack.node.findAll()) {
    if (!TerraformResource.isTerraformResource(each) && !TerraformDataSource.isTerraformDataSource(each)) continue;
    const twin = constructs.get(address(each));
    if (twin) problems.push(`${twin.node.path} and ${each.node.path} are both ${address(each)}: rename one`);
    constructs.set(address(each), each);
  }
  const isWithin = (name: string, kind: typeof PolicyGate | typeof Namespaces): boolean =>
    constructs.get(name)?.node.scopes.some((scope) => scope instanceof kind) ?? false;
  const gates = [...constructs.keys()].filter((name) => isWithin(name, PolicyGate));
  const gated = downstreamOf(gates, output);

  for (const block of blocksOf(output).filter(({ mode }) => mode === "resource")) {
    const refuse = (problem: string): number =>
      problems.push(`${constructs.get(block.address)?.node.path ?? block.address} (${block.type}) ${problem}`);
    const isNamespace = block.type.startsWith("kubernetes_namespace") || isWithin(block.address, Namespaces);
    if (isPrivileged(block)) {
      if (layer !== "infra-access") refuse("needs more rights than a Contributor has: move it to infra-access");
    } else if (layer === "software" && block.type.startsWith("azurerm_")) {
      refuse("is an Azure resource: move it to infra");
    } else if (isInCluster(block) && layer !== "software") {
      refuse("lives in the cluster: move it to software");
    } else if (isInCluster(block) && !isNamespace && !gated.has(block.address)) {
      refuse("does not wait for the PolicyGate: add the stack's `gate.passed` to its dependsOn");
    }
  }
  if (problems.length > 0) throw new UserError(`${stack.node.id} breaks the rules of its layer`, problems);
}
