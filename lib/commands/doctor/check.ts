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

export function failureOf({ summary, details, next }: DrydockError, otherwise: string): Result {
  return fail([summary, ...details].join("\n"), ...(next.length > 0 ? next : [otherwise]));
}
