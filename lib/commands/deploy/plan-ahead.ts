import type { PlanSummary } from "../../clients/terraform/events";
import type { PlanRequest, Stack } from "../../clients/terraform/stack";
import type { Deployment } from "./deployment";

// Most runs change no lower layer, so an upper one is planned while those below it still are.

/** The steps that change nothing. After any other, a plan from before it may be out of date. */
const READING = [
  "synth",
  "look at what exists",
  "read state",
  "check cluster",
  "check order",
  "check region",
  "check rights",
  "plan",
];

export function hasOnlyRead({ steps }: Deployment): boolean {
  return steps.every(({ step }) => READING.includes(step));
}

/** By the stack's name, since a copy of a stack takes the same lock. */
const started = new Map<string, Promise<PlanSummary | undefined>>();

/** Runs `work` with these plans under way. A plan that fails is made again in its turn, and reported then. */
export async function planningAhead(
  plans: readonly (readonly [Stack, PlanRequest])[],
  work: () => Promise<void>,
): Promise<void> {
  for (const [stack, request] of plans) {
    const plan = stack.plan(request).catch(() => undefined);
    started.set(stack.name, plan);
  }
  // Each holds its state's lock.
  await work().finally(() => Promise.all(plans.map(([stack]) => take(stack))));
}

function take({ name }: Stack): Promise<PlanSummary | undefined> | undefined {
  const plan = started.get(name);
  started.delete(name);
  return plan;
}

/** Plans a stack, unless the plan that was started ahead still holds. That one is used at most once. */
export async function planInTurn(deployment: Deployment, stack: Stack, request: PlanRequest): Promise<PlanSummary> {
  const ahead = await take(stack);
  return ahead && hasOnlyRead(deployment) ? ahead : stack.plan(request);
}
