import { App } from "cdktf";
import type { Construct } from "constructs";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { loadEnvironments } from "../lib/config/load";
import { reportError } from "../lib/errors";
import type { Environment } from "../lib/model/environment";
import { makePrivate, makePrivateFolder } from "../lib/private-files";
import {
  ENVIRONMENTS_VARIABLE,
  keepStatePrivate,
  remoteStateOf,
  requestedEnvironments,
  stateFolder,
} from "../lib/workspace";
import { InfraStack } from "./infra";
import { InfraAccessStack } from "./infra-access";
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
  return {
    environment,
    infra: new InfraStack(app, environment),
    infraAccess: new InfraAccessStack(app, environment),
    software: new SoftwareStack(app, environment),
  };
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
  try {
    const projectDirectory = process.cwd();
    const environments = loadEnvironments(requestedEnvironments(), projectDirectory);
    const outDirectory = process.env.CDKTF_OUTDIR ?? "cdktf.out";
    synthesizeStacks(environments, { projectDirectory, outDirectory }, customize);
    // Unless drydock runs this app, cdktf-cli will run Terraform, with the user's umask. Only the folders can be closed.
    if (process.env[ENVIRONMENTS_VARIABLE] === undefined) {
      if (!environments.every(remoteStateOf)) makePrivateFolder(stateFolder(projectDirectory));
      keepStatePrivate(projectDirectory);
      makePrivate(join(outDirectory, "stacks"));
    }
  } catch (error) {
    process.exitCode = reportError(error);
  }
}
