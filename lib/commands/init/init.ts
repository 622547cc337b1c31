import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative, sep } from "node:path";
import { environmentNames, loadEnvironment } from "../../config/load";
import { problemWith, projectName } from "../../config/schema/values";
import { UserError } from "../../errors";
import type { CommandContext } from "../context";
import { cdktfJson, environmentFile, IGNORED, MAIN } from "./templates";

/** Where the schema is for an editor, if this package is installed in the project. */
function installedSchema(projectDirectory: string): string | undefined {
  try {
    const file = createRequire(join(projectDirectory, "main.cjs")).resolve("aks-drydock/environment.schema.json");
    return relative(join(projectDirectory, "environments"), file).replaceAll(sep, "/");
  } catch {
    return undefined;
  }
}

/** Environments of one folder usually share a project. */
function projectOf(projectDirectory: string, siblings: readonly string[]): string {
  try {
    return siblings[0] ? loadEnvironment(siblings[0], projectDirectory).project : "demo";
  } catch {
    return "demo";
  }
}

function ignoreGenerated(projectDirectory: string): boolean {
  const file = join(projectDirectory, ".gitignore");
  const text = existsSync(file) ? readFileSync(file, "utf8") : "";
  const present = text.split("\n").map((line) => line.trim().replace(/^\/|\/$/g, ""));
  const missing = IGNORED.filter((folder) => !present.includes(folder.slice(0, -1)));
  if (missing.length > 0) appendFileSync(file, `${/(^|\n)$/.test(text) ? "" : "\n"}${missing.join("\n")}\n`);
  return missing.length > 0;
}

/** Writes a new environment file, and whatever else cdktf needs and lacks. It overwrites nothing. */
export function init(name: string, { projectDirectory, reporter }: CommandContext): string[] {
  const [problem, fix] = problemWith(projectName, name);
  if (problem) throw new UserError(`the environment "${name}" ${problem}`, { next: fix });
  const siblings = environmentNames(projectDirectory);
  if (siblings.includes(name)) {
    throw new UserError(`environment ${name} already exists, and is left as it is`, {
      next: "edit it, or pick another name",
    });
  }
  const file = `environments/${name}.yaml`;
  const schema = installedSchema(projectDirectory);
  const text = environmentFile(projectOf(projectDirectory, siblings), schema);

  const files = { [file]: text };
  if (!existsSync(join(projectDirectory, "cdktf.json"))) {
    if (schema) Object.assign(files, { "cdktf.json": cdktfJson(randomUUID()), "main.cjs": MAIN });
    else reporter.say("! aks-drydock is not installed in this folder, so there is no cdktf.json; drydock needs none");
  }
  const written = Object.entries(files).filter(([path]) => !existsSync(join(projectDirectory, path)));
  for (const [path, content] of written) {
    mkdirSync(dirname(join(projectDirectory, path)), { recursive: true });
    writeFileSync(join(projectDirectory, path), content, { flag: "wx" });
  }
  return [...written.map(([path]) => path), ...(ignoreGenerated(projectDirectory) ? [".gitignore"] : [])];
}
