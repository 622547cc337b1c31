import { CLUSTER_OUTPUT } from "../../model/marks";
import { parseJson } from "../../records";

export interface Diagnostic {
  readonly severity: string;
  readonly summary: string;
  readonly detail?: string;
  readonly address?: string;
}

interface Subject {
  readonly resource: { readonly addr: string };
  readonly action: string;
  readonly importing?: object;
}

/** The messages of Terraform's machine-readable UI that drydock reads. Others pass through with their own `type`. */
export type TerraformEvent =
  | { readonly type: "diagnostic"; readonly diagnostic: Diagnostic }
  | { readonly type: "planned_change" | "resource_drift"; readonly change: Subject }
  | { readonly type: "outputs"; readonly outputs: Readonly<Record<string, { readonly action?: string }>> }
  | { readonly type: "apply_start" | "apply_complete" | "apply_errored"; readonly hook: Subject }
  | { readonly type: "provision_progress"; readonly hook: Pick<Subject, "resource"> & { readonly output: string } };

/** Undefined for the plain text that Terraform mixes in, such as its answer to an interrupt. */
export function parseEvent(line: string): TerraformEvent | undefined {
  return line.startsWith("{") ? parseJson(line) : undefined;
}

export interface Change {
  readonly address: string;
  /** Terraform's word (`create`, `update`, `replace`, `delete`, `import`, `move`, `remove`), or drydock's `repair`. */
  readonly action: string;
  /** What was changed by hand, when that is the cause. */
  readonly drift?: string;
}

export interface PlanSummary {
  readonly changes: readonly Change[];
  /** Addresses in the state whose objects Terraform did not find. */
  readonly vanished: readonly string[];
}

/** What a plan's events say would happen, in a stable order. */
export function summarizePlan(events: readonly TerraformEvent[]): PlanSummary {
  const changes: Change[] = [];
  const vanished: string[] = [];
  for (const event of events) {
    if (event.type === "planned_change") {
      const { resource, action, importing } = event.change;
      changes.push({ address: resource.addr, action: importing ? "import" : action });
    } else if (event.type === "outputs") {
      for (const [name, { action = "noop" }] of Object.entries(event.outputs)) {
        // This one only takes over from a lookup, and is written with whatever else changes.
        if (name !== CLUSTER_OUTPUT) changes.push({ address: `output.${name}`, action });
      }
    } else if (event.type === "resource_drift" && event.change.action === "delete") {
      vanished.push(event.change.resource.addr);
    }
  }
  const real = changes.filter(({ action }) => action !== "noop" && action !== "read");
  return { changes: real.sort((a, b) => a.address.localeCompare(b.address)), vanished };
}

/** `2 to create, 1 to update`, or `no changes`. */
export function countChanges(changes: readonly Change[]): string {
  const counts = new Map<string, number>();
  for (const { action } of changes) counts.set(action, (counts.get(action) ?? 0) + 1);
  return [...counts].map(([action, count]) => `${count} to ${action}`).join(", ") || "no changes";
}
