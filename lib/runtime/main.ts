import { terminal } from "../cli/reporter";
import type { KubeTarget } from "../clients/kube/contract";
import { UserError } from "../errors";
import { parseJson } from "../records";
import { CLUSTER_VARIABLE, type Task, TASK_VARIABLE } from "./contract";
import { runTask } from "./tasks";
import { terminationSignal } from "./termination";

function input<Value>(variable: string): Value {
  const value = parseJson<Value>(process.env[variable]);
  if (value) return value;
  throw new UserError(`${variable} does not hold JSON`, {
    next: "let Terraform run this program, through `drydock up`",
  });
}

async function main(): Promise<void> {
  await runTask(input<Task>(TASK_VARIABLE), input<KubeTarget>(CLUSTER_VARIABLE), terminal, terminationSignal());
}

main().catch((error: unknown) => (process.exitCode = terminal.fail(error)));
