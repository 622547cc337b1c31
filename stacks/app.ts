import { App } from "cdktf";
import type { Construct } from "constructs";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { terminal } from "../lib/cli/reporter";
import { loadEnvironments } from "../lib/config/load";
import { UserError } from "../lib/errors";
import type { Environment } from "../lib/model/environment";
import { modelOf } from "../lib/model/model";
import { makePrivate, makePrivateFolder } from "../lib/private-files";
import { APP_ERROR_FILE, ENVIRONMENTS_VARIABLE, keepStatePrivate, remoteStateOf, stateFolder } from "../lib/workspace";
import { InfraStack } from "./infra";
import { InfraAccessStack } from "./infra-access";
import { markAsPlatform } from "./inventory";
import { PROJECT_DIRECTORY } from "./layer-stack";
import { SoftwareStack } from "./software";

/** An environment and its three stacks. */
export interface Platform {
  readonly environment: Environment;
  readonly infra: InfraStack;
  readonly infraAccess: InfraAccessStack;
  readonly software: SoftwareStack;
}

export function addEnvironment(app: Construct, environment: Environment): Platform {
  const model = modelOf(environment);
  const stacks = {
    infra: new InfraStack(app, model),
    infraAccess: new InfraAccessStack(app, model),
    software: new SoftwareStack(app, model),
  };
  Object.values(stacks).forEach(markAsPlatform);
  return { environment, ...stacks };
}

export function synthesizeStacks(
  environments: readonly Environment[],
  { projectDirectory, outDirectory }: { projectDirectory: string; outDirectory: string },
  customize?: (platform: Platform) => void,
): void {
  mkdirSync(outDirectory, { recursive: true });
  const app = new App({ outdir: outDirectory, stackTraces: false, context: { [PROJECT_DIRECTORY]: projectDirectory } });
  for (const environment of environments) {
    const platform = addEnvironment(app, environment);
    customize?.(platform);
  }
  app.synth();
}

/**
 * A whole CDKTF app: three stacks for each file in `environments/`. A mistake is printed, and sets the exit code.
 * @param customize Adds resources of your own. It is called once for each environment.
 */
export function runApp(customize?: (platform: Platform) => void): void {
  const projectDirectory = process.cwd();
  const outDirectory = process.env.CDKTF_OUTDIR ?? "cdktf.out";
  const requested = process.env[ENVIRONMENTS_VARIABLE];
  const byDrydock = requested !== undefined;
  try {
    const environments = loadEnvironments(requested?.split(",").filter(Boolean) ?? [], projectDirectory);
    synthesizeStacks(environments, { projectDirectory, outDirectory }, customize);
    if (byDrydock) return;
    // cdktf-cli will run Terraform with the user's umask. Only the folders can be closed.
    if (!environments.every(remoteStateOf)) makePrivateFolder(stateFolder(projectDirectory), terminal);
    keepStatePrivate(projectDirectory, terminal);
    makePrivate(join(outDirectory, "stacks"), terminal);
  } catch (error) {
    process.exitCode = terminal.fail(error);
    if (byDrydock && error instanceof UserError)
      writeFileSync(join(outDirectory, APP_ERROR_FILE), JSON.stringify(error));
  }
}
