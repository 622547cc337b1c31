import { admissionOf, type Observation, type GateState } from "./decide";
import { judge, type Question } from "./judge";

/**
 * How many settling times the webhook's silence is taken for an outage. Gatekeeper can be told to leave a rule to
 * its generated policy alone, so a silence that lasts may be how the cluster is meant to be.
 */
export const SILENT_SETTLES = 6;

/**
 * A policy that Gatekeeper has generated refuses the control before any webhook runs, and does so while the webhook
 * is down. It matches only Pods, so the same control as a Job gets through to the webhook, which expands it.
 */
export function webhookQuestion({ latest }: GateState): Question | undefined {
  const seen = [...latest.values()];
  const masked = seen.find((one) => one.question.role === "control" && admissionOf(one)?.generated);
  const earlier = seen.find(({ question }) => question.role === "job-control");
  return masked && (earlier?.question ?? { role: "job-control", namespace: masked.question.namespace });
}

/** What is left of a pass after the answer to that question. */
export function confirmed(passed: GateState, observation: Observation | undefined): GateState {
  if (!observation) return { ...passed, verdict: "wait" };
  const assessment = judge(observation.question, observation.answer);
  const latest = new Map(passed.latest).set(observation.question, {
    ...observation,
    wasGood: assessment.verdict === "ok",
  });
  if (assessment.verdict === "ok") return { ...passed, latest };
  return { ...passed, latest, verdict: assessment.verdict, delay: { cause: assessment.cause, observation }, bursts: 0 };
}

/** Whether a pass went without that answer. */
export function webhookUnseen(state: GateState): boolean {
  const question = webhookQuestion(state);
  const seen = question && state.latest.get(question);
  return seen !== undefined && judge(seen.question, seen.answer).verdict !== "ok";
}
