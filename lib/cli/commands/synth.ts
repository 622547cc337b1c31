import type { Command } from "commander";

export function synthCommand(program: Command): void {
  program
    .command("synth")
    .description("write each layer's Terraform JSON; needs no credentials")
    .argument("[env...]", "environments (default: all)")
    .option("--out <dir>", "where to write stacks/<env>-<layer>/cdk.tf.json", "cdktf.out")
    .option("--json", "print the stacks and their files as JSON")
    .action(async (environments: string[], { out, json }: { out: string; json?: boolean }) => {
      const { stackFile, synthesize } = await import("../../commands/synth");
      const stacks = await synthesize({ projectDirectory: process.cwd(), environments, outDirectory: out });
      const { warningsOf } = await import("../../config/load");
      for (const warning of warningsOf(environments, process.cwd())) console.error(warning);
      const written = stacks.map((stack) => ({ stack, file: stackFile(out, stack) }));
      console.log(json ? JSON.stringify(written, null, 2) : written.map(({ file }) => file).join("\n"));
    });
}
