import { judgementOf, type Observation, type State } from "./decide";
import { judge, type Probe } from "./judge";

/**
 * How many settling times the webhook's silence is taken for an outage. Gatekeeper can be told to leave a rule to
 * its generated policy alone, so a silence that lasts may be how the cluster is meant to be.
 */
export const SILENT_SETTLES = 6;

/**
 * A policy that Gatekeeper has generated refuses the control before any webhook runs, and does so while the webhook
 * is down. It matches only Pods, so the same control as a Job gets through to the webhook, which expands it.
 */
export function webhookProbe({ latest }: State): Probe | undefined {
  const seen = [...latest.values()];
  const masked = seen.find((one) => one.probe.role === "control" && judgementOf(one)?.generated);
  const earlier = seen.find(({ probe }) => probe.role === "job-control");
  return masked && (earlier?.probe ?? { role: "job-control", namespace: masked.probe.namespace });
}

/** What is left of a pass after the answer to that question. */
export function confirmed(passed: State, observation: Observation | undefined): State {
  if (!observation) return { ...passed, verdict: "wait" };
  const ruling = judge(observation.probe, observation.answer);
  const latest = new Map(passed.latest).set(observation.probe, { ...observation, wasGood: ruling.verdict === "ok" });
  if (ruling.verdict === "ok") return { ...passed, latest };
  return { ...passed, latest, verdict: ruling.verdict, finding: { cause: ruling.cause, observation }, bursts: 0 };
}

/** Whether a pass went without that answer. */
export function webhookUnseen(state: State): boolean {
  const probe = webhookProbe(state);
  const seen = probe && state.latest.get(probe);
  return seen !== undefined && judge(seen.probe, seen.answer).verdict !== "ok";
}
