import type { Change, PlanSummary } from "../../clients/terraform/events";
import type { PlanRequest, Stack } from "../../clients/terraform/stack";
import type { StateResource } from "../../clients/terraform/state";
import { suggest } from "../../config/nearest";
import { DrydockError, UserError } from "../../errors";
import { taskOf } from "../../inventory/deployed";
import { findDrift } from "../../inventory/drift/drift";
import type { Entry } from "../../inventory/entry";
import { Inventory } from "../../inventory/inventory";
import { unique } from "../../records";
import type { Deployment } from "./deployment";
import { type Resource, resourcesOf } from "./describe/subjects";

// `up --app`: a part of the software layer, planned by Terraform on the same state as the whole.

/** An app of the file, or a construct that the project has added. */
function isApp({ kind }: Entry): boolean {
  return kind === "app" || kind === "own";
}

export function isOneOf(apps: readonly string[], entry: Entry): boolean {
  return isApp(entry) && apps.includes(entry.name);
}

/** Whether a block is the check of the Service behind one of these apps' routes, which is due after each upgrade. */
export function checksServiceOf(apps: readonly string[], body?: StateResource["attributes"]): boolean {
  const task = taskOf(body);
  return task?.kind === "service" && apps.includes(task.release);
}

export function refuseUnknownApps({ environment, options, stacks }: Deployment): void {
  const whole = `run \`drydock up ${environment.name}\` without --app`;
  if (environment.delivery) {
    throw new UserError(`--app cannot be used for ${environment.name}, since Argo takes all its apps from one commit`, {
      next: `${whole}, which restarts only the apps that have changed`,
    });
  }
  const entries = Object.values(Inventory.of(stacks.software).written);
  const apps = unique(entries.filter((entry) => isApp(entry) && entry.type === "helm_release").map(({ name }) => name));
  const unknown = options.app?.find((name) => !apps.includes(name));
  if (unknown === undefined) return;
  const other = entries.find(({ kind, name }) => name === unknown && kind !== "platform" && kind !== "own");
  throw new UserError(`--app ${unknown}: ${environment.name} has no app of that name`, {
    next: other ? `to deploy that ${other.kind}, ${whole}` : suggest(unknown, apps, `to remove an app, ${whole}`),
  });
}

function refusal({ environment, options }: Deployment, details: readonly string[], next: string): DrydockError {
  const summary = `${environment.name}: ${options.app?.join(", ")} cannot be deployed alone, so nothing was changed`;
  return new DrydockError(summary, { details: unique(details), next });
}

/** Asks the cluster, since a wait that the state calls passed may have passed months ago. */
async function requireHealthy(
  deployment: Deployment,
  inventory: Inventory,
  dependencies: readonly StateResource[],
): Promise<void> {
  const { unhealthy, unchecked, objects } = await findDrift(deployment.arm, dependencies, inventory);
  const about = (address: string): string => resourcesOf(inventory)(address).title;
  const details = [
    ...unhealthy.map(({ address, summary }) => `${about(address)} is not healthy: ${summary}`),
    ...unchecked.map(({ message }) => `what it depends on could not be checked: ${message}`),
  ];
  const { name } = deployment.environment;
  const next = `\`drydock status ${name}\` says more; \`drydock up ${name}\` deploys it all, and waits for each`;
  if (details.length > 0) throw refusal(deployment, details, next);
  const edited = unique(objects.map(({ release }) => about(release.address)));
  for (const each of edited) deployment.say("software", `! ${each} was changed by hand, and is left so`);
}

function onlyChecks({ entry, after }: Resource, action: Change["action"]): boolean {
  const task = taskOf(after);
  // A state that has no hand-over yet has given Argo no app.
  const movesNothing = task?.kind === "hand-over" && action === "create";
  return entry.role === "health" || task?.kind === "keep-volumes" || task?.kind === "service" || movesNothing;
}

/**
 * Terraform plans whatever its targets come after, too. Another app that is deployed can stay as it is, and a mere
 * check may run again. Any other change, as to a secret or a database, may be one that the named apps need.
 */
export function sortOutside(
  changes: readonly Change[],
  apps: readonly string[],
  resourceAt: (address: string) => Resource,
): { held: Change[]; needed: Change[] } {
  const entryOf = (address: string): Entry => resourceAt(address).entry;
  const outside = changes.filter(({ address }) => !isOneOf(apps, entryOf(address)) && !address.startsWith("output."));
  const real = outside.filter(({ address, action }) => !onlyChecks(resourceAt(address), action));
  const canStay = ({ address, action }: Change): boolean => entryOf(address).kind === "app" && action !== "create";
  return { held: real.filter(canStay), needed: real.filter((change) => !canStay(change)) };
}

function notDeployed(deployment: Deployment, needed: readonly Resource[]): DrydockError {
  const details = needed.map(({ title }) => `it comes after ${title}, which is not deployed as the file has it`);
  const apps = unique([...(deployment.options.app ?? []), ...needed.map(({ entry }) => entry.name)]);
  const flags = needed.every(({ entry }) => entry.kind === "app") ? apps.map((name) => ` --app ${name}`) : [];
  return refusal(deployment, details, `run \`drydock up ${deployment.label()}${flags.join("")}\``);
}

/** Plans the apps that `--app` names, once what they depend on is seen to be healthy. */
export async function planApps(
  deployment: Deployment,
  software: Stack,
  resources: readonly StateResource[],
  request: PlanRequest,
): Promise<PlanSummary> {
  const { app: apps = [] } = deployment.options;
  const inventory = Inventory.of(software);
  const entryOf = (address: string): Entry => inventory.entry(address);
  const resourceAt = resourcesOf(inventory);
  const isNamed = (address: string): boolean => isOneOf(apps, entryOf(address));
  // The state has those parts of an app that it is about to lose.
  const deployed = resources.filter(({ address }) => isNamed(address));
  const targets = unique([
    ...Object.keys(inventory.written).filter(isNamed),
    ...deployed.map(({ address }) => address),
    ...resources.map(({ address }) => address).filter((address) => checksServiceOf(apps, inventory.settings(address))),
  ]);
  const upstream = inventory.upstreamOf(targets);
  const dependencies = resources.filter(({ address }) => upstream.has(address) && !isNamed(address));

  const planning = software.plan({ ...request, targets });
  // Terraform holds the state's lock, so it is waited for whatever the cluster says.
  await requireHealthy(deployment, inventory, dependencies).finally(() => planning.catch(() => undefined));
  const first = await planning;
  const behind = unique(sortOutside(first.changes, apps, resourceAt).held.map(({ address }) => entryOf(address).name));
  const held = [...upstream].filter((address) => isOneOf(behind, entryOf(address)) && !address.startsWith("data."));
  const plan = held.length > 0 ? await software.plan({ ...request, targets, held }) : first;

  const left = sortOutside(plan.changes, apps, resourceAt);
  const needed = [...left.needed, ...left.held].map(({ address }) => address).map(resourceAt);
  if (needed.length > 0) throw notDeployed(deployment, needed);
  for (const name of behind) {
    const note = `! app ${name} comes first, and its change in the file is left out; --app ${name} adds it`;
    deployment.say("software", note);
  }
  return plan;
}
