import { type Change, countChanges } from "../../clients/terraform/events";
import type { Stack } from "../../clients/terraform/stack";
import type { Entry } from "../../inventory/entry";
import { Inventory } from "../../inventory/inventory";

const SIGNS: Readonly<Record<string, string>> = { create: "+", delete: "-", replace: "±", import: "←" };

export function listChanges(stack: string, changes: readonly Change[]): string {
  const lines = changes.map(
    ({ address, action, drift }) => `  ${SIGNS[action] ?? "~"} ${address}${drift ? `  (drift: ${drift})` : ""}`,
  );
  return [`${stack}: ${countChanges(changes)}`, ...lines].join("\n");
}

/** What a half-finished action leaves to do: a failed create is tainted or unrecorded, a replacement half made. */
const REMAINDERS: Readonly<Record<string, readonly string[]>> = {
  create: ["replace", "import"],
  replace: ["create", "import"],
};

/** Whether a new plan only finishes what was agreed to. */
export function isCovered(changes: readonly Change[], approved: readonly Change[]): boolean {
  return changes.every(({ address, action }) =>
    approved.some(
      (given) => given.address === address && (given.action === action || REMAINDERS[given.action]?.includes(action)),
    ),
  );
}

/** Their differences repeat those of the resource beside them. The list of changes still names them. */
const HIDDEN: readonly Entry["role"][] = ["health", "preflight", "revision", "access", "teardown", "gate"];

/** The saved plan in Terraform's own words, less what would bury the changes that a person has to judge. */
export function showPlan(stack: Stack): Promise<string> {
  const inventory = Inventory.of(stack);
  return stack.show((address) => HIDDEN.includes(inventory.entry(address).role));
}
