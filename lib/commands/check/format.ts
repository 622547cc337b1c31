import { relative, resolve } from "node:path";
import { findingLines, visible } from "../../config/finding";
import { counted } from "../../text";
import type { CheckResult } from "./findings";
import type { Place } from "./subject";

const about = ({ target }: Place, text: string): string => (target ? `${target}: ${text}` : text);

function summary({ ok, findings, waived, unchecked, environments, objects }: CheckResult): string {
  const errors = findings.filter(({ severity }) => severity === "error").length;
  const found = [counted(errors, "error"), counted(findings.length - errors, "warning")];
  if (waived.length > 0) found.push(`${waived.length} waived`);
  if (unchecked.length > 0) found.push(`${unchecked.length} unchecked`);
  return `${ok ? "✓" : "✗"} ${counted(environments.length, "environment")}, ${counted(objects, "object")}: ${found.join(", ")}`;
}

function text(result: CheckResult): string {
  const at = (place: Place, note: string): string => visible(`- ${place.file}:${place.line}: ${about(place, note)}`);
  return [
    ...result.findings.map((each) => `${each.severity === "error" ? "✗" : "!"} ${findingLines(each).join("\n")}`),
    ...result.waived.map((each) => at(each, `waived [${each.rule}]: ${each.reason.trim()}`)),
    ...result.unchecked.map((each) => at(each, `unchecked: ${each.reason}`)),
    summary(result),
  ].join("\n");
}

/** A workflow command. Its text is escaped, so that nothing in a file can start a command of its own. */
function annotation(level: string, { file, line }: Place, title: string, message: string): string {
  const escaped = (text: string, special: RegExp): string => text.replace(special, encodeURIComponent);
  // GitHub wants paths from the repository's root, which may be above the project's folder.
  const path = relative(process.env.GITHUB_WORKSPACE ?? ".", resolve(file)).replaceAll("\\", "/");
  const properties = Object.entries(file === "<stdin>" ? { title } : { file: path, line: String(line), title });
  const listed = properties.map(([key, value]) => `${key}=${escaped(value, /[%\r\n:,]/g)}`);
  return `::${level} ${listed.join(",")}::${escaped(message, /[%\r\n]/g)}`;
}

function github(result: CheckResult): string {
  return [
    ...result.findings.map((each) =>
      annotation(each.severity, each, each.rule, about(each, `${each.message}\nfix: ${each.fix}`)),
    ),
    ...result.unchecked.map((each) => annotation("notice", each, "unchecked", about(each, each.reason))),
    summary(result),
  ].join("\n");
}

export const FORMATS = { text, github, json: (result: CheckResult): string => JSON.stringify(result, null, 2) };
