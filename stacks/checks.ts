import type { TerraformStack } from "cdktf";
import { Namespaces } from "../constructs/kubernetes/namespaces";
import { descriptionOf } from "../constructs/terraform/describe";
import { UserError } from "../lib/errors";
import { blocksOf, isInCluster, isPrivileged, type StackJson } from "../lib/inventory/stack-json";
import { type Graph, sortGraph, upstreamOf } from "../lib/model/graph";
import type { Layer } from "../lib/model/layers";
import { addressOf, type Element, isElement } from "./inventory";

/** Refuses a stack that reaches outside its layer, or holds a workload that could start before the gate has passed. */
export function checkStack(stack: TerraformStack, layer: Layer, output: StackJson, whole: Graph): void {
  const problems = stack.dependencies.map(
    (other) => `it refers to ${other.node.id}, whose state its deployer may not read: find that resource by name`,
  );
  const constructs = new Map<string, Element>();
  for (const each of stack.node.findAll().filter(isElement)) {
    const twin = constructs.get(addressOf(each));
    if (twin) problems.push(`${twin.node.path} and ${each.node.path} are both ${addressOf(each)}: rename one`);
    constructs.set(addressOf(each), each);
  }
  // Terraform orders a module's inputs and outputs one by one, so a way through a module proves nothing.
  const graph = new Map(blocksOf(output).map(({ address }) => [address, whole.get(address) ?? []]));
  // A provisioner may name its own resource.
  for (const cycle of sortGraph(graph).cycles.filter(({ length }) => length > 1))
    problems.push(`these wait for each other: ${cycle.join(", ")}: take one out of a dependsOn`);
  const gates = [...constructs].filter(([, each]) => descriptionOf([each]).role === "gate").map(([name]) => name);
  const isGated = (name: string): boolean => gates.some((gate) => upstreamOf(graph, [name]).has(gate));

  for (const block of blocksOf(output).filter(({ mode }) => mode === "resource")) {
    const { path = block.address, scopes = [] } = constructs.get(block.address)?.node ?? {};
    const refuse = (problem: string): number => problems.push(`${path} (${block.type}) ${problem}`);
    const isNamespace =
      block.type.startsWith("kubernetes_namespace") || scopes.some((each) => each instanceof Namespaces);
    if (isPrivileged(block)) {
      if (layer !== "infra-access") refuse("needs more rights than a Contributor has: move it to infra-access");
    } else if (layer === "software" && block.type.startsWith("azurerm_")) {
      refuse("is an Azure resource: move it to infra");
    } else if (isInCluster(block) && layer !== "software") {
      refuse("lives in the cluster: move it to software");
    } else if (isInCluster(block) && !isNamespace && !isGated(block.address)) {
      refuse("does not wait for the PolicyGate: add the stack's `gate.passed` to its dependsOn");
    }
  }
  if (problems.length > 0) throw new UserError(`${stack.node.id} breaks the rules of its layer`, { details: problems });
}
