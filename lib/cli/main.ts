import { Command, CommanderError } from "commander";
import { description, version } from "#package.json";
import { resolveCloud } from "../clients/azure/cloud";
import { ExitCode } from "../errors";
import { azdCommand, doctorCommand, stateCommand } from "./commands/azure";
import { checkCommand } from "./commands/check";
import { configCommand } from "./commands/config";
import { deployCommands } from "./commands/deploy";
import { gateCommand } from "./commands/gate";
import { initCommand } from "./commands/init";
import { pullCommand } from "./commands/pull";
import { renderCommand } from "./commands/render";
import { changedCommand, graphCommand } from "./commands/review";
import { rehearseCommand, sandboxCommand } from "./commands/sandbox";
import { statusCommand } from "./commands/status";
import { synthCommand } from "./commands/synth";
import { terminal } from "./reporter";

const program = new Command("drydock")
  .description(description)
  .version(version)
  .showHelpAfterError("next: add --help to see the usage")
  .enablePositionalOptions()
  .exitOverride();
const context = { projectDirectory: process.cwd(), cloud: resolveCloud(process.env), reporter: terminal };
// In the order of `--help`. Each command loads its code only when it runs, so that the others start quickly.
const commands = [
  initCommand,
  configCommand,
  synthCommand,
  renderCommand,
  checkCommand,
  changedCommand,
  graphCommand,
  gateCommand,
  deployCommands,
  statusCommand,
  pullCommand,
  rehearseCommand,
  sandboxCommand,
  doctorCommand,
  stateCommand,
  azdCommand,
];
for (const register of commands) register(program, context);

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? ExitCode.done : ExitCode.badInput;
  else process.exitCode = terminal.fail(error);
});
