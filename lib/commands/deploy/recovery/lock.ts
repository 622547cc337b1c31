import { hostname } from "node:os";
import type { Lock } from "../../../clients/terraform/diagnosis";
import type { Stack } from "../../../clients/terraform/stack";
import { DrydockError } from "../../../errors";
import type { Deployment } from "../deployment";

/** Releases a lock that is known to be stale, or that the user named. For any other, says who holds it. */
export async function releaseLock(deployment: Deployment, stack: Stack, lock: Lock): Promise<void> {
  const { id, who, operation, since } = lock;
  const { forceUnlock } = deployment.options;
  // A local lock ends with its process, so one that is found is always live.
  const releasable = id !== undefined && !stack.stateFile;
  const ours = who?.endsWith(`@${hostname()}`) && deployment.journal?.diedHolding(stack.name, since.getTime());
  if (releasable && (ours || forceUnlock === id)) {
    await deployment.step(stack.layer, "unlock", () => stack.run("force-unlock", "-force", id));
    const why = ours ? "left by a run that was killed here" : "as asked";
    return deployment.say(stack.layer, `! released lock ${id}, ${why}`);
  }
  throw new DrydockError(`${stack.name}: its state is locked by ${who ?? "another run"}`, {
    details: [
      ...(Number.isNaN(since.getTime()) ? [] : [`held since ${since.toISOString()}, for: ${operation}`]),
      ...(releasable && forceUnlock ? [`the lock is ${id}, not ${forceUnlock}`] : []),
    ],
    next: releasable
      ? `wait for that run and try again; only if it is dead, add --force-unlock ${id}`
      : "wait for that run to end, and try again",
  });
}
