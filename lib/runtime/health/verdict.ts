import type { Live } from "./objects";

export interface Verdict {
  readonly state: "healthy" | "waiting" | "failed";
  readonly reason: string;
  /** What to do about it. */
  readonly next?: string;
  /** A wait believes this state only once it has lasted so long: it may be stale, or fix itself. @default 0 */
  readonly holdSeconds?: number;
  /** Healthy only in that nothing speaks against it: part of it could not be checked, so it gets no tick. */
  readonly unchecked?: boolean;
  /** Healthy enough to deploy on, but `status` reports it as unhealthy. */
  readonly degraded?: boolean;
}

export function healthy(reason: string, holdSeconds?: number): Verdict {
  return { state: "healthy", reason, holdSeconds };
}

export function unchecked(why: string, holdSeconds?: number): Verdict {
  return { ...healthy(`nothing was checked, since ${why}`, holdSeconds), unchecked: true };
}

export function waiting(reason: string, next?: string): Verdict {
  return { state: "waiting", reason, next };
}

export function failed(reason: string, next: string, holdSeconds?: number): Verdict {
  return { state: "failed", reason, next, holdSeconds };
}

/** The failure that is believed soonest, or else the first reason to wait. */
export function worst(verdicts: readonly (Verdict | undefined)[]): Verdict | undefined {
  const failures = verdicts.filter((verdict): verdict is Verdict => verdict?.state === "failed");
  const [soonest] = failures.sort((a, b) => (a.holdSeconds ?? 0) - (b.holdSeconds ?? 0));
  return soonest ?? verdicts.find((verdict) => verdict?.state === "waiting");
}

/** One verdict on several things: the worst, or else all that each of them says. */
export function together(verdicts: readonly Verdict[]): Verdict {
  const degraded = verdicts.find((verdict) => verdict.degraded);
  return (
    worst(verdicts) ?? {
      ...degraded,
      ...healthy(verdicts.map(({ reason }) => reason).join("; ")),
      holdSeconds: Math.max(0, ...verdicts.map(({ holdSeconds = 0 }) => holdSeconds)),
      unchecked: verdicts.some((verdict) => verdict.unchecked),
    }
  );
}

/** Something that is not healthy yet: how far it has come, and the worst of what holds it up. */
export function heldUp(progress: string, causes: readonly (Verdict | undefined)[]): Verdict {
  const cause = worst(causes);
  return cause ? { ...cause, reason: `${progress}; ${cause.reason}` } : waiting(progress);
}

export function about({ kind, metadata }: Live, verdict: Verdict): Verdict {
  return { ...verdict, reason: `${kind} ${metadata.name}: ${verdict.reason}` };
}
