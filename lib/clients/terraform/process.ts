import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { DrydockError } from "../../errors";

/** Windows has no process groups, and its console hands Ctrl-C to every process by itself. */
const OWN_GROUP = process.platform !== "win32";

/**
 * Stands between drydock and Terraform, and interrupts Terraform when its own stdin closes. That happens once, whether
 * drydock closes it or dies. It then keeps reading, as a broken pipe would kill Terraform before it had saved state.
 */
const GUARDIAN = `
// State, its backup and saved plans hold secrets. Providers do not, and their cache may be shared.
if (process.argv[2] !== "init") process.umask(0o077);
const child = require("child_process").spawn(process.argv[1], process.argv.slice(2), { stdio: ["ignore", "pipe", "pipe"] });
for (const name of ["stdout", "stderr"]) {
  process[name].on("error", () => {});
  child[name].on("data", (data) => process[name].write(data));
}
process.on("SIGINT", () => {});
process.stdin.on("end", () => child.kill("SIGINT")).resume();
child.on("error", (error) => console.error("Error: cannot run " + process.argv[1] + ": " + error.code));
child.on("exit", (code, signal) => signal && process.kill(${OWN_GROUP ? "0" : "process.pid"}, "SIGKILL"));
child.on("close", (code) => {
  process.exitCode = code < 0 ? 127 : code;
  process.stdin.destroy();
});`;

export interface Invocation {
  readonly command: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  readonly signal?: AbortSignal;
  /** Takes stdout line by line, in place of `Exit.stdout`. */
  readonly onLine?: (line: string) => void;
  /** Given the id of the process that lives exactly as long as Terraform. */
  readonly onStart?: (pid: number) => void;
}

export interface Exit {
  /** Null when Terraform was killed. */
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

export class Interrupted extends DrydockError {
  constructor() {
    super("interrupted; what was done so far is saved", { next: "run the same command again to finish" });
  }
}

/** Runs Terraform out of reach of the terminal's Ctrl-C: a second interrupt would make it quit without saving state. */
export async function runGuarded({ command, args, cwd, env, signal, onLine, onStart }: Invocation): Promise<Exit> {
  if (signal?.aborted) throw new Interrupted();
  const child = spawn(process.execPath, ["-e", GUARDIAN, "--", command, ...args], { cwd, env, detached: OWN_GROUP });
  if (child.pid) onStart?.(child.pid);

  const output = { stdout: "", stderr: "" };
  child.stderr.setEncoding("utf8").on("data", (text: string) => (output.stderr += text));
  if (onLine) createInterface({ input: child.stdout }).on("line", onLine);
  else child.stdout.setEncoding("utf8").on("data", (text: string) => (output.stdout += text));

  const interrupt = (): void => void (OWN_GROUP && child.stdin.destroy());
  signal?.addEventListener("abort", interrupt);
  const [code] = await once(child, "close").finally(() => signal?.removeEventListener("abort", interrupt));
  return { code, ...output };
}
