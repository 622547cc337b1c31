import type { Command } from "commander";
import { writeFileSync } from "node:fs";
import type { CommandContext } from "../../commands/context";

export function changedCommand(program: Command, context: CommandContext): void {
  program
    .command("changed")
    .description("list the stacks whose output differs from a commit's, in deploy order")
    .requiredOption("--base <ref>", "the commit, branch or tag to compare the working tree with")
    .option("--summary <file>", "also write a Markdown summary for reviewers; - prints it in place of the list")
    .option("--json", "print a JSON array of stack names")
    .action(async ({ base, summary, json }: { base: string; summary?: string; json?: boolean }) => {
      const changes = await (await import("../../commands/review/changes")).changesSince(base, context);
      for (const { stack } of changes.filter(({ after }) => !after)) {
        context.reporter.say(
          `! ${stack} is not listed: its environment file is gone, and only \`drydock down\` removes it`,
        );
      }
      if (summary) {
        const markdown = (await import("../../commands/review/summary")).summarize(base, changes);
        if (summary === "-") return context.reporter.output(markdown.trimEnd());
        writeFileSync(summary, markdown);
      }
      const stacks = changes.filter(({ after }) => after).map(({ stack }) => stack);
      if (json) context.reporter.output(JSON.stringify(stacks));
      else if (stacks.length > 0) context.reporter.output(stacks.join("\n"));
      else context.reporter.say(`No stack to deploy since ${base}`);
    });
}

export function graphCommand(program: Command, context: CommandContext): void {
  program
    .command("graph")
    .description("draw an environment's layers, gate, workloads and constructs of your own in Mermaid")
    .argument("[env...]", "environments (default: all)")
    .option("--json", "print each environment's name and diagram as JSON")
    .action(async (names: string[], { json }: { json?: boolean }) => {
      const drawn = await (await import("../../commands/review/graph")).drawGraphs(names, context);
      const graphs = [...drawn].map(([environment, mermaid]) => ({ environment, mermaid }));

      context.reporter.output(
        json ? JSON.stringify(graphs, null, 2) : graphs.map(({ mermaid }) => mermaid).join("\n\n"),
      );
    });
}
