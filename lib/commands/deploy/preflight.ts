import { DrydockError } from "../../errors";
import type { Check } from "../doctor/check";
import { checkRegion } from "../doctor/region";
import type { Deployment } from "./deployment";

function linesOf({ name, found, fix = [] }: Check): string[] {
  return [...`${name}: ${found}`.split("\n"), ...fix.map((step) => `next: ${step}`)];
}

/** Stops before anything is made if the region cannot hold a new cluster. What cannot be asked stops nothing. */
export async function checkNewCluster(deployment: Deployment): Promise<void> {
  const { environment, layers, arm } = deployment;
  const checks = await checkRegion(environment, layers, arm, { onlyIfNew: true });
  for (const check of checks) if (check.status === "warn") deployment.say("infra", `! ${linesOf(check).join("\n  ")}`);
  const failed = checks.filter(({ status }) => status === "fail");
  if (failed.length === 0) return;
  throw new DrydockError(
    `${deployment.label()}: ${environment.location} cannot hold this environment, so nothing was changed`,
    failed.flatMap(linesOf),
  );
}
