import type { TerraformEvent } from "../../clients/terraform/events";
import { TerraformError } from "../../clients/terraform/failure";
import type { Stack } from "../../clients/terraform/stack";
import { formatDuration } from "../../duration";
import { Inventory } from "../../inventory/inventory";
import { isTemplateDeployment } from "../../inventory/stack-json";
import type { Activity } from "../../reporter";
import { withAdvice } from "./advice";
import type { Deployment } from "./deployment";
import type { StepDetails } from "./report";

const DONE: Readonly<Record<string, string>> = { create: "created", update: "updated", delete: "deleted" };

interface Running {
  readonly activity: Activity;
  readonly startedAt: string;
  /** Once a wait has printed its verdict, the lines after it are left for the final error. */
  failing?: boolean;
  /** Its wait could check nothing, and so earns no tick. */
  unchecked?: boolean;
}

/** Applies the stack's saved plan, showing each resource and each line of a wait as it comes. */
export function applyPlan(deployment: Deployment, stack: Stack): Promise<void> {
  const running = new Map<string, Running>();
  const inventory = Inventory.of(stack);

  function follow(event: TerraformEvent, resources: NonNullable<StepDetails["resources"]>): void {
    if (!("hook" in event)) return;
    const address = event.hook.resource.addr;
    const current = running.get(address);
    if (event.type === "apply_start" && event.hook.action !== "read") {
      const activity = deployment.progress.begin(`${stack.name}  ${address}`);
      running.set(address, { activity, startedAt: new Date().toISOString() });
      if (!deployment.progress.redraws) deployment.say(stack.layer, `… ${event.hook.action} ${address}`);
    } else if (event.type === "provision_progress" && current && !current.failing) {
      const { output } = event.hook;
      if (output.startsWith("Executing: ") || output.trim() === "") return;
      current.failing = output.startsWith("✗");
      current.unchecked = output.startsWith("· ");
      current.activity.note = output.trim();
      deployment.say(stack.layer, output);
    } else if ((event.type === "apply_complete" || event.type === "apply_errored") && current) {
      const { action } = event.hook;
      const seconds = current.activity.end();
      const done = event.type === "apply_complete";
      running.delete(address);
      resources.push({ address, action, startedAt: current.startedAt, seconds, outcome: done ? "done" : "failed" });
      const verdict = done ? `${current.unchecked ? "·" : "✓"} ${DONE[action] ?? action}` : `✗ could not ${action}`;
      const record =
        action === "delete" && isTemplateDeployment(inventory.entry(address).type) ? ": its record only" : "";
      if (!current.failing) deployment.say(stack.layer, `${verdict} ${address}${record} (${formatDuration(seconds)})`);
    }
  }

  return deployment.step(stack.layer, "apply", async (details) => {
    const resources = (details.resources = []);
    try {
      await stack.apply((event) => follow(event, resources));
    } catch (error) {
      if (!(error instanceof TerraformError)) throw error;
      const problems = error.problems.map((problem) => withAdvice(inventory, problem));
      throw new TerraformError(error.operation, problems);
    } finally {
      running.forEach(({ activity }) => activity.end());
    }
  });
}
