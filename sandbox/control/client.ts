import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { DrydockError, type ExitCode, UserError } from "../../lib/errors";
import type { Reporter } from "../../lib/reporter";
import type { Caller } from "../arm/rights";
import type { VaultValue } from "../arm/vaults";
import { runCommand } from "../command";
import type { Fault } from "../faults/catalogue";
import type { Endpoints } from "../variables";
import { addressOf, type Answer, type Request } from "./address";

interface Description {
  readonly endpoints: Endpoints;
  readonly armed: readonly Fault[];
  readonly struck: readonly Fault[];
}

function resultOf({ result, error }: Answer): unknown {
  if (error) throw new DrydockError(error.message, {}, error.exitCode as ExitCode);
  return result;
}

/** A connection to the sandbox of a project. */
class Connection {
  private readonly lines: AsyncIterator<string>;
  readonly closed: Promise<unknown>;

  constructor(
    readonly socket: Socket,
    private readonly secret: string,
  ) {
    this.lines = createInterface({ input: socket })[Symbol.asyncIterator]();
    this.closed = new Promise((resolve) => socket.on("close", resolve).on("error", resolve));
  }

  async ask(request: Request): Promise<unknown> {
    this.socket.write(`${JSON.stringify({ ...request, secret: this.secret })}\n`);
    const line = await Promise.race([this.lines.next().then(({ value }) => value, String), this.closed]);
    if (typeof line === "string" && line.startsWith("{")) return resultOf(JSON.parse(line));
    throw new DrydockError("the sandbox has stopped", { next: "run `drydock sandbox start`" });
  }
}

async function open(projectDirectory: string): Promise<Connection | undefined> {
  const address = addressOf(projectDirectory);
  const socket = connect(address.socket);
  if (!(await once(socket, "connect").catch(() => undefined))) return undefined;
  if (existsSync(address.secretFile)) return new Connection(socket, readFileSync(address.secretFile, "utf8"));
  socket.destroy();
  throw new DrydockError("the sandbox is starting or stopping", { next: "try again in a few seconds" });
}

async function using<Result>(projectDirectory: string, use: (it: Connection) => Promise<Result>): Promise<Result> {
  const connection = await open(projectDirectory);
  if (connection) return use(connection).finally(() => connection.socket.destroy());
  const log = join(addressOf(projectDirectory).directory, "crash.log");
  throw new UserError("no sandbox is running for this folder", {
    details: existsSync(log) ? [`the last one crashed: see ${log}`] : [],
    next: "run `drydock sandbox start`",
  });
}

/** Runs this same command again as a process of its own, and resolves with the id of any cluster that it begins with. */
export async function startInBackground(): Promise<string | undefined> {
  const child = spawn(process.execPath, [...process.argv.slice(1), "--foreground"], {
    detached: true,
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  const died: Answer = { error: { message: "the sandbox died while starting; --foreground shows why", exitCode: 1 } };
  const answer = await new Promise<Answer>((resolve) => child.on("message", resolve).on("close", () => resolve(died)));
  if (child.connected) child.disconnect();
  child.unref();
  return resultOf(answer) as string | undefined;
}

export function exec(
  projectDirectory: string,
  command: readonly string[],
  caller: Caller,
  reporter: Reporter,
): Promise<number> {
  return using(projectDirectory, async (connection) => {
    const { endpoints } = (await connection.ask({ do: "describe" })) as Description;
    const host = {
      endpoints,
      commandStarted: (group: number) => connection.ask({ do: "started", group }),
      // The command itself may have stopped the sandbox.
      commandEnded: (group: number, failed: boolean) =>
        connection.ask({ do: "ended", group, failed }).catch(() => []) as Promise<string[]>,
    };
    return (await runCommand(host, command, reporter, { caller })).exitCode;
  });
}

/** Arms or clears faults, and says which are waiting and which have happened. */
export function changeFaults(
  projectDirectory: string,
  change: "arm" | "clear",
  faults: readonly Fault[],
): Promise<Omit<Description, "endpoints">> {
  return using(projectDirectory, async (connection) => {
    for (const fault of faults) await connection.ask({ do: change, fault });
    const { armed, struck } = (await connection.ask({ do: "describe" })) as Description;
    return { armed, struck };
  });
}

/** Resolves with the name of the vault that now holds the value. */
export function setVaultValue(projectDirectory: string, caller: Caller, entry: VaultValue): Promise<string> {
  return using(projectDirectory, (connection) => connection.ask({ do: "set", caller, entry }) as Promise<string>);
}

/** Resolves, once everything has ended, with whether a sandbox was running. */
export async function stop(projectDirectory: string): Promise<boolean> {
  const connection = await open(projectDirectory);
  if (!connection) rmSync(addressOf(projectDirectory).directory, { recursive: true, force: true });
  await connection?.ask({ do: "stop" });
  await connection?.closed;
  return connection !== undefined;
}
