import { DrydockError, ExitCode, type Explanation } from "../../errors";
import { PostRenderError } from "../helm";
import { adviceFor } from "./advice";
import { diagnose, type Diagnosis } from "./diagnosis";
import type { Diagnostic } from "./events";
import type { Exit } from "./process";

/** One error, in the words of the provider or the wait that raised it. */
export interface Problem {
  readonly address?: string;
  readonly message: string;
  /** In place of the advice that the message would get. */
  readonly advice?: Explanation;
  /** Set when one of drydock's waits failed: it has done its own retrying, and gives its own advice. */
  readonly waitExitCode?: number;
}

export class TerraformError extends DrydockError {
  readonly problems: readonly (Problem & Diagnosis)[];

  constructor(
    readonly operation: string,
    problems: readonly Problem[],
  ) {
    const timedOut = problems.every(({ waitExitCode }) => waitExitCode === ExitCode.timedOut);
    const exitCode = timedOut ? ExitCode.timedOut : ExitCode.failed;
    super(`${operation} ${timedOut ? "timed out" : "failed"}`, explain(problems), exitCode);
    this.problems = problems.map((problem) => ({ ...problem, ...diagnose(problem.message) }));
  }
}

function explain(problems: readonly Problem[]): Explanation[] {
  const own = problems.flatMap(({ address, message, advice = {}, waitExitCode }) => {
    const text = address && waitExitCode === undefined ? `${address}: ${message}` : message;
    const details = text.split(/\r?\n/).filter((line) => line.trim() !== "");
    return { details: [...details, ...(advice.details ?? [])], next: advice.next };
  });
  const known = problems.flatMap(({ message, advice }) => (!advice && adviceFor(message)) || []);
  const all = [...new Map([...own, ...known].map((each) => [JSON.stringify(each), each])).values()];
  return all.some(({ next }) => next?.length)
    ? all
    : [...all, { next: "fix the cause and run the same command again" }];
}

function problemOf({ summary, detail = "", address }: Diagnostic): Problem {
  const refusal = PostRenderError.within(detail);
  if (refusal) return { address, message: refusal.summary, advice: { next: refusal.next } };
  const wait = summary === "local-exec provisioner error" && /: exit status (\d+)\. Output: (.*)$/s.exec(detail);
  if (!wait) return { address, message: `${summary}\n${detail}`.trim() };
  // Terraform repeats all that the wait printed. Its progress was shown as it came, so only its verdict is kept.
  const [, code, output = ""] = wait;
  const verdict = output.slice(Math.max(output.search(/^✗ /m), 0)).replace(/^✗ /, "");
  const [said, ...next] = verdict.trim().split(/\r?\n *next: /);
  const message = said || `${address} exited with ${code}`;
  return { address, message, advice: { next }, waitExitCode: Number(code) };
}

/** Why Terraform failed, from its diagnostics or, where it gave none, from its text. Never empty. */
export function problemsOf(diagnostics: readonly Diagnostic[], { code, stderr }: Exit): Problem[] {
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  if (errors.length > 0) return errors.map(problemOf);
  if (code === null)
    return [{ message: "Terraform was killed", advice: { next: "run the same command again to finish" } }];
  const text = stderr.slice(Math.max(stderr.indexOf("Error: "), 0)).replace(/^Error: /, "");
  return [{ message: text.trim() || `Terraform exited with ${code}` }];
}
