import type { KubeClient } from "../../clients/kube/client";
import type { DeployedRelease } from "../../inventory/deployed";
import { backedUpCheck, backendCheck, conditionCheck, databaseCheck, workloadsCheck } from "../../runtime/checks";
import type { Task } from "../../runtime/contract";
import { type Verdict, worst } from "../../runtime/health/verdict";
import { NOT_INSTALLED, workloadsAmong, workloadsOfRelease } from "../../runtime/release";
import { inspect } from "../../runtime/wait";

/** Asks again, once, the question that a wait for health asked. Other tasks have none. */
export async function recheck(
  client: KubeClient,
  task: Task,
  releases: readonly DeployedRelease[],
): Promise<Verdict | undefined> {
  switch (task.kind) {
    case "all": {
      const verdicts = await Promise.all(task.tasks.map((each) => recheck(client, each, releases)));
      return worst(verdicts) ?? verdicts.find(Boolean);
    }
    case "database":
      return inspect(client, (task.backedUp ? backedUpCheck : databaseCheck)(task.namespace, task.name));
    case "service":
      return inspect(client, backendCheck(task));
    case "condition":
      return inspect(client, await conditionCheck(client, task.object, task.condition));
    case "release": {
      // Helm's record is a Secret, which not everyone who may see the state may read.
      const { objects } =
        releases.find(({ namespace, name }) => namespace === task.namespace && name === task.name) ?? {};
      const workloads = objects
        ? workloadsAmong(objects, task.namespace)
        : await workloadsOfRelease(client, task.namespace, task.name);
      return workloads ? inspect(client, workloadsCheck(workloads)) : NOT_INSTALLED;
    }
    default:
      return undefined;
  }
}
