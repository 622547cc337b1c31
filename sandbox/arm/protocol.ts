import { isRecord, valueAt } from "../../lib/records";
import type { Caller } from "./rights";

export type Json = Record<string, unknown>;

export interface Actor {
  readonly caller: Caller;
  readonly tenantId: string;
}

export interface ArmRequest extends Actor {
  readonly method: string;
  readonly path: string;
  readonly query: URLSearchParams;
  readonly body: Json;
}

export interface ArmResponse {
  readonly status: number;
  readonly body?: unknown;
  readonly headers?: Readonly<Record<string, string>>;
}

export function ok(body: unknown): ArmResponse {
  return { status: 200, body };
}

export function failure(status: number, code: string, message: string): ArmResponse {
  return { status, body: { error: { code, message } } };
}

/** A refusal, in the shape that Resource Manager gives it. */
export class ArmError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    readonly details?: readonly ArmError[],
  ) {
    super(message);
  }

  toJSON(): Json {
    return { code: this.code, message: this.message, details: this.details };
  }
}

export function refuse(code: string, message: string): never {
  throw new ArmError(400, code, message);
}

/** The refusal of what Azure would do, and the sandbox cannot. */
export function notModelled(what: string): ArmError {
  const message = `The sandbox does not model ${what}; leave that resource out of rehearsals.`;
  return new ArmError(400, "NotInTheSandbox", message);
}

/** The value at a dotted path, if the path exists. */
export const field = valueAt;

export function textField(value: unknown, path: string): string {
  const found = field(value, path);
  return typeof found === "string" ? found : "";
}

export function listField<Item = string>(value: unknown, path: string): Item[] {
  const found = field(value, path);
  return Array.isArray(found) ? (found as Item[]) : [];
}

/** Objects are merged in depth; anything else in `change` replaces what is in `base`. */
export function merge(base: unknown, change: unknown): Json {
  const merged: Json = isRecord(base) ? { ...base } : {};
  for (const [key, value] of Object.entries(isRecord(change) ? change : {})) {
    if (value !== undefined) merged[key] = isRecord(value) ? merge(merged[key], value) : value;
  }
  return merged;
}
