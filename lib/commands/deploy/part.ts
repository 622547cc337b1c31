import type { Stack, StackJson } from "../../clients/terraform/stack";
import type { Existing } from "../../inventory/existing/existing";
import { Inventory } from "../../inventory/inventory";
import { withBlocks } from "../../inventory/stack-json";
import { checksServiceOf, isOneOf } from "./apps";
import type { Deployment } from "./deployment";
import { askAzure, withAnswers } from "./lookups";

// The copy of the software stack that `up` plans. Terraform validates every block of a stack, and starts each block's
// provider, however few it plans.

/** What these apps come after, and whatever a provider, a local, an output or a module reads. */
export function neededBy(apps: readonly string[], config: StackJson, inventory: Inventory): StackJson {
  const elsewhere = JSON.stringify(withBlocks(config, () => false));
  const isRoot = (address: string): boolean =>
    isOneOf(apps, inventory.entry(address)) ||
    checksServiceOf(apps, inventory.settings(address)) ||
    elsewhere.includes(address);
  const roots = Object.keys(inventory.written).filter(isRoot);
  const kept = new Set([...roots, ...inventory.upstreamOf(roots)]);
  return withBlocks(config, (address) => kept.has(address));
}

/** What this run needs of the software stack, for as long as no lower layer changes. */
export async function partFor(deployment: Deployment, existing: Existing): Promise<Stack> {
  const { software } = deployment.stacks;
  const { app } = deployment.options;
  const needed = app ? neededBy(app, software.config, Inventory.of(software)) : software.config;
  const answers = await askAzure(deployment, existing);
  const part = (answers && withAnswers(needed, answers)) ?? needed;
  return part === software.config ? software : software.withOnly(part);
}
