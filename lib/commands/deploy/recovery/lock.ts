import { hostname } from "node:os";
import type { Stack } from "../../../clients/terraform/stack";
import { DrydockError } from "../../../errors";
import type { Layer } from "../../../model/layers";
import type { Deployment } from "../deployment";

export const LOCKED = /^Error (acquiring the state lock|locking state)|state blob is already locked/m;

interface Lock {
  readonly id?: string;
  /** `user@host` */
  readonly who?: string;
  readonly operation?: string;
  readonly since: Date;
}

/** Reads the `Lock Info` block of Terraform's error. Any field may be missing. */
function parseLock(message: string): Lock {
  const field = (name: string): string | undefined =>
    new RegExp(`^\\s*${name}: +(\\S.*)$`, "m").exec(message)?.[1]?.trim();
  const [day, time] = field("Created")?.split(" ") ?? [];
  return {
    id: field("ID"),
    who: field("Who"),
    operation: field("Operation")?.replace("OperationType", "").toLowerCase(),
    since: new Date(`${day}T${time}Z`),
  };
}

/** Releases a lock that is known to be stale, or that the user named. For any other, says who holds it. */
export async function releaseLock(deployment: Deployment, layer: Layer, stack: Stack, message: string): Promise<void> {
  const { id, who, operation, since } = parseLock(message);
  const { forceUnlock } = deployment.options;
  // A local lock ends with its process, so one that is found is always live.
  const releasable = id !== undefined && !stack.stateFile;
  const ours = who?.endsWith(`@${hostname()}`) && deployment.journal?.diedHolding(stack.name, since.getTime());
  if (releasable && (ours || forceUnlock === id)) {
    await deployment.step(layer, "unlock", () => stack.run("force-unlock", "-force", id));
    return deployment.say(layer, `! released lock ${id}, ${ours ? "left by a run that was killed here" : "as asked"}`);
  }
  throw new DrydockError(`${stack.name}: its state is locked by ${who ?? "another run"}`, [
    ...(Number.isNaN(since.getTime()) ? [] : [`held since ${since.toISOString()}, for: ${operation}`]),
    ...(releasable && forceUnlock ? [`the lock is ${id}, not ${forceUnlock}`] : []),
    releasable
      ? `next: wait for that run and try again; only if it is dead, add --force-unlock ${id}`
      : "next: wait for that run to end, and try again",
  ]);
}
