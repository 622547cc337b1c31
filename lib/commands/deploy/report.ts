import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Change } from "../../clients/terraform/events";
import { formatDuration } from "../../duration";
import { ExitCode } from "../../errors";
import type { LiveGrant } from "../../inventory/grants/left-over";
import type { PlannedGrant } from "../../inventory/grants/planned";
import type { Layer } from "../../model/layers";
import { homeDirectory } from "../../workspace";

export type Outcome = "done" | "failed" | "timed-out" | "interrupted";

interface Timed {
  readonly startedAt: string;
  readonly seconds: number;
  readonly outcome: Outcome;
}

/** What a step may add to its entry in the report. */
export interface StepDetails {
  changes?: readonly Change[];
  resources?: (Change & Timed)[];
}

export interface StepReport extends Timed, StepDetails {
  readonly layer?: Layer;
  readonly step: string;
  readonly error?: string;
}

export interface Unfinished {
  /** What infra-access has yet to be given by someone with the rights. */
  handOver?: readonly PlannedGrant[];
  /** What infra-access granted and should no longer, for someone with the rights to delete. */
  leftOverGrants?: readonly LiveGrant[];
  /** After `down`: what still exists, and may still cost money. */
  leftBehind?: readonly string[];
}

export interface EnvironmentReport extends Timed, Unfinished {
  readonly environment: string;
  readonly exitCode: ExitCode;
  readonly error?: string;
  readonly steps: readonly StepReport[];
}

export interface EnvironmentResult {
  readonly report: EnvironmentReport;
  /** Of its error. */
  readonly summary?: string;
}

export interface RunReport {
  readonly command: string;
  readonly startedAt: string;
  readonly seconds: number;
  readonly exitCode: ExitCode;
  readonly environments: readonly EnvironmentReport[];
}

/** 2 when only some failed. When all did, the code that they share, or else 1. */
export function overallExitCode(codes: readonly ExitCode[]): ExitCode {
  const [first = ExitCode.done, ...others] = new Set(codes);
  if (others.length === 0) return first;
  return codes.includes(ExitCode.done) ? ExitCode.someFailed : ExitCode.failed;
}

export function summaryTable(environments: readonly EnvironmentResult[]): string {
  const width = Math.max("environment".length, ...environments.map(({ report }) => report.environment.length));
  const row = (name: string, outcome: string, time: string, cause: string): string =>
    `${name.padEnd(width)}  ${outcome.padEnd(11)}  ${time.padEnd(8)}  ${cause}`.trimEnd();
  return [
    row("environment", "outcome", "time", "cause"),
    ...environments.map(({ report: { environment, outcome, seconds }, summary = "" }) =>
      row(environment, outcome, formatDuration(seconds), summary),
    ),
  ].join("\n");
}

/** Returns the file's path. */
export function saveReport(projectDirectory: string, report: RunReport): string {
  const folder = join(homeDirectory(projectDirectory), "reports");
  const file = join(folder, `${report.startedAt.replaceAll(":", "-")}-${report.command}-${process.pid}.json`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(file, `${JSON.stringify(report, null, 2)}\n`);
  return file;
}
