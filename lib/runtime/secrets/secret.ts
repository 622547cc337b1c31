import type { KubeClient } from "../../clients/kube/client";
import { unique } from "../../records";
import { collection } from "../collections";
import { failed, healthy, type Verdict, waiting, worst } from "../health/verdict";
import type { HealthCheck, Wait } from "../wait";
import { type LiveSecret, nextChanges } from "./changes";
import { type SecretPlan, type SecretTask, templateSecretOf } from "./contract";
import { apply, isConflict } from "./write";

/** By name, in every namespace: so they take in its original, its copies, and Secrets that were made by hand. */
export function pathsOf({ name, keys }: SecretPlan): string[] {
  const parts = Object.values(keys).flat();
  const sources = parts.flatMap((part) => (typeof part !== "string" && "secret" in part ? part.secret : []));
  return unique([name, templateSecretOf(name), ...sources]).map((each) =>
    collection("Secret", undefined, { fieldSelector: `metadata.name=${each}` }),
  );
}

/** Nothing to say when all is as planned. */
export function judgeSecret(plan: SecretPlan, live: readonly LiveSecret[]): Verdict | undefined {
  const changes = nextChanges(plan, live);
  if (!Array.isArray(changes)) return changes;
  if (changes.length === 0) return undefined;
  return failed(changes.map(({ reason }) => reason).join("; "), "run `drydock up`, which fixes it");
}

/** Writes what is due, and reads again, until nothing is. */
export async function converge(wait: Wait, plan: SecretPlan): Promise<Verdict | undefined> {
  // One round for the original, one for the copies, and one to see that they stand.
  for (let round = 0; round < 3; round++) {
    const live: LiveSecret[] = [];
    for (const path of pathsOf(plan)) live.push(...(await wait.client.list<LiveSecret>(path)));
    const changes = nextChanges(plan, live);
    if (!Array.isArray(changes)) return changes;
    if (changes.length === 0) return undefined;
    try {
      for (const change of changes) await apply(wait, change);
    } catch (error) {
      if (!isConflict(error)) throw error;
    }
  }
  return waiting("something else is changing it too", "stop whatever else writes a Secret of this name");
}

function naming({ name }: SecretPlan, task: SecretTask, verdict: Verdict | undefined): Verdict | undefined {
  return verdict && name !== task.name ? { ...verdict, reason: `${name}: ${verdict.reason}` } : verdict;
}

function whereabouts({ secrets }: SecretTask): string {
  const namespaces = unique(secrets.flatMap((plan) => plan.namespaces));
  return namespaces.length > 0 ? `up to date in ${namespaces.join(", ")}` : "up to date, for other secrets to read";
}

export async function makeSecret(wait: Wait, task: SecretTask): Promise<string> {
  for (const plan of task.secrets) await wait.poll(async () => naming(plan, task, await converge(wait, plan)));
  return whereabouts(task);
}

export function secretCheck(_client: KubeClient, task: SecretTask): HealthCheck {
  return {
    paths: task.secrets.flatMap(pathsOf),
    judge: (live) =>
      worst(task.secrets.map((plan) => naming(plan, task, judgeSecret(plan, live)))) ?? healthy(whereabouts(task)),
  };
}
