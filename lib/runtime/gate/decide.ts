import type { Answer, Admission } from "./answer";
import { judge, provesPolicy, type Cause, type Question } from "./judge";

// All times are milliseconds since the gate started.

export interface Observation {
  readonly question: Question;
  readonly answer: Answer;
  readonly tookMs: number;
}

/** A `poll` asks about what is awaited, a `survey` asks each question once, and a `burst` asks each many times at once. */
export interface Round {
  readonly kind: "poll" | "survey" | "burst";
  readonly startedAt: number;
  readonly endedAt: number;
  readonly observations: readonly Observation[];
  /** More than the observations, if some had to be asked again. */
  readonly requests: number;
}

export interface GateLimits {
  readonly questions: readonly Question[];
  readonly settleMs: number;
  readonly accessTimeoutMs: number;
}

export interface Delay {
  readonly cause: Cause;
  readonly observation: Observation;
}

export interface GateState {
  readonly verdict: "wait" | "pass" | "fail";
  /** Why the last round did not pass. */
  readonly delay?: Delay;
  readonly contacted?: boolean;
  readonly lostAt?: number;
  readonly refusedSince?: number;
  readonly policyWasAbsent?: boolean;
  /** Since when every control has shown that policy is loaded. */
  readonly policySince?: number;
  /** When a webhook was last known to refuse what is awaited. */
  readonly webhookDenialAt?: number;
  /** The latest answer to each question, and whether any so far was good. */
  readonly latest: ReadonlyMap<Question, Observation & { readonly wasGood: boolean }>;
  /** A question that had a good answer has since had a bad one. */
  readonly doubted?: boolean;
  /** Good bursts in a row. */
  readonly bursts: number;
}

export const START: GateState = { verdict: "wait", latest: new Map(), bursts: 0 };

export const MIN_BURST = 8;
/** How long a server that has never answered is tried. */
export const CONTACT_MS = 6000;
/** An API server that has just started refuses everyone until it has read its roles. */
const RESTART_MS = 3000;
/** Rules may be loading at a first look too. This is as long as a converged cluster is kept waiting for that. */
const FIRST_LOOK_MS = 400;
/** Gatekeeper's webhook is given 3 s before it fails open. */
const FAIL_OPEN_MS = 2500;

const ABOUT_POLICY: readonly Cause[] = ["exemption", "exclusion", "policy-absent", "control-masked"];
/** When a round has several reasons to wait, the first of these is the one to report and to poll. */
const PRIORITY: readonly Cause[] = [
  "azure-rbac",
  "unreachable",
  "unavailable",
  "service-account",
  ...ABOUT_POLICY,
  "webhook-silent",
];

/** The gate's whole decision: what is known after one more round of answers. */
export function decide(before: GateState, round: Round, limits: GateLimits): GateState {
  const delays = round.observations.flatMap((observation) => {
    const assessment = judge(observation.question, observation.answer);
    return assessment.verdict === "ok" ? [] : [{ ...assessment, observation }];
  });
  const state = remember(before, round, delays);

  const restarting = round.startedAt < (before.lostAt ?? -Infinity) + RESTART_MS && before.contacted;
  const fatal = delays.find(({ verdict, cause }) => verdict === "fail" && !(restarting && cause === "forbidden"));
  if (fatal) return { ...state, verdict: "fail", delay: fatal, bursts: 0 };

  const [first] = delays.toSorted((a, b) => PRIORITY.indexOf(a.cause) - PRIORITY.indexOf(b.cause));
  const delay = first ? (disagreement(first, round) ?? first) : reasonToDistrust(round);
  if (delay) {
    const neverReached = !state.contacted && round.endedAt >= CONTACT_MS;
    const neverGranted = round.endedAt - (state.refusedSince ?? Infinity) >= limits.accessTimeoutMs;
    const over = neverReached || (neverGranted && delay.cause === "azure-rbac");
    return { ...state, verdict: over ? "fail" : "wait", delay, bursts: 0 };
  }

  const asked = new Set(round.observations.map(({ question }) => question));
  const whole = round.observations.length >= MIN_BURST && limits.questions.every((question) => asked.has(question));
  const bursts = round.kind === "burst" && whole ? before.bursts + 1 : 0;
  const passed = bursts >= burstsNeeded(state) && round.startedAt >= believedAt(state, limits);
  return { ...state, verdict: passed ? "pass" : "wait", delay: undefined, bursts };
}

