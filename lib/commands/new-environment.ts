import { loadEnvironment } from "../config/load";
import { problemWith, projectName } from "../config/schema/values";
import { UserError } from "../errors";
import { LAYERS, stackName } from "../model/layers";
import { pathInPackage } from "./starter";

// What `init` and `pull` share, as each writes an environment's first file.

/** Environments of one folder usually share a project. */
export function sharedProject(projectDirectory: string, siblings: readonly string[]): string | undefined {
  try {
    return siblings[0] && loadEnvironment(siblings[0], projectDirectory).project;
  } catch {
    return undefined;
  }
}

/** @param instead What the command does for an environment that exists. */
export function checkNewName(name: string, siblings: readonly string[], instead: string): void {
  const [problem, fix] = problemWith(projectName, name);
  if (problem) throw new UserError(`the environment "${name}" ${problem}`, { next: fix });
  if (siblings.includes(name)) {
    throw new UserError(`environment ${name} already exists, and is left as it is`, {
      next: `edit it, or pick another name; ${instead}`,
    });
  }
  const rival = siblings.find((other) =>
    LAYERS.some((layer) => stackName(other, layer) === name || stackName(name, layer) === other),
  );
  if (rival) {
    throw new UserError(`${name} cannot be an environment beside ${rival}, as one is the name of the other's stack`, {
      next: "pick another name",
    });
  }
}

/** For the line by which an editor finds the schema. */
export function schemaPath(projectDirectory: string): string {
  return pathInPackage(projectDirectory, "environments", "environment.schema.json");
}
