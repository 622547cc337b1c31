import { classify } from "../../lib/runtime/gate/answer";
import { decide, START } from "../../lib/runtime/gate/decide";
import { probesOf, rulesOf } from "../../lib/runtime/gate/questions";
import { reportOf } from "../../lib/runtime/gate/report";
import { firstStep, nextStep } from "../../lib/runtime/gate/schedule";

/**
 * Runs the pure core and its schedule on a clock of their own.
 * `world(question, { seconds, slot })` gives a response, or an obstacle's name. `slot` is the place in its round.
 */
export function simulate(world, overrides = {}) {
  const settings = {
    namespaces: ["shop"],
    timeoutSeconds: 120,
    accessTimeoutSeconds: 60,
    settleSeconds: 10,
    ...overrides,
  };
  const limits = {
    probes: probesOf(settings),
    settleMs: settings.settleSeconds * 1000,
    accessTimeoutMs: settings.accessTimeoutSeconds * 1000,
  };
  const rounds = [];
  let state = START;
  for (let step = firstStep(limits); state.verdict === "wait" && step.at <= settings.timeoutSeconds * 1000;) {
    const observations = step.probes.map((probe, slot) => {
      const { role, namespace } = probe;
      const question = { kind: role === "job" ? "Job" : "Pod", namespace, control: role !== "job" && role !== "pod" };
      const response = world(question, { seconds: step.at / 1000, slot });
      const answer =
        typeof response === "string"
          ? { obstacle: response, text: "" }
          : classify(response, question.kind, rulesOf(settings));
      return { probe, question, response, answer, tookMs: response.tookMs ?? 20 };
    });
    const endedAt = step.at + Math.max(...observations.map(({ tookMs }) => tookMs));
    const round = { kind: step.kind, startedAt: step.at, endedAt, observations, requests: observations.length };
    rounds.push(round);
    state = decide(state, round, limits);
    step = nextStep(step, round, state, limits);
  }
  const requests = rounds.reduce((sum, { observations }) => sum + observations.length, 0);
  const seconds = rounds.at(-1).endedAt / 1000;
  return {
    ...reportOf(state, "aks.test", { elapsedSeconds: seconds, requests, waited: {} }),
    seconds,
    requests,
    rounds,
  };
}

/** A world that changes: `timeline(first, [10, second], ...)` turns to `second` at 10 s. */
export function timeline(first, ...later) {
  return (question, moment) => {
    const current = later.findLast(([from]) => moment.seconds >= from)?.[1] ?? first;
    return typeof current === "function" ? current(question, moment) : current;
  };
}

/** Single requests stick to the first replica, and concurrent ones go round. */
export function replicas(...worlds) {
  return (question, moment) => worlds[moment.slot % worlds.length](question, moment);
}

export function where(matches, special, usual) {
  return (question, moment) => timeline(matches(question) ? special : usual)(question, moment);
}