/** Hundreds of tries at two bursts would sooner or later miss a stale replica, so doubt raises the bar. */
export function burstsNeeded({ doubted }: GateState): number {
  return doubted ? 5 : 2;
}

/** When the policy that is now in force will have held for long enough. */
export function believedAt(state: GateState, { settleMs }: GateLimits): number {
  const hold = state.policyWasAbsent ? settleMs : Math.min(settleMs, FIRST_LOOK_MS);
  // A control that only a ValidatingAdmissionPolicy answers says nothing of the webhook, whose silence may be an outage.
  const blind = [...state.latest.values()].some(
    (seen) => provesPolicy(seen.question) && admissionOf(seen)?.format === "vap",
  );
  const quietSince = blind ? (state.webhookDenialAt ?? -Infinity) : -Infinity;
  return Math.max((state.policySince ?? Infinity) + hold, quietSince + settleMs);
}

export function admissionOf({ answer }: Observation): Admission | undefined {
  return "obstacle" in answer ? undefined : answer;
}

function remember(before: GateState, { observations, endedAt }: Round, delays: readonly Delay[]): GateState {
  const has = (cause: Cause): boolean => delays.some((delay) => delay.cause === cause);
  const latest = new Map(before.latest);
  for (const observation of observations) {
    const good = !delays.some((delay) => delay.observation === observation);
    latest.set(observation.question, {
      ...observation,
      wasGood: good || Boolean(latest.get(observation.question)?.wasGood),
    });
  }
  const controls = observations
    .filter(({ question }) => provesPolicy(question))
    .flatMap((seen) => admissionOf(seen) ?? []);
  const absent = controls.some(
    ({ admitted, denied, warned, format }) =>
      (admitted || format === "webhook") && ![...denied, ...warned].includes("control"),
  );
  const present = controls.some(({ denied, warned }) => denied.length + warned.length > 0);
  const aboutPolicy = delays.filter(({ cause }) => ABOUT_POLICY.includes(cause));
  const byWebhook = aboutPolicy.some(({ observation }) => admissionOf(observation)?.format === "webhook");
  const interrupted = has("unreachable") || has("unavailable");
  return {
    ...before,
    latest,
    contacted:
      before.contacted ||
      observations.some(({ answer }) => !("obstacle" in answer) || answer.obstacle !== "unreachable"),
    lostAt: has("unreachable") ? endedAt : before.lostAt,
    refusedSince: has("azure-rbac") ? (before.refusedSince ?? endedAt) : interrupted ? before.refusedSince : undefined,
    policyWasAbsent: before.policyWasAbsent || absent,
    policySince: absent ? undefined : (before.policySince ?? (present ? endedAt : undefined)),
    webhookDenialAt: byWebhook ? endedAt : before.webhookDenialAt,
    doubted: before.doubted || aboutPolicy.some(({ observation }) => latest.get(observation.question)?.wasGood),
  };
}

function disagreement({ cause, observation }: Delay, { observations }: Round): Delay | undefined {
  const split = observations.some(
    ({ question, answer }) => question === observation.question && judge(question, answer).verdict === "ok",
  );
  return split && ABOUT_POLICY.includes(cause) ? { cause: "replicas-disagree", observation } : undefined;
}

/** Reasons to distrust a round in which each answer, taken alone, is good. */
function reasonToDistrust({ observations }: Round): Delay | undefined {
  const controls = observations.filter(({ question }) => provesPolicy(question));
  const warnedOnly = controls.find(
    (one) =>
      admissionOf(one)?.admitted &&
      controls.some((other) => other.question === one.question && !admissionOf(other)?.admitted),
  );
  if (warnedOnly) return { cause: "replicas-disagree", observation: warnedOnly };

  const usual = controls.length > 0 ? Math.max(...controls.map(({ tookMs }) => tookMs)) : Infinity;
  const late = observations.find((seen) => seen.tookMs > usual + FAIL_OPEN_MS && !admissionOf(seen)?.warned.length);
  return late && { cause: "slow-admission", observation: late };
}
