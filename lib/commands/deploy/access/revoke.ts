import { ArmError } from "../../../clients/azure/arm";
import type { Change } from "../../../clients/terraform/events";
import type { Stack } from "../../../clients/terraform/stack";
import type { StateResource } from "../../../clients/terraform/state";
import { DrydockError } from "../../../errors";
import { declaredInPlan, describeLiveGrant, type LiveGrant, undeclared } from "../../../inventory/grants/left-over";
import { liveGrants } from "../../../inventory/grants/live";
import { EXEMPTIONS_API, ROLES_API } from "../../../inventory/grants/planned";
import type { Deployment } from "../deployment";

const LAYER = "infra-access";

const identitiesBefore = new WeakMap<Deployment, string[]>();

/** infra deletes an identity before infra-access runs, and only its principal tells whose an unmarked grant is. */
export function rememberIdentities(deployment: Deployment, infra: readonly StateResource[]): void {
  const identities = infra.filter(({ type }) => type === "azurerm_user_assigned_identity");
  const principals = identities.map(({ attributes }) => String(attributes.principal_id));
  identitiesBefore.set(deployment, [...(identitiesBefore.get(deployment) ?? []), ...principals]);
}

/** The environment's grants that Azure has, less those that these resources record. */
export async function unrecordedGrants(
  deployment: Deployment,
  resources: readonly StateResource[] = [],
): Promise<readonly LiveGrant[]> {
  const except = resources.map(({ attributes }) => String(attributes.id));
  const formerIdentities = identitiesBefore.get(deployment);
  const { ours, unchecked } = await liveGrants(deployment.arm, deployment.environment, { except, formerIdentities });
  for (const reason of unchecked) deployment.say(LAYER, `! not checked for left-over grants: ${reason}`);
  return ours;
}

/** Those of the grants that the stack's saved plan neither keeps, makes nor deletes. */
export async function outsidePlan(stack: Stack, grants: readonly LiveGrant[]): Promise<LiveGrant[]> {
  if (grants.length === 0) return [];
  const planned = await stack.plannedResources();
  // Should a name that is not known yet turn out to be one of these, the apply fails, and the next plan adopts it.
  const declared = [...declaredInPlan(planned, "before"), ...declaredInPlan(planned, "after")];
  return undeclared(
    grants,
    declared.filter(({ name }) => name),
  );
}

export function revocationOf(grant: LiveGrant): Change {
  return { address: grant.id, action: "delete", drift: `${describeLiveGrant(grant)} is left over` };
}

/** Deletes grants in Azure. One that is refused does not keep the others. */
export async function revoke(deployment: Deployment, grants: readonly LiveGrant[]): Promise<void> {
  if (grants.length === 0) return;
  await deployment.step(LAYER, "revoke", async () => {
    const failures: string[] = [];
    for (const grant of grants) {
      try {
        await deployment.arm.delete(grant.id, grant.kind === "role" ? ROLES_API : EXEMPTIONS_API);
        deployment.say(LAYER, `✓ deleted ${describeLiveGrant(grant)}`);
      } catch (error) {
        if (!(error instanceof ArmError)) throw error;
        failures.push(`${describeLiveGrant(grant)}: ${error.status} ${error.code}`, `  id: ${grant.id}`);
      }
    }
    if (failures.length === 0) return;
    throw new DrydockError(`${deployment.label(LAYER)}: Azure did not delete some left-over grants`, {
      details: failures,
      next: "lift any lock on them, and have someone who may delete them run this same command",
    });
  });
}
