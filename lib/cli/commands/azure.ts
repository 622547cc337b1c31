import { Argument, type Command, Option } from "commander";
import type { CommandContext } from "../../commands/context";
import type { DoctorOptions } from "../../commands/doctor/doctor";
import { LAYERS } from "../../model/layers";

export function doctorCommand(program: Command, context: CommandContext): void {
  program
    .command("doctor")
    .description("check tools, sign-in, subscription and rights, and give the fix for each problem")
    .argument("[env...]", "environments (default: all)")
    .addOption(new Option("--layer <layer>", "only what this layer needs").choices(LAYERS))
    .option("--json", "print every check as JSON")
    .action(async (names: string[], flags: DoctorOptions) => {
      const { doctor } = await import("../../commands/doctor/doctor");
      process.exitCode = await doctor(names, flags, context);
    });
}

export function stateCommand(program: Command, context: CommandContext): void {
  program
    .command("state")
    .description("manage remote state")
    .command("create")
    .description("create the storage that the file's `state` names, and print the roles that people need on it")
    .argument("<env>", "the environment")
    .option("--json", "print the account, what changed and the roles as JSON")
    .action(async (name: string, { json }: { json?: boolean }) => {
      const { loadEnvironment } = await import("../../config/load");
      const { createStateStorage } = await import("../../commands/state-storage");
      const storage = await createStateStorage(loadEnvironment(name), context);
      for (const warning of storage.warnings) context.reporter.say(`! ${warning}`);
      context.reporter.say(`✓ the state storage ${storage.changed.length > 0 ? "is ready" : "was already there"}`);
      const grants = storage.grants.map(
        ({ layers, command }) => `# For whoever deploys ${layers.join(" or ")}:\n${command}`,
      );
      context.reporter.output(json ? JSON.stringify(storage, null, 2) : grants.join("\n"));
    });
}

export function azdCommand(program: Command, context: CommandContext): void {
  program
    .command("azd")
    .description("run one of azure.yaml's hooks for the environment in AZURE_ENV_NAME")
    .addArgument(new Argument("<hook>", "the hook").choices(["preprovision", "postprovision", "predown"]))
    .action(async (hook: string) => {
      const { runHook } = await import("../../commands/azd");
      process.exitCode = await runHook(hook, (await import("../progress")).withProgress(context));
    });
}
