import type { Change, PlanSummary } from "../../clients/terraform/events";
import type { PlanRequest, Stack } from "../../clients/terraform/stack";
import type { State, StateResource } from "../../clients/terraform/state";
import { targetIn } from "../../inventory/deployed";
import { type Drift, findDrift } from "../../inventory/drift/drift";
import type { LiveGrant } from "../../inventory/grants/left-over";
import { Inventory } from "../../inventory/inventory";
import { outsidePlan, rememberIdentities, revocationOf, unrecordedGrants } from "./access/revoke";
import { isOneOf, planApps } from "./apps";
import type { Deployment } from "./deployment";
import { planInTurn } from "./plan-ahead";
import { checkOwner } from "./recovery/adopt";
import { confirmVanished } from "./recovery/helm";
import { isOutOfDate, mustRefresh } from "./refresh";
import { repairDrift } from "./repair";

interface Proposal {
  /** What the plan starts from. */
  readonly state: State;
  /** Terraform's changes, and the repairs that it cannot make. */
  readonly changes: readonly Change[];
  /** False when applying the saved plan would change neither the world nor the state. */
  readonly worthApplying: boolean;
  /** Puts back Kubernetes objects that were changed by hand, and returns what it could not. */
  readonly repair?: () => Promise<string[]>;
  /** Grants that the environment made, and that neither its stack nor its state has. Delete them after the apply. */
  readonly leftOver: readonly LiveGrant[];
}

/** Those that this run is about: all, or those of the apps that `--app` names. */
function askedFor(
  { options: { app } }: Deployment,
  stack: Stack,
  resources: readonly StateResource[],
): StateResource[] {
  const inventory = Inventory.of(stack);
  return resources.filter(({ address }) => !app || isOneOf(app, inventory.entry(address)));
}

/** What has left the stack is not compared, so that no repair brings it back. */
export function driftOf(deployment: Deployment, stack: Stack, resources: readonly StateResource[]): Promise<Drift> {
  const inventory = Inventory.of(stack);
  const declared = askedFor(deployment, stack, resources).filter(({ address }) => inventory.settings(address));
  return findDrift(deployment.arm, declared, inventory, targetIn(resources));
}

/** Plans a layer, together with the drift that Terraform cannot see. */
export function propose(deployment: Deployment, stack: Stack, request: PlanRequest): Promise<Proposal> {
  return deployment.step(stack.layer, "plan", async (details) => {
    const state = await stack.state();
    const { resources } = state;
    if (stack.layer === "infra") rememberIdentities(deployment, resources);
    const plan = (more: PlanRequest): Promise<PlanSummary> => {
      if (!deployment.journal) return stack.preview({ ...request, ...more });
      if (deployment.options.app) return planApps(deployment, stack, resources, { ...request, ...more });
      return planInTurn(deployment, stack, { ...request, ...more });
    };
    const asked = askedFor(deployment, stack, resources);
    const skipsRefresh = !request.destroy && !request.imports?.size && !mustRefresh(asked);

    // Drift is rare, so the plan does not wait to hear of it, and is made again if there is any.
    const first = plan(skipsRefresh ? { refresh: false } : {});
    const [drift, outOfDate, withoutDrift, unrecorded] = await Promise.all([
      request.destroy ? undefined : driftOf(deployment, stack, resources),
      skipsRefresh && isOutOfDate(deployment, asked),
      first.catch(() => undefined),
      stack.layer === "infra-access" && !request.destroy ? unrecordedGrants(deployment, resources) : [],
      // Terraform holds the state's lock, so it is waited for even if ARM fails first.
    ]).finally(() => first.catch(() => undefined));
    const { drifted = [], replace = [], unchecked = [] } = drift ?? {};
    // One cause, such as a refusal, is usually behind them all.
    const others =
      unchecked.length > 1
        ? ` (and ${unchecked.length - 1} more, which \`drydock status ${deployment.label()}\` lists)`
        : "";
    if (unchecked[0]) deployment.say(stack.layer, `! not checked for drift: ${unchecked[0].message}${others}`);
    const remade = (address: string): boolean | undefined =>
      withoutDrift?.changes.some((change) => change.address === address && /^(create|replace)$/.test(change.action));
    const { changes, vanished } = await (!outOfDate && replace.every(remade) ? first : plan({ replace }));

    const gone = resources.filter(({ address }) => vanished.includes(address));
    await confirmVanished(deployment, gone);
    if (request.imports?.size) checkOwner(stack.name, request.imports, await stack.plannedResources());

    const leftOver = await outsidePlan(stack, unrecorded);
    details.changes = [...withDrift(changes, drifted), ...leftOver.map(revocationOf)];
    const upgrading = changes.filter(({ action }) => action === "update").map(({ address }) => address);
    const repair = drift && drifted.length > 0 ? () => repairDrift(drift, upgrading) : undefined;
    return { state, changes: details.changes, worthApplying: changes.length + vanished.length > 0, repair, leftOver };
  });
}

function withDrift(changes: readonly Change[], findings: Drift["drifted"]): Change[] {
  const byAddress = new Map(changes.map((change) => [change.address, change]));
  for (const { address, summary } of findings) {
    const { action = "repair", drift } = byAddress.get(address) ?? {};
    byAddress.set(address, { address, action, drift: drift ? `${drift}; ${summary}` : summary });
  }
  return [...byAddress.values()];
}
