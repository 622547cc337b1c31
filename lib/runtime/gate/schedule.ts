import { believedAt, burstsNeeded, MIN_BURST, type GateLimits, type Round, type GateState } from "./decide";
import { provesPolicy, type Question } from "./judge";

/** What to ask next, and when. Times are milliseconds since the gate started. */
export interface Step {
  readonly kind: Round["kind"];
  readonly questions: readonly Question[];
  readonly at: number;
  readonly polls: number;
  /** When the requests before this step will have been paid for at the permitted rate. */
  readonly paidAt: number;
}

const POLL_MS = 800;
/** A little under 2 requests a second. */
const REQUEST_MS = 550;
/** How much of a quiet spell can be saved up for a burst. */
const CREDIT_MS = 10_000;
const MAX_RETRY_AFTER_MS = 10_000;
/** Beyond this many namespaces, each gets a smaller share of a burst. */
const FULL_SHARES = 4;

export function firstStep({ questions }: GateLimits): Step {
  return { kind: "survey", questions, at: 0, polls: 0, paidAt: 0 };
}

export function nextStep(last: Step, round: Round, state: GateState, limits: GateLimits): Step {
  const { questions } = limits;
  const now = round.endedAt;
  const namespaces = new Set(questions.map(({ namespace }) => namespace)).size;
  // A look at every namespace is rare, and paying for it in full would leave the gate blind for a minute.
  const cost = (round.requests * REQUEST_MS) / (round.kind === "poll" ? 1 : namespaces);
  const paidAt = Math.max(last.paidAt, now - CREDIT_MS) + cost;
  const believed = believedAt(state, limits);
  const base = { polls: last.polls, paidAt };

  // Good answers are followed up at once. If that comes to nothing, the next wait pays for it.
  if (!state.delay && believed <= now + POLL_MS) {
    if (round.kind === "poll") return { ...base, kind: "survey", questions, at: now };
    const at = state.bursts + 1 >= burstsNeeded(state) ? Math.max(now, believed) : now;
    return { ...base, kind: "burst", questions: burst(questions, state.bursts === 0 ? 2 : 4, namespaces), at };
  }

  const retryAfter = Math.max(0, ...round.observations.map(({ answer }) => (answer.retryAfter ?? 0) * 1000));
  const at = Math.max(round.startedAt + POLL_MS, paidAt, now + Math.min(retryAfter, MAX_RETRY_AFTER_MS));
  const control = questions.find(provesPolicy);
  const awaited = state.delay?.observation.question ?? control;
  const poll = (...asked: (Question | undefined)[]): Step => {
    const questions = asked.filter((question) => question !== undefined);
    return { kind: "poll", questions, at, polls: last.polls + 1, paidAt };
  };
  // The other questions take turns, since any of them may meet a refusal that no wait will lift.
  const rest = questions.filter((question) => question !== awaited);
  const extra = last.polls % 3 === 2 ? rest[Math.floor(last.polls / 3) % rest.length] : undefined;
  const cause = state.delay?.cause;
  if (cause === "slow-admission") return poll(awaited, control);
  // Single requests stick to one replica, so they cannot show whether the others have caught up.
  const split = cause === "replicas-disagree" || (cause && state.doubted && round.kind !== "poll");
  return poll(...Array<Question | undefined>(split ? MIN_BURST : 1).fill(awaited), extra);
}

/** Only a control shows a replica that has no policy at all. A witness has no subjects to fill its burst. */
const WEIGHTS: Record<Question["role"], number> = {
  job: 1,
  pod: 1,
  control: 2,
  excluded: 2,
  witness: 4,
  "job-control": 0,
};

function burst(questions: readonly Question[], copies: number, namespaces: number): Question[] {
  const share = Math.ceil(copies * Math.min(1, FULL_SHARES / namespaces));
  return questions.flatMap((question) => Array<Question>(share * WEIGHTS[question.role]).fill(question));
}
