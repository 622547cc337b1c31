import { inScratchFolder, synthesize } from "../synth";
import type { CheckRequest, CheckResult } from "./findings";

/** Runs every offline check, on the environments and on further manifests. */
export function check(request: Omit<CheckRequest, "outDirectory">): Promise<CheckResult> {
  return inScratchFolder(async (outDirectory) => {
    const whole = { ...request, outDirectory };
    // The app takes longest, so it starts before the rules are loaded. If it fails, `findAll` finds out why.
    const wanted = request.environments.length > 0 || request.manifests.length === 0;
    const stacks = wanted ? synthesize(whole).catch(() => undefined) : undefined;
    const { findAll } = await import("./findings");
    return findAll(whole, (await stacks) !== undefined);
  });
}
