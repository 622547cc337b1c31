import { loadEnvironment } from "../config/load";
import { type ExitCode, UserError } from "../errors";
import type { Environment } from "../model/environment";
import type { RunContext } from "./deploy/deployment";
import { run } from "./deploy/run";
import { doctor } from "./doctor/doctor";

/** Does the work of one of azure.yaml's hooks, for the environment that azd has selected. */
export async function runHook(hook: string, context: RunContext): Promise<ExitCode> {
  const { name } = selectedEnvironment(context.projectDirectory);
  // Only infra's rights are needed to start: `up` itself stops at a layer that is someone else's, with what to hand over.
  if (hook === "preprovision") return doctor([name], { layer: "infra" }, context);
  // azd asks its own question about `down` only after this hook, so a person is asked here. A pipeline cannot be.
  return run(hook === "predown" ? "down" : "up", [name], { parallel: 1, yes: !process.stdin.isTTY }, context);
}

/** Checked in every hook, since azd may ask for the subscription and location after the first has run. */
function selectedEnvironment(projectDirectory: string): Environment {
  const name = process.env.AZURE_ENV_NAME;
  if (!name) {
    throw new UserError("AZURE_ENV_NAME is not set", { next: "run this through azd, after `azd env new NAME`" });
  }
  const environment = loadEnvironment(name, projectDirectory);
  const wanted = { AZURE_SUBSCRIPTION_ID: environment.subscriptionId, AZURE_LOCATION: environment.location };
  const differing = Object.entries(wanted).filter(([variable, value]) => {
    const chosen = process.env[variable]?.toLowerCase().replaceAll(" ", "");
    return chosen && chosen !== value;
  });
  if (differing.length === 0) return environment;
  const commands = differing.map(([variable, value]) => `\`azd env set ${variable} ${value}\``);
  throw new UserError(`azd and the environment file of ${name} disagree`, {
    details: differing.map(([variable, value]) => `${variable} is ${process.env[variable]}, and the file has ${value}`),
    next: `run ${commands.join(" and ")}, or correct the file`,
  });
}
