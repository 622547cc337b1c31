import type { Environment } from "../model/environment";
import { modelOf } from "../model/model";
import { AS_DEPLOYED_VARIABLE } from "../workspace";
import { conform } from "./conform";
import { fieldName, FILE_RULES, type FileRule, type Finding, onFile, type Path, type Report } from "./finding";
import { resolveEnvironment } from "./resolve";
import { checkBetweenFields } from "./rules";
import { fileSchema, type Settings } from "./schema";
import { FILE_LIMITS } from "./yaml/limits";
import { parseYaml } from "./yaml/parse";
import { type Flaw, locate, type Tree } from "./yaml/tree";

export interface EnvironmentFile {
  readonly name: string;
  /** From the project's folder, with forward slashes. */
  readonly file: string;
  /** Whole only if no finding is an error; missing if the file is not even YAML. */
  readonly environment?: Environment;
  readonly findings: readonly Finding[];
  readonly lineOf: (path: Path) => number;
  /** The databases as they were typed, without defaults. */
  readonly typed?: Settings["databases"];
}

interface Origin {
  readonly name: string;
  readonly file: string;
  readonly projectDirectory: string;
}

/**
 * Between fields, these leave the environment whole. Their rules grow stricter from release to release, and what an
 * earlier one deployed must still be compared with, and come down.
 */
const ONLY_STOP_DEPLOYING: readonly FileRule[] = [
  "invalid-value",
  "unknown-key",
  "conflict",
  "reserved",
  "limit",
  "image-tag",
  "version-mismatch",
];

/** Reads one file and finds all that is wrong with it. It never throws over what the file holds. */
export function readEnvironment(bytes: Buffer, { name, file, projectDirectory }: Origin): EnvironmentFile {
  const { documents, flaws } = parseYaml(bytes, FILE_LIMITS);

  const all = [...flaws, ...shapeFlaws(documents, flaws)];
  const findings = all.map(({ line, message, fix }) => onFile(file, "syntax", message, fix, line));

  const [root] = documents;
  if (root?.kind !== "map") return { name, file, findings, lineOf: () => 1 };

  const lineOf = (path: Path): number => locate(root, path).line;
  const asDeployed = Boolean(process.env[AS_DEPLOYED_VARIABLE]);
  const unreadable = new Set<string>();
  const isUnreadable = (path: Path): boolean =>
    path.some((_, end) => unreadable.has(fieldName(path.slice(0, end + 1))));
  const reportTo = (spoils: boolean): Report => {
    const report = (rule: FileRule, path: Path, message: string, fix: string, ...others: Path[]): void => {
      if ([path, ...others].some(isUnreadable)) return;
      const severity = !spoils && asDeployed && ONLY_STOP_DEPLOYING.includes(rule) ? "warning" : FILE_RULES[rule];
      findings.push({ rule, severity, file, line: lineOf(path), target: fieldName(path), message, fix });
      if (spoils && severity === "error") unreadable.add(fieldName(path));
    };
    return Object.assign(report, { unreadable: (path: Path) => void unreadable.add(fieldName(path)) });
  };

  const settings = conform(fileSchema, root, reportTo(true));
  const environment = resolveEnvironment(name, settings);
  const has = (path: Path): boolean => locate(root, path).tree !== undefined;
  const cite = (path: Path): string => `${fieldName(path)} (${has(path) ? `line ${lineOf(path)}` : "by default"})`;
  const [model, report] = [modelOf(environment), reportTo(false)];
  checkBetweenFields({ settings, environment, model, projectDirectory, now: new Date(), report, has, cite });
  findings.sort((a, b) => a.line - b.line);
  return { name, file, environment, findings, lineOf, typed: settings.databases };
}

function shapeFlaws([first, second]: readonly Tree[], known: readonly Flaw[]): Flaw[] {
  const start = "see docs/environment.md, or let `drydock init` write a file to start from";
  if (!first) return known.length > 0 ? [] : [{ line: 1, message: "the file is empty", fix: start }];
  if (first.kind !== "map")
    return [{ line: first.line, message: "the file does not hold `key: value` lines", fix: start }];
  const fix = "remove the --- above it, or give each environment a file of its own";
  return second ? [{ line: second.line, message: "a second YAML document starts here", fix }] : [];
}
