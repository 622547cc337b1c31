import type { KubeClient } from "../../clients/kube/client";
import { KubeConnectionError } from "../../clients/kube/errors";
import { classify, describe, type Answer } from "./answer";
import type { GateRules } from "./contract";
import type { DryRun } from "./questions";

/** Longer than any webhook on AKS may take, and short enough that one lost request costs little. */
const REQUEST_SECONDS = 15;
/** Answers that are on their way at the deadline get this long to arrive. */
export const GRACE_SECONDS = 1;
const MAX_ANSWER_BYTES = 2 ** 19;

/** Undefined once `signal` has fired. */
export async function ask(
  client: KubeClient,
  { path, object }: DryRun,
  rules: Required<GateRules>,
  signal: AbortSignal,
): Promise<Answer | undefined> {
  try {
    const options = { body: object, signal, timeoutSeconds: REQUEST_SECONDS, maxBytes: MAX_ANSWER_BYTES };
    return classify(await client.request("POST", path, options), object.kind, rules);
  } catch (error) {
    if (signal.aborted) return undefined;
    if (!(error instanceof KubeConnectionError)) throw error;
    const text = describe([error.summary, ...error.details].join("; "));
    return { obstacle: error.kind === "network" ? "unavailable" : error.kind, text };
  }
}
