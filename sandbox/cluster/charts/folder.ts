import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { ChartFiles } from "./template";

type Rule = (path: string, isFolder: boolean) => boolean;

/** A line of .helmignore. With no slash it matches a name at any depth, and with a final one only folders. */
function ruleOf(line: string): Rule {
  const glob = line.replace(/^!/, "").replace(/\/$/, "");
  const source = glob
    .replace(/^\//, "")
    .replace(/[.+$(){}|]/g, "\\$&")
    .replace(/[*?]/g, (wildcard) => (wildcard === "*" ? "[^/]*" : "[^/]"));
  const pattern = new RegExp(`^${source}$`);
  return (path, isFolder) => {
    const matches = (isFolder || !line.endsWith("/")) && pattern.test(glob.includes("/") ? path : basename(path));
    // For Helm, a negated rule leaves out all that it does not match.
    return matches !== line.startsWith("!");
  };
}

/** The files that `helm package` would take from a chart's folder. */
export function readChart(directory: string): ChartFiles {
  const ignore = join(directory, ".helmignore");
  const lines = existsSync(ignore)
    ? readFileSync(ignore, "utf8")
        .split("\n")
        .map((line) => line.trim())
    : [];
  const rules = ["templates/.?*", ...lines.filter((line) => /^[^#]/.test(line))].map(ruleOf);
  const filesIn = (folder: string): string[] =>
    readdirSync(join(directory, folder)).flatMap((name) => {
      const path = join(folder, name);
      const isFolder = statSync(join(directory, path)).isDirectory();
      if (rules.some((leavesOut) => leavesOut(path, isFolder))) return [];
      return isFolder ? filesIn(path) : path;
    });
  return Object.fromEntries(filesIn("").map((path) => [path, readFileSync(join(directory, path))]));
}
