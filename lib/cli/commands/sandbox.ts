import { statSync } from "node:fs";
import { resolve } from "node:path";
import { text as readAll } from "node:stream/consumers";
import { type Command, InvalidArgumentError, Option } from "commander";
import { type Caller, CALLER_NAMES } from "../../../sandbox/arm/rights";
import { type Fault, FAULTS, isLasting } from "../../../sandbox/faults/catalogue";
import type { SandboxOptions } from "../../../sandbox/options";
import type { RehearsalOptions } from "../../../sandbox/rehearse";
import type { CommandContext } from "../../commands/context";
import { suggest } from "../../config/nearest";
import { UserError } from "../../errors";
import { seconds } from "../flags";

const FAULT_NAMES = Object.keys(FAULTS) as Fault[];
const FAULT_HELP = [
  "\nFaults (those marked * last until cleared; the others happen once):",
  ...FAULT_NAMES.map((name) => `  ${`${name}${isLasting(name) ? " *" : ""}`.padEnd(28)}${FAULTS[name]}`),
].join("\n");

function addFault(name: string, others: Fault[] = []): Fault[] {
  const fault = FAULT_NAMES.find((known) => known === name);
  if (!fault) throw new InvalidArgumentError(`There is no such fault: ${suggest(name, FAULT_NAMES, "see --help")}`);
  return [...others, fault];
}

function folder(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return resolve(path);
  throw new InvalidArgumentError("There is no such folder.");
}

function addFolder(path: string, others: string[] = []): string[] {
  return [...others, folder(path)];
}

function requireLinux(): void {
  if (process.platform === "linux") return;
  throw new UserError("the sandbox runs only on Linux", {
    next: "run it in a Linux container or virtual machine, or under WSL 2; every other command works here",
  });
}

function withSandboxOptions(command: Command): Command {
  const probes = new Option("--probes <effect>", "what Safeguards does about missing probes (default: deny)");
  const admission = new Option("--admission <kind>", "how Safeguards refuses (default: webhook)");
  return command
    .addOption(probes.choices(["deny", "warn"]))
    .addOption(admission.choices(["webhook", "vap"]))
    .option("--crds <dir>", "load the CRDs in this folder in place of the minimal ones (repeatable)", addFolder)
    .option("--charts <dir>", "serve the charts in this folder in place of the stand-ins", folder)
    .option("--ready-after <duration>", "how long each app takes to become ready", seconds)
    .option("--remote-state", "serve the storage that `state:` names, with Azurite")
    .option("--fault <name>", "make something go wrong (repeatable)", addFault)
    .addHelpText("after", FAULT_HELP);
}

function callerOption(): Option {
  return new Option("--as <role>", "whose rights to use").choices(CALLER_NAMES).default("owner");
}

function client(): Promise<typeof import("../../../sandbox/control/client")> {
  return import("../../../sandbox/control/client");
}

async function start(
  context: CommandContext,
  { foreground, ...options }: SandboxOptions & { readonly foreground?: boolean },
): Promise<void> {
  const announce = (existingCluster?: string): void => {
    const first = existingCluster ? "pull <env> --cluster <id>" : "up <env>";
    context.reporter.say(`✓ the sandbox is running; try \`drydock sandbox exec -- drydock ${first}\``);
    if (existingCluster) context.reporter.output(existingCluster);
  };
  await (await import("../../../sandbox/sandbox")).prepare(context.projectDirectory, options, context.reporter);
  if (!foreground) return announce(await (await client()).startInBackground());
  const { serve } = await import("../../../sandbox/control/server");
  await serve(context.projectDirectory, options, announce);
}

async function setSecret(
  context: CommandContext,
  name: string,
  { vault, as }: { vault?: string; as: Caller },
): Promise<void> {
  if (process.stdin.isTTY) {
    throw new UserError("the value is read from standard input", {
      next: `run \`echo VALUE | drydock sandbox secret ${name}\``,
    });
  }
  const value = (await readAll(process.stdin)).replace(/\r?\n$/, "");
  const holder = await (await client()).setVaultValue(context.projectDirectory, as, { vault, name, value });
  context.reporter.say(`✓ ${name} is set in the sandbox's ${holder}`);
}

export function sandboxCommand(program: Command, context: CommandContext): void {
  const sandbox = program
    .command("sandbox")
    .description("a stand-in for Azure on this machine to work in, one for each project folder (Linux)")
    .hook("preAction", requireLinux);

  withSandboxOptions(sandbox.command("start").description("start this folder's sandbox"))
    .option("--existing-cluster", "begin with a cluster that somebody else made with az, and print its id")
    .option("--foreground", "stay in this terminal until Ctrl-C")
    .action((options: SandboxOptions) => start(context, options));
  sandbox
    .command("exec")
    .description("run a command against the sandbox, with real credentials and state hidden from it")
    .addOption(callerOption())
    .argument("<command...>", "for example: drydock up dev, npx cdktf deploy dev-infra, or kubectl get pods -A")
    .passThroughOptions()
    .action(async (command: string[], { as }: { as: Caller }) => {
      process.exitCode = await (await client()).exec(context.projectDirectory, command, as, context.reporter);
    });
  sandbox
    .command("fault")
    .description("arm faults in the running sandbox, and list those that wait or have happened")
    .argument("[name...]", "the faults", addFault)
    .option("--clear", "withdraw them instead")
    .option("--json", "print the list as JSON")
    .addHelpText("after", FAULT_HELP)
    .action(async (names: Fault[], { clear, json }: { clear?: boolean; json?: boolean }) => {
      const { armed, struck } = await (
        await client()
      ).changeFaults(context.projectDirectory, clear ? "clear" : "arm", names);
      const text = `armed: ${armed.join(", ") || "none"}\nstruck: ${struck.join(", ") || "none"}`;
      context.reporter.output(json ? JSON.stringify({ armed, struck }) : text);
    });
  sandbox
    .command("secret")
    .description("set a secret in a key vault of the running sandbox, to what is on standard input")
    .argument("<name>", "its name in the vault")
    .option("--vault <name>", "which vault, if there are several")
    .addOption(callerOption())
    .action((name: string, options: { vault?: string; as: Caller }) => setSecret(context, name, options));
  sandbox
    .command("stop")
    .description("stop the sandbox, and delete all that was deployed in it")
    .action(async () => {
      const wasRunning = await (await client()).stop(context.projectDirectory);
      context.reporter.say(wasRunning ? "✓ the sandbox has stopped" : "no sandbox was running");
    });
}

export function rehearseCommand(program: Command, context: CommandContext): void {
  const command = program
    .command("rehearse")
    .description("in a fresh sandbox: deploy, prove that a second plan is empty, and tear down (Linux)")
    .argument("<env>", "the environment")
    .hook("preAction", requireLinux);
  withSandboxOptions(command)
    .option("--verbose", "show every step, the whole status, and each stand-in")
    .option("--json", "print each step with its time and outcome")
    .action(async (name: string, { json, ...options }: RehearsalOptions & { readonly json?: boolean }) => {
      const environment = (await import("../../config/load")).loadEnvironment(name);
      const { rehearse } = await import("../../../sandbox/rehearse");
      const print = (report: object): unknown => json && context.reporter.output(JSON.stringify(report));
      await rehearse(context, environment, options, print);
    });
}
