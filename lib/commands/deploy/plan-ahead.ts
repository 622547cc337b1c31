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

const started = new WeakMap<Stack, Promise<PlanSummary | undefined>>();

/** Runs `work` with these stacks' plans under way. A plan that fails is made again in its turn, and reported then. */
export async function planningAhead(stacks: readonly Stack[], work: () => Promise<void>): Promise<void> {
  for (const stack of stacks)
    started.set(
      stack,
      stack.plan().catch(() => undefined),
    );
  // Each holds its state's lock.
  await work().finally(() => Promise.all(stacks.map((stack) => started.get(stack))));
}

/** Plans a stack, unless the plan that was started ahead still holds. That one is used at most once. */
export async function planInTurn({ steps }: Deployment, stack: Stack, request: PlanRequest): Promise<PlanSummary> {
  const ahead = await started.get(stack);
  started.delete(stack);
  return ahead && steps.every(({ step }) => READING.includes(step)) ? ahead : stack.plan(request);
}
