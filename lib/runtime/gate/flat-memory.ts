import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

const COLLECT_MS = 15_000;

/**
 * For a process that does nothing but wait. V8 would grow its heap for many minutes before it collected, and compile
 * for a speed that two requests a second have no use for.
 */
export function keepMemoryFlat(): void {
  let collect: (() => void) | undefined;
  setInterval(() => (collect ??= settleV8())(), COLLECT_MS).unref();
}

/** Not at the start: most waits are short, and with other flags V8 discards the compiled code of Node's own modules. */
function settleV8(): () => void {
  for (const flag of ["--no-opt", "--semi-space-growth-factor=1", "--expose-gc"]) setFlagsFromString(flag);
  return runInNewContext("gc") as () => void;
}
