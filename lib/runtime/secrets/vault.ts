import type { KubeClient } from "../../clients/kube/client";
import { collection, pathOf } from "../collections";
import { conditionOf, type Live, ofKind } from "../health/objects";
import { failed, healthy, type Verdict, waiting, worst } from "../health/verdict";
import { type HealthCheck, inspect, type Wait } from "../wait";
import { find, type LiveSecret, valueOf } from "./changes";
import type { VaultSecretTask } from "./contract";
import { converge, judgeSecret, pathsOf } from "./secret";
import { nudge, OPERATOR_NEXT, untilReadable } from "./vault-access";

/** Each success records the generation, then a hash of the labels and annotations. */
type ExternalSecret = Live<unknown, { readonly syncedResourceVersion?: string }>;

const NUDGE_SECONDS = 30;

const gone = (namespace: string): Verdict =>
  failed(`its ExternalSecret in ${namespace} does not exist`, "run `drydock up`, which puts it back");

/** Only the condition is quoted. This object's events may quote the Secret that could not be written. */
function judgeCopy(task: VaultSecretTask, namespace: string, live: readonly Live[]): Verdict | undefined {
  const { name, keys } = task;
  const external = find(ofKind(live, "ExternalSecret"), namespace, name) as ExternalSecret | undefined;
  if (!external) return gone(namespace);
  const ready = conditionOf(external, "Ready");
  const next = `kubectl describe externalsecret -n ${namespace} ${name}`;
  if (ready?.status === "False") return waiting(`its copy in ${namespace} is not refreshed: ${ready.message}`, next);
  if (!external.status?.syncedResourceVersion?.startsWith(`${external.metadata.generation}-`)) {
    return waiting(`External Secrets has not filled its copy in ${namespace} yet`, OPERATOR_NEXT);
  }
  const copy = find(ofKind(live, "Secret"), namespace, name);
  const lacking = Object.keys(keys).filter((key) => valueOf(copy, key) === undefined);
  return lacking.length > 0 ? waiting(`its copy in ${namespace} lacks ${lacking.join(", ")}`, next) : undefined;
}

export function vaultCheck(_client: KubeClient, task: VaultSecretTask): HealthCheck {
  const fieldSelector = `metadata.name=${task.name}`;
  return {
    paths: [...pathsOf(task), collection("ExternalSecret", undefined, { fieldSelector })],
    judge: (live) =>
      worst([
        judgeSecret(task, ofKind<LiveSecret>(live, "Secret")),
        ...task.namespaces.map((namespace) => judgeCopy(task, namespace, live)),
      ]) ?? healthy(`filled from the vault ${task.vault} in ${task.namespaces.join(", ")}`),
  };
}

/** The operator does not watch the template, and would not look at it or at the vault for an hour. */
async function refresh(wait: Wait, task: VaultSecretTask, { metadata }: Live): Promise<void> {
  const { namespace = "" } = metadata;
  const path = pathOf("ExternalSecret", metadata);
  const before = (await wait.retry(() => nudge<ExternalSecret>(wait, path))).status?.syncedResourceVersion;
  let nudgedAt = wait.elapsed;
  await wait.poll(async () => {
    const now = await wait.client.get<ExternalSecret>(path);
    if (!now) return gone(namespace);
    if (now.status?.syncedResourceVersion !== before) return undefined;
    if (wait.elapsed - nudgedAt > NUDGE_SECONDS) {
      await nudge(wait, path);
      nudgedAt = wait.elapsed;
    }
    const failure = conditionOf(now, "Ready")?.status === "False" && judgeCopy(task, namespace, [now]);
    return failure || waiting(`External Secrets is filling its copy in ${namespace}`, OPERATOR_NEXT);
  });
}

/** @param recheck Nothing has just changed, so a Secret that is whole is left alone. */
export async function waitForVault(wait: Wait, task: VaultSecretTask, recheck = false): Promise<string> {
  const { client } = wait;
  const check = vaultCheck(client, task);
  const verdict = recheck ? await wait.retry(() => inspect(client, check)) : undefined;
  if (verdict?.state === "healthy") return verdict.reason;

  const externals: Live[] = [];
  for (const namespace of task.namespaces) {
    await wait.poll(async () => {
      const external = await client.get<Live>(pathOf("ExternalSecret", { namespace, name: task.name }));
      return external ? void externals.push(external) : gone(namespace);
    });
  }
  await untilReadable(wait, task, externals);
  // Until its upgrade, an ExternalSecret may have put back a copy of the old type.
  await wait.poll(() => converge(wait, task));
  await Promise.all(externals.map((external) => refresh(wait, task, external)));
  return wait.watch(check);
}
