import { type Command, InvalidArgumentError } from "commander";
import type { CommandContext } from "../../commands/context";
import { parseDuration } from "../../duration";

interface Options {
  readonly kubeconfig: string;
  readonly context?: string;
  readonly namespace: string[];
  readonly excludedNamespace?: string[];
  readonly timeout?: number;
  readonly accessTimeout?: number;
  readonly settle?: number;
  readonly image?: string;
  readonly controlRule?: string;
  readonly exemptedRule?: string;
  readonly json?: boolean;
}

function seconds(text: string): number {
  const value = text === "0" ? 0 : parseDuration(text);
  if (value === undefined) throw new InvalidArgumentError("Give a duration with its unit, such as 90s, 20m or 1h30m.");
  return value;
}

export function gate(program: Command, context: CommandContext): void {
  program
    .command("gate")
    .description("wait until Azure Policy is loaded and admits workloads, on any cluster")
    .requiredOption("--kubeconfig <file>", "how to reach the cluster")
    .option("--context <name>", "a context in that file (default: its current one)")
    .requiredOption("--namespace <name...>", "each namespace that will hold workloads")
    .option("--excluded-namespace <name...>", "namespaces that Safeguards must have stopped judging")
    .option("--timeout <duration>", "the deadline (default: 20m)", seconds)
    .option("--access-timeout <duration>", "how long to wait for an Azure role (default: 10m)", seconds)
    .option("--settle <duration>", "how long policy that has just appeared must hold (default: 10s)", seconds)
    .option("--image <image>", "the image to ask about (default: CloudNativePG's)")
    .option("--control-rule <name>", "the rule that refuses the tag latest (default: AKS's)")
    .option("--exempted-rule <name>", "the rule that an exemption will lift (default: AKS's probes rule)")
    .option("--json", "print the verdict, cause, evidence and timings")
    .addHelpText("after", "\nExample:\n  drydock gate --kubeconfig ~/.kube/config --namespace shop billing")
    .action(async ({ kubeconfig, image, ...options }: Options) => {
      const { runGateCommand } = await import("../../commands/gate");
      const settings = {
        namespaces: options.namespace,
        excludedNamespaces: options.excludedNamespace,
        timeoutSeconds: options.timeout,
        accessTimeoutSeconds: options.accessTimeout,
        settleSeconds: options.settle,
        subject: image === undefined ? undefined : { image },
        rules: { control: options.controlRule, exempted: options.exemptedRule },
      };
      await runGateCommand({ kubeconfig, context: options.context }, settings, options, context);
    });
}
