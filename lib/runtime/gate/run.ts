import { UserError } from "../../errors";
import { DEFAULTS } from "../../model/defaults";
import { waiting } from "../health/verdict";
import { Wait, type WaitOptions } from "../wait";
import type { Answer } from "./answer";
import { ask, GRACE_SECONDS } from "./ask";
import type { GateSettings } from "./contract";
import { decide, START } from "./decide";
import type { Cause, Question } from "./judge";
import { dryRunOf, questionsOf, rulesOf } from "./questions";
import { type GateReport, reportOf, whyWaiting } from "./report";
import { askRound } from "./round";
import { firstStep, nextStep } from "./schedule";
import { confirmed, SILENT_SETTLES, webhookQuestion } from "./webhook";

const MAX_SECONDS = 7 * 24 * 3600;

/** Waits until admission control has converged, or cannot. Only bad settings throw. */
export async function runGate(options: WaitOptions, settings: GateSettings): Promise<GateReport> {
  const { gate } = DEFAULTS;
  const { timeoutSeconds = gate.timeoutSeconds, settleSeconds = gate.settleSeconds, subject } = settings;
  if (!(timeoutSeconds > 0 && timeoutSeconds <= MAX_SECONDS)) {
    throw new UserError("gate: the timeout must be more than 0s and at most a week");
  }
  const rules = rulesOf(settings);
  const limits = {
    questions: questionsOf(settings),
    settleMs: settleSeconds * 1000,
    accessTimeoutMs: (settings.accessTimeoutSeconds ?? gate.accessTimeoutSeconds) * 1000,
  };
  const wait = new Wait("gate", timeoutSeconds, options);
  const { client, expired } = wait;
  const waited: Partial<Record<Cause, number>> = {};
  let state = START;
  let step = firstStep(limits);
  let requests = 0;
  let counted = 0;
  const countWait = (): number => {
    const now = wait.elapsed * 1000;
    const { cause } = whyWaiting(state, client.host);
    if (state !== START) waited[cause] = Math.round((waited[cause] ?? 0) * 1000 + now - counted) / 1000;
    return (counted = now);
  };
  const askOne = (question: Question, signal: AbortSignal): Promise<Answer | undefined> => {
    requests++;
    return ask(client, dryRunOf(question, subject), rules, signal);
  };
  const attempt = async (): Promise<number | undefined> => {
    const startedAt = wait.elapsed * 1000;
    const before = requests;
    const observations = await askRound(step.questions, askOne, expired);
    if (observations.length === 0) return undefined;
    const round = { kind: step.kind, startedAt, endedAt: countWait(), observations, requests: requests - before };
    const next = decide(state, round, limits);
    // Half a round of good answers must not replace the reason for the wait.
    if (expired.aborted && !next.delay) return undefined;
    state = next;
    const patient = (waited["webhook-silent"] ?? 0) < SILENT_SETTLES * settleSeconds;
    const last = state.verdict === "pass" && webhookQuestion(state);
    if (last) {
      const checked = confirmed(state, (await askRound([last], askOne, expired))[0]);
      const outwaited = checked.delay?.cause === "webhook-silent" && !patient;
      state = outwaited ? { ...state, latest: checked.latest } : checked;
    }
    if (state.verdict !== "wait") return undefined;
    step = nextStep(step, round, state, limits);
    if (state.delay?.cause === "webhook-silent" && !patient)
      step = { ...step, kind: "survey", questions: limits.questions };
    if (!state.delay && step.kind !== "poll") return step.at / 1000;
    if (wait.elapsed >= timeoutSeconds) return undefined;
    const { awaited } = whyWaiting(state, client.host);
    if (awaited) wait.show(waiting(`waiting for ${awaited}`));
    return step.at / 1000;
  };
  await wait.during(() => wait.repeat(attempt), GRACE_SECONDS);
  if (state.verdict === "wait") countWait();
  const timings = { elapsedSeconds: Math.round(wait.elapsed * 1000) / 1000, requests, waited };
  return reportOf(state, client.host, timings, expired.aborted);
}
