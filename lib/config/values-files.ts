import { isRecord } from "../records";
import { DataFile, type FileProblem, isError } from "./data-file";
import { helmValue } from "./yaml/helm";

type Values = Readonly<Record<string, unknown>>;

export interface ValuesFile {
  readonly values: Values;
  readonly errors: readonly FileProblem[];
  readonly warnings: readonly FileProblem[];
}

/** Reads a file as `helm --values` does. One that is empty sets nothing. */
export function readValuesFile(path: string, projectDirectory: string): ValuesFile {
  const file = new DataFile(path, projectDirectory, true);
  const [first, second] = file.documents;
  if (second) {
    file.report("syntax", second.line, "a second YAML document starts here", "give each a file of its own");
  }
  const isMap = first?.kind === "map";
  if (isMap) file.checkValues(first);
  else if (first) file.report("syntax", first.line, "this does not hold `key: value` lines", "name a file of values");
  return {
    values: isMap ? (helmValue(first) as Values) : {},
    errors: file.problems.filter(isError),
    warnings: file.problems.filter((problem) => !isError(problem)),
  };
}

/** As Helm joins its values files: maps merge, and all else replaces. Null stays, and later removes the chart's default. */
export function mergeValues(under: Values, over: Values): Values {
  const entries = Object.entries(over).map(([key, value]) => {
    const earlier = under[key];
    return [key, isRecord(earlier) && isRecord(value) ? mergeValues(earlier, value) : value];
  });
  return { ...under, ...Object.fromEntries(entries) };
}
