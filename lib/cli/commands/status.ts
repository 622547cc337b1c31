import { type Command, Option } from "commander";
import type { CommandContext } from "../../commands/context";
import type { Status } from "../../commands/status/item";
import { ExitCode } from "../../errors";
import { type Layer, LAYERS } from "../../model/layers";

export function statusCommand(program: Command, context: CommandContext): void {
  program
    .command("status")
    .description("report health and drift, and change nothing; exit 0 only when healthy")
    .argument("[env...]", "the environments (default: all)")
    .addOption(new Option("--layer <layer>", "only this layer").choices(LAYERS))
    .option("--no-plan", "do not ask Terraform for pending changes, which is the slow part")
    .option("--json", "print an array with one report for each environment")
    .action(async (names: string[], { json, ...flags }: { layer?: Layer; plan: boolean; json?: boolean }) => {
      const { loadEnvironments } = await import("../../config/load");
      const { formatStatus } = await import("../../commands/status/item");
      const { statusOf } = await import("../../commands/status/status");
      const reports: Status[] = [];
      for (const environment of loadEnvironments(names)) {
        context.reporter.say(`… reading the status of ${environment.name}`);
        const report = await statusOf(environment, flags, context);
        if (!json) context.reporter.output(formatStatus(report));
        reports.push(report);
      }
      if (json) context.reporter.output(JSON.stringify(reports, null, 2));
      const well = reports.filter(({ state }) => state === "healthy").length;
      if (well < reports.length) process.exitCode = well > 0 ? ExitCode.someFailed : ExitCode.failed;
    });
}
