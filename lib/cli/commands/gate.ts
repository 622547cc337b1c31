import type { Command } from "commander";
import type { CommandContext } from "../../commands/context";
import { linesOf } from "../../errors";
import { terminationSignal } from "../../runtime/termination";
import { seconds } from "../flags";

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

export function gateCommand(program: Command, context: CommandContext): void {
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
    .action(async ({ kubeconfig, image, json, ...options }: Options) => {
      const { withKube } = await import("../../clients/kube/client");
      const { runGate } = await import("../../runtime/gate/run");
      const { requirePass } = await import("../../runtime/gate/report");
      const settings = {
        namespaces: options.namespace,
        excludedNamespaces: options.excludedNamespace,
        timeoutSeconds: options.timeout,
        accessTimeoutSeconds: options.accessTimeout,
        settleSeconds: options.settle,
        subject: image === undefined ? undefined : { image },
        rules: { control: options.controlRule, exempted: options.exemptedRule },
      };
      const { reporter } = context;
      const target = { kubeconfig, context: options.context };
      const report = await withKube(target, (client) => runGate({ client, reporter }, settings), terminationSignal());
      const { verdict, cause, message, evidence, timings } = report;
      if (json)
        reporter.output(JSON.stringify({ verdict, cause, message, details: linesOf(report), evidence, timings }));
      requirePass(report, reporter);
    });
}
