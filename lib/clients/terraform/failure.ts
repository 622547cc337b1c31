import { DrydockError, ExitCode } from "../../errors";
import { adviceFor } from "./advice";
import type { Diagnostic } from "./events";
import type { Exit } from "./process";

/** One error, in the words of the provider or the wait that raised it. */
export interface Problem {
  readonly address?: string;
  readonly message: string;
  /** Set when one of drydock's waits failed: it has done its own retrying, and gives its own advice. */
  readonly waitExitCode?: number;
}

export class TerraformError extends DrydockError {
  constructor(
    readonly operation: string,
    readonly problems: readonly Problem[],
  ) {
    const timedOut = problems.every(({ waitExitCode }) => waitExitCode === ExitCode.timedOut);
    super(
      `${operation} ${timedOut ? "timed out" : "failed"}`,
      explain(problems),
      timedOut ? ExitCode.timedOut : ExitCode.failed,
    );
  }
}

function textOf({ address, message, waitExitCode }: Problem): string {
  return address && waitExitCode === undefined ? `${address}: ${message}` : message;
}

function explain(problems: readonly Problem[]): string[] {
  const texts = problems.map(textOf);
  const advice = problems.flatMap((problem) => (problem.waitExitCode ? [] : adviceFor(textOf(problem))));
  const lines = [...[...new Set(texts)].flatMap((text) => text.split(/\r?\n/)), ...new Set(advice)];
  if (!lines.some((line) => /^\s*next:/.test(line))) lines.push("next: fix the cause and run the same command again");
  return lines.filter((line) => line.trim() !== "");
}

function problemOf({ summary, detail = "", address }: Diagnostic): Problem {
  const wait = summary === "local-exec provisioner error" && /: exit status (\d+)\. Output: (.*)$/s.exec(detail);
  if (!wait) return { address, message: `${summary}\n${detail}`.trim() };
  // Terraform repeats all that the wait printed. Its progress was shown as it came, so only its verdict is kept.
  const [, code, output = ""] = wait;
  const verdict = output.slice(Math.max(output.search(/^✗ /m), 0)).replace(/^✗ /, "");
  return { address, message: verdict.trim() || `${address} exited with ${code}`, waitExitCode: Number(code) };
}

/** Why Terraform failed, from its diagnostics or, where it gave none, from its text. Never empty. */
export function problemsOf(diagnostics: readonly Diagnostic[], { code, stderr }: Exit): Problem[] {
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  if (errors.length > 0) return errors.map(problemOf);
  if (code === null) return [{ message: "Terraform was killed\nnext: run the same command again to finish" }];
  const text = stderr.slice(Math.max(stderr.indexOf("Error: "), 0)).replace(/^Error: /, "");
  return [{ message: text.trim() || `Terraform exited with ${code}` }];
}
