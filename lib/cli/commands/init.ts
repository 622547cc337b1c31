import type { Command } from "commander";

export function initCommand(program: Command): void {
  program
    .command("init")
    .description("write a commented environment file, and what cdktf needs beside it")
    .argument("<env>", "the environment's name, such as dev")
    .option("--json", "print the files written as a JSON array")
    .action(async (name: string, { json }: { json?: boolean }) => {
      const files = (await import("../../commands/init/init")).init(name, process.cwd());
      console.log(json ? JSON.stringify(files) : files.join("\n"));
      console.error(`next: drydock rehearse ${name}`);
    });
}
