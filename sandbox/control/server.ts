import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, existsSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { inspect } from "node:util";
import { DrydockError, ExitCode, UserError } from "../../lib/errors";
import type { SandboxOptions } from "../options";
import { Sandbox } from "../sandbox";
import { addressOf, type Answer, type Request } from "./address";

type OnReady = (existingCluster?: string) => void;

function answerFor(error: unknown): Answer {
  const exitCode = error instanceof DrydockError ? error.exitCode : ExitCode.failed;
  return { error: { message: error instanceof Error ? error.message : String(error), exitCode } };
}

/** Runs a project's sandbox in this process, until it is told to stop, gets a signal, or loses its folder. */
export async function serve(projectDirectory: string, options: SandboxOptions, onReady: OnReady): Promise<void> {
  // `sandbox start` waits on a channel for the outcome. If it is interrupted meanwhile, no sandbox must stay.
  const abandon = (): never => process.exit(ExitCode.failed);
  if (process.send) process.on("disconnect", abandon);
  try {
    await run(projectDirectory, options, (existingCluster) => {
      process.off("disconnect", abandon).send?.({ result: existingCluster } satisfies Answer);
      onReady(existingCluster);
    });
  } catch (error) {
    if (process.connected) process.send?.(answerFor(error));
    throw error;
  }
  // Exiting closes the connection of `sandbox stop`, which is how it learns that all has ended.
  process.exit(ExitCode.done);
}

async function run(projectDirectory: string, options: SandboxOptions, onReady: OnReady): Promise<void> {
  const { directory, secretFile, socket } = addressOf(projectDirectory);
  const server = createServer();
  await once(server.listen(socket), "listening").catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "EADDRINUSE") throw error;
    throw new UserError("a sandbox is already running for this folder", {
      next: "use it with `drydock sandbox exec`, or run `drydock sandbox stop` first",
    });
  });
  server.unref();
  const sandbox = await Sandbox.start(projectDirectory, directory, options);
  const secret = randomBytes(16).toString("hex");
  writeFileSync(secretFile, secret, { mode: 0o600 });
  process.on("uncaughtExceptionMonitor", (error) => appendFileSync(join(directory, "crash.log"), inspect(error)));

  const ending = new AbortController();
  const end = (): void => ending.abort();
  server.on("connection", (client) => void serveClient(client, secret, sandbox, end).catch(() => client.destroy()));
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, end);
  const watch = setInterval(() => existsSync(secretFile) || end(), 2000);
  onReady(sandbox.endpoints.existingCluster);
  await once(ending.signal, "abort");
  clearInterval(watch);
  await sandbox.stop();
  rmSync(directory, { recursive: true, force: true, maxRetries: 3 });
}

async function serveClient(client: Socket, secret: string, sandbox: Sandbox, end: () => void): Promise<void> {
  let group: number | undefined;
  const perform = (request: Request): unknown => {
    switch (request.do) {
      case "describe":
        return { endpoints: sandbox.endpoints, armed: [...sandbox.faults], struck: sandbox.faults.struck };
      case "started":
        return sandbox.commandStarted((group = request.group));
      case "ended":
        return sandbox.commandEnded(request.group, request.failed);
      case "arm":
        return sandbox.armFault(request.fault);
      case "clear":
        return sandbox.clearFault(request.fault);
      case "set":
        return sandbox.vaults.set(request.caller, request.entry);
      case "stop":
        return end();
    }
  };
  try {
    for await (const line of createInterface({ input: client.unref() })) {
      const request = JSON.parse(line) as Request & { secret: string };
      if (request.secret !== secret) return void client.destroy();
      const answer = await (async () => ({ result: await perform(request) }))().catch(answerFor);
      client.write(`${JSON.stringify(answer)}\n`);
    }
  } finally {
    // A client that is killed takes its command with it.
    if (group !== undefined) await sandbox.commandEnded(group);
  }
}
