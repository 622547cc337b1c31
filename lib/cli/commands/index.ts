import type { Command } from "commander";
import type { CommandContext } from "../../commands/context";
import { azdCommand, doctorCommand, stateCommand } from "./azure";
import { checkCommand } from "./check";
import { registerDeploy } from "./deploy";
import { gate } from "./gate";
import { initCommand } from "./init";
import { changedCommand, graphCommand } from "./review";
import { rehearseCommand, sandboxCommand } from "./sandbox";
import { statusCommand } from "./status";
import { synthCommand } from "./synth";

/** In the order of `--help`. Each command loads its code only when it runs, so that the others start quickly. */
export const commands: ((program: Command, context: CommandContext) => void)[] = [
  initCommand,
  synthCommand,
  checkCommand,
  changedCommand,
  graphCommand,
  gate,
  registerDeploy,
  statusCommand,
  rehearseCommand,
  sandboxCommand,
  doctorCommand,
  stateCommand,
  azdCommand,
];
