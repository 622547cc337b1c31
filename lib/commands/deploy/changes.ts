import type { Change } from "../../clients/terraform/events";

const SIGNS: Readonly<Record<string, string>> = { create: "+", delete: "-", replace: "±", import: "←" };

/** `2 to create, 1 to update`, or `no changes`. */
export function countChanges(changes: readonly Change[]): string {
  const counts = new Map<string, number>();
  for (const { action } of changes) counts.set(action, (counts.get(action) ?? 0) + 1);
  return [...counts].map(([action, count]) => `${count} to ${action}`).join(", ") || "no changes";
}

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
