import { setMaxListeners } from "node:events";
import { KubeClient } from "../clients/kube/client";
import type { KubeTarget } from "../clients/kube/contract";
import { KubeConnectionError } from "../clients/kube/errors";
import { waitForAdmission } from "./admission";
import { backUpBeforeUpgrade, ensureBaseBackup, noteArchivingStopped } from "./base-backup";
import { backendCheck, conditionCheck, databaseCheck, workloadsCheck } from "./checks";
import { isDatabase } from "./cnpg";
import type { Task } from "./contract";
import { waitForAccess } from "./gate/access";
import { runGate } from "./gate/run";
import { titleOf } from "./health/objects";
import { stopDatabases, wakeDatabase } from "./hibernation";
import { asUpgraded } from "./jobs";
import { keepDatabases } from "./keep-databases";
import { NOT_INSTALLED, workloadsOfRelease } from "./release";
import { Wait, type WaitOptions } from "./wait";

/** A deleted cluster's name no longer resolves, and one that was made again has another certificate authority. */
function isClusterGone(error: unknown): error is KubeConnectionError {
  if (!(error instanceof KubeConnectionError)) return false;
  return error.kind === "tls"
    ? /self.signed|unable to (verify|get)|signature/.test(error.summary)
    : /ENOTFOUND/.test(error.summary);
}

export async function runTask(task: Task, target: KubeTarget): Promise<void> {
  const client = new KubeClient(target);
  const over = new AbortController();
  setMaxListeners(0, over.signal);
  try {
    await perform(task, target, { client, signal: over.signal, recheck: false });
  } finally {
    over.abort();
    client.close();
  }
}

async function perform(task: Task, target: KubeTarget, options: WaitOptions): Promise<void> {
  if (task.kind === "all") {
    return void (await Promise.all(task.tasks.map((each) => perform(each, target, { ...options, recheck: true }))));
  }
  const run = (title: string, steps: (wait: Wait) => Promise<string>): Promise<void> =>
    new Wait(title, task.timeoutSeconds ?? Infinity, options).run(steps);

  switch (task.kind) {
    case "gate":
      return void (await runGate(target, task));
    case "access":
      return void (await waitForAccess(target, task.timeoutSeconds));
    case "admission":
      return run("admission", async (wait) => {
        const admitted = await waitForAdmission(wait, await wait.retry(() => asUpgraded(wait.client, task.objects)));
        for (const database of task.objects.filter(isDatabase)) await backUpBeforeUpgrade(wait, database);
        return admitted;
      });
    case "release":
      return run(`release ${task.namespace}/${task.name}`, async (wait) => {
        const workloads = await wait.retry(() => workloadsOfRelease(wait.client, task.namespace, task.name));
        return wait.watch(workloads ? workloadsCheck(workloads) : { paths: [], judge: () => NOT_INSTALLED });
      });
    case "condition":
      return run(titleOf(task.object), async (wait) =>
        wait.watch(await wait.retry(() => conditionCheck(wait.client, task.object, task.condition))),
      );
    case "service":
      return run(`route to ${task.host}`, (wait) => wait.watch(backendCheck(task)));
    case "database":
      return run(`database ${task.namespace}/${task.name}`, async (wait) => {
        await wakeDatabase(wait, task.namespace, task.name);
        if (!task.backedUp && !options.recheck) await noteArchivingStopped(wait, task);
        const serving = await wait.watch(databaseCheck(task.namespace, task.name));
        return task.backedUp ? `${serving}; base backup of ${await ensureBaseBackup(wait, task)}` : serving;
      });
    case "keep-databases":
      return run("databases", (wait) => keepDatabases(wait, task.databases.split(" ")));
    case "stop-databases":
      return run(`databases on pool ${task.pool}`, async (wait) => {
        // This task runs at destroy time, so its target comes from the state and may be long out of date.
        const gone = await wait.retry(() =>
          wait.client.request("GET", "/version").then(
            () => undefined,
            (error: unknown) => (isClusterGone(error) ? error : Promise.reject(error)),
          ),
        );
        if (!gone) return stopDatabases(wait, task.pool);
        console.error(`! the cluster that this pool was on seems to be gone: ${gone.summary}`);
        return "nothing is left to stop";
      });
  }
}
