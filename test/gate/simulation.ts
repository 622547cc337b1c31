import { classify } from "../../lib/runtime/gate/answer";
import { decide, START } from "../../lib/runtime/gate/decide";
import { questionsOf, rulesOf } from "../../lib/runtime/gate/questions";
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
    questions: questionsOf(settings),
    settleMs: settings.settleSeconds * 1000,
    accessTimeoutMs: settings.accessTimeoutSeconds * 1000,
  };
  const rounds = [];
  let state = START;
  for (let step = firstStep(limits); state.verdict === "wait" && step.at <= settings.timeoutSeconds * 1000;) {
    const observations = step.questions.map((question, slot) => {
      const { role, namespace } = question;
      const asked = { kind: role === "job" ? "Job" : "Pod", namespace, control: role !== "job" && role !== "pod" };
      const response = world(asked, { seconds: step.at / 1000, slot });
      const answer =
        typeof response === "string"
          ? { obstacle: response, text: "" }
          : classify(response, asked.kind, rulesOf(settings));
      return { question, asked, response, answer, tookMs: response.tookMs ?? 20 };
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
  return (asked, moment) => {
    const current = later.findLast(([from]) => moment.seconds >= from)?.[1] ?? first;
    return typeof current === "function" ? current(asked, moment) : current;
  };
}

/** Single requests stick to the first replica, and concurrent ones go round. */
export function replicas(...worlds) {
  return (asked, moment) => worlds[moment.slot % worlds.length](asked, moment);
}

export function where(matches, special, usual) {
  return (asked, moment) => timeline(matches(asked) ? special : usual)(asked, moment);
}
