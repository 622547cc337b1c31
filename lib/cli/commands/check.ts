import { type Command, Option } from "commander";
import type { CommandContext } from "../../commands/context";
import { ExitCode } from "../../errors";
import { collect } from "../flags";

interface Options {
  readonly manifests?: string[];
  readonly format: "text" | "json" | "github";
  readonly json?: boolean;
}

export function checkCommand(program: Command, context: CommandContext): void {
  program
    .command("check")
    .description("find what Azure or AKS would refuse; needs no credentials, network or Terraform")
    .argument("[env...]", "environments (default: all)")
    .option("--manifests <file>", "also check the objects in a file, or - for stdin; may be repeated", collect)
    .addOption(
      new Option("--format <format>", "how to print the findings").choices(["text", "json", "github"]).default("text"),
    )
    .option("--json", "the same as --format json")
    .action(async (environments: string[], { manifests = [], format, json }: Options) => {
      const { check } = await import("../../commands/check/check");
      const result = await check({ ...context, environments, manifests });
      const { FORMATS } = await import("../../commands/check/format");
      context.reporter.output(FORMATS[json ? "json" : format](result));
      if (!result.ok) process.exitCode = ExitCode.badInput;
    });
}
