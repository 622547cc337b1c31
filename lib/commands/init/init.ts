import { appendFileSync, existsSync, lstatSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { name as OURS } from "#package.json";
import { environmentNames } from "../../config/load";
import { UserError } from "../../errors";
import { decode } from "../../text";
import type { CommandContext } from "../context";
import { checkNewName, schemaPath, sharedProject } from "../new-environment";
import { installedPackage } from "../starter";
import {
  completed,
  NO_TEST,
  type PackageJson,
  packageJsonText,
  readPackageJson,
  specOf,
  TEST_SCRIPT,
} from "./package-json";
import { hasJestConfig, projectFiles } from "./project";
import { packInto, TARBALL } from "./tarball";
import { environmentFile, IGNORED } from "./templates";

export interface InitResult {
  /** Written or added to, by their paths from the project's folder. */
  readonly files: string[];
  readonly warnings: string[];
  /** The commands to run now. */
  readonly next: string[];
}

function ignoreGenerated(projectDirectory: string): string[] {
  const file = join(projectDirectory, ".gitignore");
  const text = existsSync(file) ? readFileSync(file, "utf8") : "";
  const present = text.split("\n").map((line) => line.trim().replace(/^\/|\/$/g, ""));
  const missing = IGNORED.filter((folder) => !present.includes(folder.slice(0, -1)));
  if (missing.length === 0) return [];
  appendFileSync(file, `${/(^|\n)$/.test(text) ? "" : "\n"}${missing.join("\n")}\n`);
  return [".gitignore"];
}

/** Writes those that are missing, and returns their paths. */
function writeMissing(projectDirectory: string, files: Readonly<Record<string, string>>): string[] {
  const isMissing = (path: string): boolean => !lstatSync(join(projectDirectory, path), { throwIfNoEntry: false });
  const missing = Object.entries(files).filter(([path]) => isMissing(path));
  for (const [path, content] of missing) {
    mkdirSync(dirname(join(projectDirectory, path)), { recursive: true });
    writeFileSync(join(projectDirectory, path), content, { flag: "wx" });
  }
  return missing.map(([path]) => path);
}

/** The command that runs the snapshot test: `npm test` may be the project's own. */
function testCommand({ scripts = {} }: PackageJson): string {
  return scripts.test === TEST_SCRIPT ? "npm test" : "npm run test:update";
}

async function completeProject(projectDirectory: string, project: string, found: PackageJson): Promise<InitResult> {
  const wanted = projectFiles(projectDirectory, project, found);
  const spec = specOf(found, OURS);
  const isInstalled = installedPackage(projectDirectory) !== undefined;
  const vendored = spec === undefined && !isInstalled && found.name !== OURS;
  const packageJson = completed(found, { vendored });
  const isOwnJest =
    hasJestConfig(projectDirectory, found) && !existsSync(join(projectDirectory, "test/stacks.test.ts"));

  const files = writeMissing(projectDirectory, wanted);
  if (vendored && !existsSync(join(projectDirectory, TARBALL))) {
    mkdirSync(dirname(join(projectDirectory, TARBALL)), { recursive: true });
    await packInto(join(projectDirectory, TARBALL));
    files.push(TARBALL);
  }
  if (!isDeepStrictEqual(packageJson, found)) {
    writeFileSync(join(projectDirectory, "package.json"), packageJsonText(projectDirectory, packageJson));
    files.push("package.json");
  }

  const differs = (path: string): boolean =>
    !existsSync(join(projectDirectory, path)) || decode(readFileSync(join(projectDirectory, path))) !== wanted[path];
  const kept = Object.keys(wanted).filter(differs);
  const warnings = [
    kept.length > 0 && `left as they are, though init would write them otherwise: ${kept.join(", ")}`,
    kept.includes("tsconfig.json") && "`npm run typecheck` sees the app only if your tsconfig.json includes it",
    found.scripts?.test === NO_TEST && 'npm\'s placeholder for the "test" script, which only fails, was replaced',
    isOwnJest && 'your Jest configuration must run TypeScript, as with "transform": { "\\\\.ts$": "@swc/jest" }',
    /^file:(\.\.|\/|~|\w:)/.test(spec ?? "") &&
      `package.json has ${OURS} at ${spec}, outside this folder; CI needs a git URL, or a tarball that is committed`,
  ].filter((warning) => warning !== false);
  const install = files.includes("package.json") || !isInstalled ? ["npm install"] : [];
  return { files, warnings, next: [...install, testCommand(packageJson), "npx cdktf synth"] };
}

/**
 * Writes a new environment file, and whatever else a CDKTF project needs and lacks. It overwrites nothing.
 * @param name Left out, to add only the rest.
 */
export async function init(name: string | undefined, { projectDirectory }: CommandContext): Promise<InitResult> {
  const siblings = environmentNames(projectDirectory);
  if (name !== undefined) checkNewName(name, siblings, "`drydock init` alone adds the files that the project lacks");
  else if (siblings.length === 0) throw new UserError("name the first environment", { next: "drydock init dev" });
  const found = readPackageJson(projectDirectory);
  const project = sharedProject(projectDirectory, siblings) ?? "demo";

  // Another environment does not bring back a workflow that was deleted.
  const wasSetUp = name !== undefined && siblings.length > 0 && found.scripts?.["test:ci"] !== undefined;
  const { files, warnings, next } = wasSetUp
    ? { files: [], warnings: [], next: [testCommand(found)] }
    : await completeProject(projectDirectory, project, found);
  // Last, so that a run which fails can be repeated.
  const schema = schemaPath(projectDirectory);
  const environment = name === undefined ? {} : { [`environments/${name}.yaml`]: environmentFile(project, schema) };
  return {
    files: [...writeMissing(projectDirectory, environment), ...files, ...ignoreGenerated(projectDirectory)],
    warnings,
    next: [...next, `npx drydock rehearse ${name ?? siblings[0]}`],
  };
}
