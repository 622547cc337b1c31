import { createHash } from "node:crypto";
import { realpathSync } from "node:fs";
import { join } from "node:path";
import type { Caller } from "../arm/rights";
import type { VaultValue } from "../arm/vaults";
import type { Fault } from "../faults/catalogue";

/** One request is one line of JSON, and so is its answer. */
export type Request =
  | { readonly do: "describe" | "stop" }
  | { readonly do: "started"; readonly group: number }
  | { readonly do: "ended"; readonly group: number; readonly failed: boolean }
  | { readonly do: "arm" | "clear"; readonly fault: Fault }
  | { readonly do: "set"; readonly caller: Caller; readonly entry: VaultValue };

export interface Answer {
  readonly result?: unknown;
  readonly error?: { readonly message: string; readonly exitCode: number };
}

export interface Address {
  readonly directory: string;
  /** Whoever can read this file may use the sandbox. */
  readonly secretFile: string;
  readonly socket: string;
}

/**
 * Where a project's sandbox is. The socket is an abstract one: only one process can hold it, and the kernel frees it
 * when that process dies, so it is also the lock.
 */
export function addressOf(projectDirectory: string): Address {
  const directory = join(realpathSync(projectDirectory), ".drydock", "sandbox");
  // Versions of Node differ in how they pad a name that is shorter than the limit.
  const socket = `\0drydock-${createHash("sha512").update(directory).digest("hex")}`.slice(0, 107);
  return { directory, secretFile: join(directory, "secret"), socket };
}
