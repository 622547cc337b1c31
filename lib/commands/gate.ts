import { withKube } from "../clients/kube/client";
import type { KubeTarget } from "../clients/kube/contract";
import { linesOf } from "../errors";
import type { GateSettings } from "../runtime/gate/contract";
import { requirePass } from "../runtime/gate/report";
import { runGate } from "../runtime/gate/run";
import { terminationSignal } from "../runtime/termination";
import type { CommandContext } from "./context";

/** The whole of `drydock gate`. */
export async function runGateCommand(
  target: KubeTarget,
  settings: GateSettings,
  { json }: { readonly json?: boolean },
  { reporter }: CommandContext,
): Promise<void> {
  const report = await withKube(target, (client) => runGate({ client, reporter }, settings), terminationSignal());
  const { verdict, cause, message, evidence, timings } = report;
  if (json) reporter.output(JSON.stringify({ verdict, cause, message, details: linesOf(report), evidence, timings }));
  requirePass(report, reporter);
}
