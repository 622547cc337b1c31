import { DrydockError, type Explanation, linesOf } from "../../errors";
import { wantedIn } from "../../inventory/carried";
import type { Layer } from "../../model/layers";
import type { Check } from "../doctor/check";
import { checkExistingCluster } from "../doctor/existing-cluster";
import { checkRegion } from "../doctor/region";
import { unfetchable } from "../render/commit";
import type { Deployment } from "./deployment";

function explanationOf({ name, found, fix }: Check): Explanation {
  return { details: `${name}: ${found}`.split("\n"), next: fix };
}

function refuseFailed(deployment: Deployment, checks: readonly Check[], why: string, layer?: Layer): void {
  for (const check of checks.filter(({ status }) => status === "warn")) {
    deployment.say(layer, `! ${linesOf(explanationOf(check)).join("\n  ")}`);
  }
  const failed = checks.filter(({ status }) => status === "fail");
  if (failed.length === 0) return;
  throw new DrydockError(`${deployment.label()}: ${why}, so nothing was changed`, failed.map(explanationOf));
}

/** Stops before anything is made if the region cannot hold a new cluster. What cannot be asked stops nothing. */
export async function checkNewCluster(deployment: Deployment): Promise<void> {
  const { environment, layers, arm } = deployment;
  const checks = await checkRegion(environment, layers, arm, { onlyIfNew: true });
  refuseFailed(deployment, checks, `${environment.location} cannot hold this environment`, "infra");
}

/**
 * Stops if `cluster.existing` is missing, or lacks what the file needs. That never keeps a role from being revoked.
 * It comes after `look`, so that no owner is asked to change a cluster which the environment cannot move to.
 */
export async function checkNeeds(deployment: Deployment): Promise<void> {
  const { environment, options, arm } = deployment;
  if (!environment.cluster.existing || options.layer === "infra-access") return;
  await deployment.step(undefined, "check cluster", async () => {
    refuseFailed(
      deployment,
      await checkExistingCluster(environment, arm),
      "cluster.existing cannot hold this environment",
    );
  });
}

/** Why Argo CD could not fetch the apps as the file has them, if this run is to deploy those. */
export async function checkCommit(deployment: Deployment): Promise<DrydockError | undefined> {
  const { environment, layers, stacks, context } = deployment;
  const wanted = environment.delivery && layers.includes("software") && wantedIn(stacks.software.config);
  if (!wanted) return undefined;
  const checkout = { ...context, stackDirectory: stacks.software.directory, environment: environment.name };
  return deployment.step("software", "find commit", () => unfetchable(checkout, wanted));
}
