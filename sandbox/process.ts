import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";

interface ProcessOptions {
  /** The file that output is added to. Without one, the process shares our stdin, stdout and stderr. */
  readonly log?: string;
  /** Without a log, a file descriptor to take the place of our stdout. */
  readonly stdout?: number;
  /** The whole environment. @default ours */
  readonly env?: NodeJS.ProcessEnv;
  readonly cwd?: string;
}

export interface Exit {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
}

export interface RunningProcess {
  readonly pid: number;
  /** Never rejects: a program that cannot be found exits with 127, and says so in the log. */
  readonly exited: Promise<Exit>;
  /** Signals the process and everything that it started. */
  signal(signal: NodeJS.Signals): void;
  /** Terminates, and kills whatever is left after the grace period. */
  stop(graceSeconds?: number): Promise<void>;
}

// Each process leads a group of its own, beside a watcher that holds a pipe from us. The kernel closes that pipe
// however we end, kill -9 included, and the watcher then kills the group.
const WITH_WATCHER = `( (trap '' HUP INT QUIT TERM; read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & ); exec "$@" 3<&-`;

/** Starts a process that cannot outlive this one. */
export function startProcess(command: string, args: readonly string[], options: ProcessOptions): RunningProcess {
  const log = options.log === undefined ? undefined : openSync(options.log, "a");
  const child = spawn("/bin/sh", ["-c", WITH_WATCHER, "drydock", command, ...args], {
    env: options.env,
    cwd: options.cwd,
    detached: true,
    stdio:
      log === undefined ? ["inherit", options.stdout ?? "inherit", "inherit", "pipe"] : ["ignore", log, log, "pipe"],
  });
  if (log !== undefined) closeSync(log);

  let running = true;
  const signal = (name: NodeJS.Signals): void => {
    if (running && child.pid !== undefined) signalGroup(child.pid, name);
  };
  const exited = new Promise<Exit>((resolve) => {
    child.on("exit", (code, signal) => resolve({ code, signal }));
    child.on("error", () => resolve({ code: 127, signal: null }));
  }).finally(() => {
    signal("SIGKILL");
    running = false;
    child.stdio[3]?.destroy();
  });
  return {
    pid: child.pid ?? NaN,
    exited,
    signal,
    async stop(graceSeconds = 3) {
      signal("SIGTERM");
      const timer = setTimeout(signal, graceSeconds * 1000, "SIGKILL");
      await exited;
      clearTimeout(timer);
    },
  };
}

export function signalGroup(leader: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-leader, signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
  }
}

/** A loopback port that was free a moment ago. */
export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
