import { setMaxListeners } from "node:events";
import { type KubeClient, withKube } from "../clients/kube/client";
import type { KubeTarget } from "../clients/kube/contract";
import { KubeConnectionError } from "../clients/kube/errors";
import type { Reporter } from "../reporter";
import { waitForAdmission } from "./admission";
import { syncApplication } from "./argo/application";
import { finishReturn, handOver } from "./argo/hand-over";
import { endSteps, runWorkflow } from "./argo/workflows";
import { backUpBeforeUpgrade, ensureBaseBackup, noteArchivingStopped } from "./base-backup";
import { healthCheckOf } from "./checks";
import { isDatabase } from "./cnpg";
import type { Task } from "./contract";
import { waitForAccess } from "./gate/access";
import { requirePass } from "./gate/report";
import { runGate } from "./gate/run";
import { titleOf } from "./health/objects";
import type { Release } from "./helm-marks";
import { stopDatabases, wakeDatabase } from "./hibernation";
import { asUpgraded, retryFailedJob } from "./jobs";
import { keepDatabases } from "./keep-databases";
import { makeSecret } from "./secrets/secret";
import { waitForVault } from "./secrets/vault";
import { claim, spareOthers } from "./tenancy";
import { keepVolumes, resizeVolumes } from "./volumes";
import { Wait, type WaitOptions } from "./wait";

/** A deleted cluster's name no longer resolves, and one that was made again has another certificate authority. */
function isClusterGone(error: unknown): error is KubeConnectionError {
  if (!(error instanceof KubeConnectionError)) return false;
  return error.kind === "tls"
    ? /self.signed|unable to (verify|get)|signature/.test(error.summary)
    : /ENOTFOUND/.test(error.summary);
}

/** A task that runs at destroy time has its target from the state, which may be long out of date. */
function whyGone(wait: Wait): Promise<KubeConnectionError | undefined> {
  return wait.retry(() =>
    wait.client.request("GET", "/version").then(
      () => undefined,
      (error: unknown) => (isClusterGone(error) ? error : Promise.reject(error)),
    ),
  );
}

/** Does what one of Terraform's waits is for. */
export function runTask(task: Task, target: KubeTarget, reporter: Reporter, signal?: AbortSignal): Promise<void> {
  const over = new AbortController();
  setMaxListeners(0, over.signal);
  const work = (client: KubeClient): Promise<void> =>
    perform(task, { client, reporter, signal: over.signal }).finally(() => over.abort());
  return withKube(target, work, signal);
}

async function untilHealthy(wait: Wait, task: Task): Promise<string> {
  const check = await wait.retry(() => healthCheckOf(wait.client, task));
  return check ? wait.watch(check) : "nothing was checked";
}

async function perform(task: Task, options: WaitOptions): Promise<void> {
  if (task.kind === "all") {
    return void (await Promise.all(task.tasks.map((each) => perform(each, { ...options, recheck: true }))));
  }
  const run = (title: string, steps = (wait: Wait): Promise<string> => untilHealthy(wait, task)): Promise<void> =>
    new Wait(title, task.timeoutSeconds ?? Infinity, options).run(steps);
  const afterInstall = async (wait: Wait, release: Release): Promise<string> => {
    if (!options.recheck) await wait.retry(() => finishReturn(wait.client, release));
    return untilHealthy(wait, task);
  };

  switch (task.kind) {
    case "gate":
      return requirePass(await runGate(options, task), options.reporter);
    case "access":
      return waitForAccess(options, task.timeoutSeconds);
    case "admission":
      return run("admission", async (wait) => {
        const admitted = await waitForAdmission(wait, await wait.retry(() => asUpgraded(wait.client, task.objects)));
        for (const database of task.objects.filter(isDatabase)) await backUpBeforeUpgrade(wait, database);
        return admitted;
      });
    case "job":
      return run(`job ${task.namespace}/${task.name}`, async (wait) => {
        if (!options.recheck) await retryFailedJob(wait, task);
        return afterInstall(wait, task);
      });
    case "hand-over":
      return run("hand-over", (wait) => wait.retry(() => handOver(wait.client, task.apps)));
    case "workflow":
      await perform({ kind: "all", tasks: task.needs }, options);
      return run("workflow", (wait) => runWorkflow(wait, task.apps));
    case "application":
      if (options.recheck) return run(`application ${task.namespace}/${task.name}`);
      return run(`application ${task.namespace}/${task.name}`, async (wait) => {
        await syncApplication(wait, task);
        return untilHealthy(wait, task);
      }).catch(async (error: unknown) => {
        // Their own deadline ends them if this cannot.
        await endSteps(options.client, task.name).catch(() => undefined);
        throw error;
      });
    case "secret":
      return run(`secret ${task.name}`, (wait) => makeSecret(wait, task));
    case "vault-secret":
      return run(`secret ${task.name}`, (wait) => waitForVault(wait, task, options.recheck));
    case "keep-volumes":
      return run("volumes", (wait) => keepVolumes(wait, task.volumes));
    case "resize-volumes":
      return run(`volumes of ${task.namespace}/${task.name}`, (wait) => resizeVolumes(wait, task));
    case "release":
    case "objects":
      return run(`release ${task.namespace}/${task.name}`, (wait) => afterInstall(wait, task));
    case "condition":
      return run(titleOf(task.object));
    case "service":
      return run(`route to ${task.host}`);
    case "database":
      return run(`database ${task.namespace}/${task.name}`, async (wait) => {
        await wakeDatabase(wait, task.namespace, task.name);
        if (!task.backedUp && !options.recheck) await noteArchivingStopped(wait, task);
        // Its first backup is taken below, once it serves.
        const serving = await untilHealthy(wait, { ...task, backedUp: false });
        return task.backedUp ? `${serving}; base backup of ${await ensureBaseBackup(wait, task)}` : serving;
      });
    case "keep-databases":
      return run("databases", (wait) => keepDatabases(wait, task.databases.split(" ")));
    case "stop-databases":
      return run(`databases on pool ${task.pool}`, async (wait) => {
        const gone = await whyGone(wait);
        if (!gone) return stopDatabases(wait, task.pool, "tenant" in task ? task.tenant : undefined);
        wait.reporter.say(`! the cluster that this pool was on seems to be gone: ${gone.summary}`);
        return "nothing is left to stop";
      });
    case "claim":
      return run("ownership", (wait) => claim(wait, task));
    case "spare-others":
      return run("other people's objects", async (wait) =>
        (await whyGone(wait)) ? "the cluster seems to be gone" : spareOthers(wait, task.tenant),
      );
  }
}
