import type { Change } from "../../clients/terraform/events";
import { TerraformError } from "../../clients/terraform/failure";
import type { Existing } from "../../inventory/existing/existing";
import type { Layer } from "../../model/layers";
import { compareGrants, lackingRights } from "./access/hand-over";
import { revocationOf } from "./access/revoke";
import { showChanges, showProposal } from "./changes";
import { decideUp } from "./data/decide";
import type { Deployment } from "./deployment";
import { look } from "./look";
import { withCurrentState } from "./migrate";
import { missingBelow, tooEarly } from "./order";
import { checkCommit, checkNeeds } from "./preflight";
import { propose } from "./proposal";

export interface PlanRow {
  readonly environment: string;
  readonly layer: Layer;
  readonly stack: string;
  readonly changes: readonly Change[];
  /** Set when the layer could not be planned, because this one below it is not deployed. */
  readonly waitsFor?: Layer;
}

type Planned = Pick<PlanRow, "changes" | "waitsFor"> & { readonly text: string };

/** Plans each layer without changing anything, and hands over its row, and the same as text, as soon as it has them. */
export async function plan(deployment: Deployment, onRow: (row: PlanRow, text: string) => void): Promise<void> {
  const [existing, unfetchable] = await Promise.all([look(deployment, deployment.layers), checkCommit(deployment)]);
  await checkNeeds(deployment);
  if (unfetchable) deployment.progress.say(`! \`up\` would refuse: ${unfetchable.message}`);
  if (deployment.layers.includes("software")) warnOfData(deployment, existing);
  for (const layer of deployment.layers) {
    const { text, ...result } = await planLayer(deployment, existing, layer).catch((error: unknown) => {
      const early = error instanceof TerraformError && error.problems.every(({ awaitsInfra }) => awaitsInfra);
      if (!early || deployment.options.layer) throw error;
      return notYet(deployment, layer, "infra");
    });
    onRow({ environment: deployment.environment.name, layer, stack: deployment.label(layer), ...result }, text);
  }
}

function warnOfData(deployment: Deployment, existing: Existing): void {
  const { refusal, warnings } = decideUp(deployment, existing);
  if (refusal) deployment.progress.say(`! \`up\` would refuse: ${refusal.message}`);
  for (const warning of warnings) deployment.say(undefined, `! ${warning}`);
}

function notYet(deployment: Deployment, layer: Layer, waitsFor: Layer): Planned {
  const text = `${deployment.label(layer)}: cannot be planned until ${deployment.label(waitsFor)} is deployed`;
  return { changes: [], waitsFor, text };
}

async function planLayer(deployment: Deployment, existing: Existing, layer: Layer): Promise<Planned> {
  const { options } = deployment;
  const declared = deployment.stacks[layer];
  const waitsFor = await missingBelow(deployment, existing, layer);
  if (waitsFor && options.layer) throw tooEarly(deployment, layer, waitsFor);
  if (waitsFor) return notYet(deployment, layer, waitsFor);
  if (layer === "infra-access" && (await lackingRights(deployment)).length > 0) {
    const { missing, leftOver } = await compareGrants(deployment, declared);
    const changes = [...missing.map(({ address }) => ({ address, action: "create" })), ...leftOver.map(revocationOf)];
    return { changes, text: showChanges(deployment, declared, changes) };
  }

  const stack = await withCurrentState(deployment.context.projectDirectory, declared);
  const proposal = await propose(deployment, stack, {});
  return { changes: proposal.changes, text: options.json ? "" : await showProposal(deployment, stack, proposal, true) };
}
