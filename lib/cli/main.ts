import { Command, CommanderError } from "commander";
import { description, version } from "#package.json";
import { resolveCloud } from "../clients/azure/cloud";
import { ExitCode } from "../errors";
import { commands } from "./commands";
import { terminal } from "./reporter";

const program = new Command("drydock")
  .description(description)
  .version(version)
  .showHelpAfterError("next: add --help to see the usage")
  .enablePositionalOptions()
  .exitOverride();
const context = { projectDirectory: process.cwd(), cloud: resolveCloud(process.env), reporter: terminal };
for (const register of commands) register(program, context);

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? ExitCode.done : ExitCode.badInput;
  else process.exitCode = terminal.fail(error);
});
