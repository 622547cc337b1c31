import * as z from "zod";

/** Unknown fields pass: the API server drops them, and a newer Karpenter may know them. */
export const map = z.looseObject;

export const matching = (pattern: RegExp, what: string): z.ZodString => z.string().regex(pattern, `is not ${what}`);

export function between(least: number, most: number): z.ZodInt {
  const error = `is not a whole number from ${least} to ${most}`;
  return z.int(error).min(least, error).max(most, error);
}

export const MOST_INT32 = 2 ** 31 - 1;
export const duration = matching(/^(\d+[smh])+$/, "a duration in h, m and s, such as 1h30m");
export const isUnique = (items: readonly unknown[]): boolean => new Set(items).size === items.length;
