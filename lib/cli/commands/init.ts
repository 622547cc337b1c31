import type { Command } from "commander";
import type { CommandContext } from "../../commands/context";

export function initCommand(program: Command, context: CommandContext): void {
  program
    .command("init")
    .description("write a commented environment file, and what cdktf needs beside it")
    .argument("<env>", "the environment's name, such as dev")
    .option("--json", "print the files written as a JSON array")
    .action(async (name: string, { json }: { json?: boolean }) => {
      const files = (await import("../../commands/init/init")).init(name, context);
      context.reporter.output(json ? JSON.stringify(files) : files.join("\n"));
      context.reporter.say(`next: drydock rehearse ${name}`);
    });
}
