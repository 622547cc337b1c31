import type { KubeTarget } from "../clients/kube/contract";
import { reportError, UserError } from "../errors";
import { CLUSTER_VARIABLE, type Task, TASK_VARIABLE } from "./contract";
import { keepMemoryFlat } from "./gate/flat-memory";
import { runTask } from "./tasks";

function input<Value>(variable: string): Value {
  try {
    return JSON.parse(process.env[variable] ?? "") as Value;
  } catch {
    throw new UserError(`${variable} does not hold JSON`, [
      "next: let Terraform run this program, through `drydock up`",
    ]);
  }
}

async function main(): Promise<void> {
  keepMemoryFlat();
  await runTask(input<Task>(TASK_VARIABLE), input<KubeTarget>(CLUSTER_VARIABLE));
}

main().catch((error: unknown) => (process.exitCode = reportError(error)));
