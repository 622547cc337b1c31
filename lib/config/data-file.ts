import { statSync } from "node:fs";
import { relative, resolve } from "node:path";
import { FILE_RULES, type FileRule, type Path } from "./finding";
import { checkValues } from "./text";
import { MANIFEST_LIMITS, readUpTo } from "./yaml/limits";
import { parseYaml } from "./yaml/parse";
import { locate, type Tree } from "./yaml/tree";

/** Something wrong in a file that an app names: its manifests, or its values. */
export interface FileProblem {
  readonly rule: FileRule;
  /** It starts with the file and the line. */
  readonly message: string;
  readonly fix: string;
}

/** A YAML or JSON file that an app names. It never throws over what the file holds. */
export class DataFile {
  /** From the project's folder, with forward slashes. */
  readonly name: string;
  readonly documents: readonly Tree[] = [];
  readonly problems: FileProblem[] = [];

  /** @param lenient Of a repeated key the last counts, as in Helm's values. */
  constructor(path: string, projectDirectory: string, lenient = false) {
    const whole = resolve(projectDirectory, path);
    this.name = relative(projectDirectory, whole).replaceAll("\\", "/");
    if (!statSync(whole, { throwIfNoEntry: false })?.isFile()) {
      const fix = "give the path from the project's folder";
      this.problems.push({ rule: "unknown-name", message: `there is no file at ${whole}`, fix });
      return;
    }
    const { documents, flaws } = parseYaml(readUpTo(whole, MANIFEST_LIMITS), MANIFEST_LIMITS);
    const counting = flaws.filter(({ tolerable }) => !(lenient && tolerable));
    for (const { line, message, fix } of counting) this.report("syntax", line, message, fix);
    if (counting.length === 0) this.documents = documents;
  }

  report(rule: FileRule, line: number, message: string, fix: string): void {
    this.problems.push({ rule, message: `${this.name}:${line}: ${message}`, fix });
  }

  /** Reports the text and the numbers that could not reach the cluster as typed. */
  checkValues(tree: Tree): void {
    const report = (rule: FileRule, path: Path, message: string, fix: string): void =>
      this.report(rule, locate(tree, path).line, message, fix);
    checkValues(tree, [], Object.assign(report, { unreadable: () => undefined }));
  }
}

export function isError({ rule }: FileProblem): boolean {
  return FILE_RULES[rule] === "error";
}
