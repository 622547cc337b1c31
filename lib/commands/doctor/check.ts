import { DrydockError } from "../../errors";

export interface Result {
  readonly status: "ok" | "warn" | "fail";
  readonly found: string;
  /** What to do about it, one step a line. */
  readonly fix?: readonly string[];
}

export interface Check extends Result {
  readonly name: string;
  /** Absent for this machine's tools. */
  readonly environment?: string;
}

export const ok = (found: string): Result => ({ status: "ok", found });
export const warn = (found: string, ...fix: string[]): Result => ({ status: "warn", found, fix });
export const fail = (found: string, ...fix: string[]): Result => ({ status: "fail", found, fix });

/** A check that throws has failed, and the others go on. */
export async function check(name: string, examine: () => Result | Promise<Result>): Promise<Check> {
  try {
    return { name, ...(await examine()) };
  } catch (error) {
    if (!(error instanceof DrydockError)) throw error;
    return { name, ...failureOf(error, "fix that, then run `drydock doctor` again") };
  }
}

/** An error's own `next:` lines are the fix, if it has any. */
export function failureOf(error: DrydockError, otherwise: string): Result {
  const lines = error.message.split("\n  ");
  const fix = lines.filter((line) => line.startsWith("next: ")).map((line) => line.slice("next: ".length));
  const found = lines.filter((line) => !line.startsWith("next: ")).join("\n");
  return fail(found, ...(fix.length > 0 ? fix : [otherwise]));
}
