import { constants } from "node:os";
import { ensureTools } from "../lib/clients/toolchain/install";
import type { Reporter } from "../lib/reporter";
import type { Caller } from "./arm/rights";
import { startProcess } from "./process";
import { installGuarded } from "./programs";
import { type Endpoints, variablesFor, wantsOpenTofu } from "./variables";

/** A sandbox in this process or another. */
interface CommandHost {
  readonly endpoints: Endpoints;
  commandStarted(group: number): unknown;
  /** Resolves with lines to print. */
  commandEnded(group: number, failed: boolean): Promise<readonly string[]>;
}

interface CommandResult {
  /** As a shell would give it. */
  readonly exitCode: number;
  /** Whether we ourselves were asked to end, and passed that on. */
  readonly interrupted: boolean;
}

const PASSED_ON = ["SIGINT", "SIGTERM", "SIGHUP", "SIGWINCH"] as const;

/** Runs a command against a sandbox, in a process group of its own. */
export async function runCommand(
  host: CommandHost,
  [command = "", ...args]: readonly string[],
  reporter: Reporter,
  { caller = "owner", stdout }: { readonly caller?: Caller; readonly stdout?: number } = {},
): Promise<CommandResult> {
  if (wantsOpenTofu(process.env))
    installGuarded(host.endpoints.directory, "tofu", await ensureTools("opentofu", reporter));
  const running = startProcess(command, args, { env: variablesFor(host.endpoints, caller, process.env), stdout });
  let interrupted = false;
  const passOn = (signal: NodeJS.Signals): void => {
    interrupted ||= signal !== "SIGWINCH";
    running.signal(signal);
  };
  for (const signal of PASSED_ON) process.on(signal, passOn);
  await host.commandStarted(running.pid);
  const { code, signal } = await running.exited;
  for (const name of PASSED_ON) process.off(name, passOn);
  for (const line of await host.commandEnded(running.pid, code !== 0)) reporter.say(line);
  return { exitCode: signal ? 128 + constants.signals[signal] : (code ?? 1), interrupted };
}
