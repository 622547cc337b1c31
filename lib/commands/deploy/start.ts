import { setMaxListeners } from "node:events";
import { NO_CONTROL_PLANE } from "../../model/marks";
import type { Progress } from "../../reporter";
import { ALLOW_DROP_VARIABLE, SKIP_LAST_BACKUP_VARIABLE } from "../../runtime/contract";
import { allowedToDrop } from "../../runtime/replacement";
import { openStacks } from "../workdir/folder";
import { missingControlPlane } from "./cluster";
import type { Deployment, RunOptions } from "./deployment";
import { signInInteractively } from "./sign-in";

// How every command that reaches an environment starts.

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/** Hands flags to the programs that Terraform runs. As variables, they leave the stacks and the state as they are. */
export function exportFlags({ login, deleteData = [], skipLastBackup }: RunOptions): void {
  // kubelogin prefers this to its --login.
  if (login) process.env.AAD_LOGIN_METHOD = login;
  if (deleteData.length > 0) process.env[ALLOW_DROP_VARIABLE] = [...allowedToDrop(), ...deleteData].join();
  if (skipLastBackup) process.env[SKIP_LAST_BACKUP_VARIABLE] = "1";
}

/** However often the user asks, the work is told to stop once, and is waited for. */
export async function interruptibly<Result>(
  progress: Progress,
  work: (signal: AbortSignal) => Promise<Result>,
  notice = "stopping: waiting for Terraform to save its state",
): Promise<Result> {
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const onSignal = (): void => {
    progress.line(`${stop.signal.aborted ? "still " : ""}${notice}`);
    stop.abort();
  };
  for (const name of STOP_SIGNALS) process.on(name, onSignal);
  try {
    return await work(stop.signal);
  } finally {
    for (const name of STOP_SIGNALS) process.off(name, onSignal);
  }
}

export async function open(deployment: Deployment): Promise<void> {
  const { environment, context, signal, journal } = deployment;
  const supervision = { signal, watch: journal?.watch.bind(journal) };
  const [stacks, code] = await Promise.all([
    deployment.step(undefined, "synth", () => openStacks(context, environment, supervision)),
    missingControlPlane(deployment),
  ]);
  deployment.stacks = stacks;
  if (code) {
    deployment.noControlPlane = code;
    deployment.say(undefined, `! Azure has the cluster, but no control plane for it (${code})`);
    stacks.infra.variables.set(NO_CONTROL_PLANE, "true");
  } else if (deployment.layers.includes("software")) await signInInteractively(deployment);
}
