import { formatDuration } from "../../duration";
import { DrydockError, ExitCode, type Explanation, linesOf } from "../../errors";
import type { Reporter } from "../../reporter";
import { describe } from "./answer";
import { explain, explanationOf } from "./causes";
import { admissionOf, type GateState } from "./decide";
import { type Cause, provesPolicy } from "./judge";
import { webhookUnseen } from "./webhook";

export interface GateReport extends Explanation {
  readonly verdict: "pass" | "fail" | "timeout";
  readonly cause: Cause | "converged";
  readonly message: string;

  readonly evidence: {
    /** These two are known only on a pass. */
    readonly safeguards?: "enforcing" | "warning";
    readonly probesRule?: "warning" | "lifted";
    readonly bursts: number;
    /** The last answer to each question. */
    readonly answers: readonly { readonly namespace: string; readonly asked: string; readonly answer: string }[];
  };
  readonly timings: Timings;
}

interface Timings {
  readonly elapsedSeconds: number;
  readonly requests: number;
  /** Seconds spent on each cause. */
  readonly waited: Partial<Record<Cause, number>>;
}

/** What stands between this state and a pass. */
export function whyWaiting(
  { delay }: GateState,
  host: string,
  unanswered = false,
): { cause: Cause } & ReturnType<typeof explain> {
  const cause = delay?.cause ?? (unanswered ? "unavailable" : "settling");
  const { role, namespace = "" } = delay?.observation.question ?? {};
  const others = (delay && admissionOf(delay.observation)?.others) ?? [];
  const refusers = describe(others.join(", ")) || "the control rule";
  return { cause, ...explain(cause, { host, namespace, refusers, refused: role?.startsWith("job") ? "Job" : "Pod" }) };
}

/** @param unanswered Whether the deadline came while questions were still open. */
export function reportOf(state: GateState, host: string, timings: Timings, unanswered = false): GateReport {
  const seen = [...state.latest.values()];
  const answers = seen.map(({ question, answer }) => ({
    namespace: question.namespace,
    asked: question.role,
    answer: answer.text,
  }));
  const evidence = { bursts: state.bursts, answers };
  const effort = `after ${formatDuration(timings.elapsedSeconds)} (${timings.requests} dry runs)`;
  if (state.verdict !== "pass") {
    const { cause, ...explanation } = whyWaiting(state, host, unanswered);
    const neverReached = cause === "unreachable" && !state.contacted;
    return {
      verdict: state.verdict === "fail" || neverReached ? "fail" : "timeout",
      cause,
      message: explanation.awaited ? `${explanation.problem} ${effort}` : explanation.problem,
      ...explanationOf(explanation, (state.delay?.observation ?? (unanswered ? undefined : seen[0]))?.answer.text),
      evidence,
      timings,
    };
  }

  const enforcing = seen.every((one) => !provesPolicy(one.question) || admissionOf(one)?.denied.length);
  const warns = seen.some((one) => one.question.role === "pod" && admissionOf(one)?.warned.includes("exempted"));
  return {
    verdict: "pass",
    cause: "converged",
    message: `passed ${effort}: policy is loaded, and admits the Job and the Pod`,
    details: [
      enforcing ? "Safeguards enforces its rules" : "Safeguards does not enforce its rules: it only warns",
      warns
        ? "missing probes only draw a warning on this cluster"
        : "the probes rule does not apply to these workloads",
      ...(webhookUnseen(state)
        ? ["Gatekeeper's webhook never answered: if it is down, rules that only it enforces went unseen"]
        : []),
    ],
    evidence: {
      safeguards: enforcing ? "enforcing" : "warning",
      probesRule: warns ? "warning" : "lifted",
      ...evidence,
    },
    timings,
  };
}

/** Tells of a pass, and throws anything else. */
export function requirePass(report: GateReport, reporter: Reporter): void {
  const { verdict, message, details, next } = report;
  if (verdict === "pass") return reporter.say([`✓ gate: ${message}`, ...linesOf(report)].join("\n  "));
  throw new DrydockError(
    `gate: ${message}`,
    { details, next },
    verdict === "fail" ? ExitCode.failed : ExitCode.timedOut,
  );
}
