import type { Command } from "commander";
import type { CommandContext } from "../../commands/context";

export function pullCommand(program: Command, context: CommandContext): void {
  program
    .command("pull")
    .description("write what Azure has of an environment to live/ENV; needs only the role Reader")
    .argument("<env>", "the environment")
    .option("--cluster <id>", "also write a new environment's file, for the Automatic cluster that has this id")
    .option("--json", "print the files that changed, and what was found, as JSON")
    .action(async (name: string, { cluster, json }: { cluster?: string; json?: boolean }) => {
      const { reporter } = context;
      const { pull, pullCluster } = await import("../../commands/pull/pull");
      const { formatPulled, formatPulledCluster } = await import("../../commands/pull/format");
      const started = cluster === undefined ? undefined : await pullCluster(name, cluster, context);
      const pulled = started ?? (await pull(name, context));
      if (json) reporter.output(JSON.stringify(pulled, null, 2));
      else reporter.output(started ? formatPulledCluster(started) : formatPulled(pulled));
      for (const place of pulled.unread) reporter.say(`! not read: ${place}`);
      for (const warning of pulled.warnings) reporter.say(`! ${warning}`);
      for (const step of started?.next ?? []) reporter.say(`next: ${step}`);
    });
}
