import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { appCommand, packagedFile, pathInPackage, starterMain } from "../starter";
import { azdFiles, workflowFiles } from "./automation";
import type { PackageJson } from "./package-json";

function appFiles(projectDirectory: string, { type }: PackageJson): Record<string, string> {
  if (existsSync(join(projectDirectory, "cdktf.json"))) return {};
  const has = (file: string): boolean => existsSync(join(projectDirectory, file));
  const isApp = (file: string): boolean =>
    has(file) && readFileSync(join(projectDirectory, file), "utf8").includes("aks-drydock");
  // A main.ts that does something else must not be run at every synth.
  const main = ["main.ts", "main.cjs"].find(isApp) ?? (has("main.ts") ? "drydock.ts" : "main.ts");
  const app = appCommand(main, type);
  const config = { language: "typescript", app, projectId: randomUUID(), sendCrashReports: "false" };
  return { "cdktf.json": `${JSON.stringify(config, null, 2)}\n`, [main]: starterMain() };
}

/** Jest refuses to start if it finds two. */
export function hasJestConfig(projectDirectory: string, { jest }: PackageJson): boolean {
  return jest !== undefined || readdirSync(projectDirectory).some((file) => /^jest\.config\./.test(file));
}

/** All that a project has beside its environments and package.json, by path. */
export function projectFiles(projectDirectory: string, project: string, found: PackageJson): Record<string, string> {
  const cli = pathInPackage(projectDirectory, ".", "dist/cli.js");
  const jestConfig = hasJestConfig(projectDirectory, found) ? [] : ["jest.config.json"];
  const copied = ["tsconfig.json", ...jestConfig, "test/stacks.test.ts"];
  return {
    ...appFiles(projectDirectory, found),
    ...Object.fromEntries(copied.map((path) => [path, packagedFile(`starter/${path}`)])),
    ...workflowFiles(projectDirectory, cli),
    ...azdFiles(project, cli),
  };
}
