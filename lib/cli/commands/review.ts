import type { Command } from "commander";
import { writeFileSync } from "node:fs";

export function changedCommand(program: Command): void {
  program
    .command("changed")
    .description("list the stacks whose output differs from a commit's, in deploy order")
    .requiredOption("--base <ref>", "the commit, branch or tag to compare the working tree with")
    .option("--summary <file>", "also write a Markdown summary for reviewers; - prints it in place of the list")
    .option("--json", "print a JSON array of stack names")
    .action(async ({ base, summary, json }: { base: string; summary?: string; json?: boolean }) => {
      const changes = await (await import("../../commands/review/changes")).changesSince(base, process.cwd());
      for (const { stack } of changes.filter(({ after }) => !after)) {
        console.error(`! ${stack} is not listed: its environment file is gone, and only \`drydock down\` removes it`);
      }
      if (summary) {
        const markdown = (await import("../../commands/review/summary")).summarize(base, changes);
        if (summary === "-") return console.log(markdown.trimEnd());
        writeFileSync(summary, markdown);
      }
      const stacks = changes.filter(({ after }) => after).map(({ stack }) => stack);
      if (json) console.log(JSON.stringify(stacks));
      else if (stacks.length > 0) console.log(stacks.join("\n"));
      else console.error(`No stack to deploy since ${base}`);
    });
}

export function graphCommand(program: Command): void {
  program
    .command("graph")
    .description("draw an environment's layers, gate, databases and apps in Mermaid")
    .argument("[env...]", "environments (default: all)")
    .option("--json", "print each environment's name and diagram as JSON")
    .action(async (names: string[], { json }: { json?: boolean }) => {
      const { loadEnvironments } = await import("../../config/load");
      const { mermaidGraph } = await import("../../commands/review/graph");
      const graphs = loadEnvironments(names, process.cwd()).map((environment) => ({
        environment: environment.name,
        mermaid: mermaidGraph(environment),
      }));
      console.log(json ? JSON.stringify(graphs, null, 2) : graphs.map(({ mermaid }) => mermaid).join("\n\n"));
    });
}
