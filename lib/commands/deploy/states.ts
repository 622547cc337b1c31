import { TerraformError } from "../../clients/terraform/failure";
import type { Stack } from "../../clients/terraform/stack";
import type { State } from "../../clients/terraform/state";
import { type Existing, recordedIn } from "../../inventory/existing/existing";
import { type Layer, LAYERS } from "../../model/layers";
import { lackingRights } from "./access/hand-over";
import type { Deployment } from "./deployment";
import { currentState } from "./migrate";

async function readRemote(deployment: Deployment, stack: Stack): Promise<State | undefined> {
  const { layer } = stack;
  const { layer: only } = deployment.options;
  if (layer === "infra-access" && (!only || (await lackingRights(deployment)).length > 0)) return undefined;
  try {
    return await currentState(deployment, stack);
  } catch (error) {
    // Those who deploy infra-access need not be able to read the software layer's state.
    const refused = error instanceof TerraformError && error.problems.some(({ stateClosed }) => stateClosed);
    if (!refused || only !== "infra-access" || layer === only) throw error;
    deployment.say(layer, "! cannot tell whether it remains, as the caller may not read its state");
    return undefined;
  }
}

/** Every local state, and of the remote ones, which take time and rights, only those that are needed. */
export async function readStates(deployment: Deployment, needed: readonly Layer[]): Promise<Existing["states"]> {
  const states = LAYERS.map(async (layer) => {
    const stack = deployment.stacks[layer];
    const state = stack.stateFile
      ? await stack.state()
      : needed.includes(layer) && (await readRemote(deployment, stack));
    return state ? [[layer, recordedIn(state)] as const] : [];
  });
  return Object.fromEntries((await Promise.all(states)).flat());
}
