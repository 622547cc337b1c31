import type { KubeTarget } from "../../clients/kube/contract";
import type { Answer } from "./answer";
import { ask } from "./ask";
import type { GateSettings } from "./contract";
import { decide, START } from "./decide";
import type { Cause, Question } from "./judge";
import { dryRunOf, questionsOf, rulesOf } from "./questions";
import { printReport, reportOf, whyWaiting, type GateReport } from "./report";
import { askRound } from "./round";
import { firstStep, nextStep } from "./schedule";
import { Vigil } from "./vigil";
import { confirmed, SILENT_SETTLES, webhookQuestion } from "./webhook";

/** Waits until admission control has converged. Prints its progress, and throws a DrydockError unless it passes. */
export async function runGate(target: KubeTarget, settings: GateSettings): Promise<void> {
  printReport(await runGateForReport(target, settings));
}

/** The same wait, with the outcome as data. Only bad settings throw. */
export async function runGateForReport(target: KubeTarget, settings: GateSettings): Promise<GateReport> {
  const { timeoutSeconds = 1200, accessTimeoutSeconds = 600, settleSeconds = 10, subject } = settings;
  const rules = rulesOf(settings);
  const limits = {
    questions: questionsOf(settings),
    settleMs: settleSeconds * 1000,
    accessTimeoutMs: accessTimeoutSeconds * 1000,
  };
  const vigil = new Vigil("gate", target, timeoutSeconds);
  const { client } = vigil;
  const waited: Partial<Record<Cause, number>> = {};
  let state = START;
  let requests = 0;
  let counted = 0;
  const countWait = (): number => {
    const now = vigil.now();
    const { cause } = whyWaiting(state, client.host);
    if (state !== START) waited[cause] = Math.round((waited[cause] ?? 0) * 1000 + now - counted) / 1000;
    return (counted = now);
  };
  const askOne = (question: Question, signal: AbortSignal): Promise<Answer | undefined> => {
    requests++;
    return ask(client, dryRunOf(question, subject), rules, signal);
  };
  try {
    for (let step = firstStep(limits); await vigil.until(step.at);) {
      const startedAt = vigil.now();
      const before = requests;
      const observations = await askRound(step.questions, askOne, vigil.signal);
      if (observations.length === 0) break;
      const round = { kind: step.kind, startedAt, endedAt: countWait(), observations, requests: requests - before };
      const next = decide(state, round, limits);
      // Half a round of good answers must not replace the reason for the wait.
      if (vigil.signal.aborted && !next.delay) break;
      state = next;
      const patient = (waited["webhook-silent"] ?? 0) < SILENT_SETTLES * settleSeconds;
      const last = state.verdict === "pass" && webhookQuestion(state);
      if (last) {
        const checked = confirmed(state, (await askRound([last], askOne, vigil.signal))[0]);
        const outwaited = checked.delay?.cause === "webhook-silent" && !patient;
        state = outwaited ? { ...state, latest: checked.latest } : checked;
      }
      if (state.verdict !== "wait") break;
      step = nextStep(step, round, state, limits);
      if (state.delay?.cause === "webhook-silent" && !patient)
        step = { ...step, kind: "survey", questions: limits.questions };
      if (!state.delay && step.kind !== "poll") continue;
      if (vigil.overdue()) break;
      const { awaited } = whyWaiting(state, client.host);
      if (awaited) vigil.waitingFor(awaited);
    }
    if (state.verdict === "wait") countWait();
    const timings = { elapsedSeconds: Math.round(vigil.now()) / 1000, requests, waited };
    return reportOf(state, client.host, timings, vigil.signal.aborted);
  } finally {
    vigil.end();
  }
}
