import type { ArmClient } from "../../clients/azure/arm";
import { withKube } from "../../clients/kube/client";
import type { KubeTarget } from "../../clients/kube/contract";
import type { StateResource } from "../../clients/terraform/state";
import { carriedBy } from "../carried";
import { type Deployed, deployedBy, type DeployedWait } from "../deployed";
import type { Inventory } from "../inventory";
import type { ObjectDrift } from "./objects";
import { survey } from "./survey";
import { judgeResource, resourcesOfTemplate } from "./templates";

interface DriftedResource {
  readonly address: string;
  readonly summary: string;
}

/** What is wrong in a layer although Terraform's plan would be empty. */
export interface Drift {
  readonly drifted: readonly DriftedResource[];
  /** Those of them that are waits, and would no longer pass. */
  readonly unhealthy: readonly DriftedResource[];
  /** Why something could not be compared. */
  readonly unchecked: readonly Error[];
  /** Template deployments to send again, and waits to run again. */
  readonly replace: readonly string[];
  /** Kubernetes objects that were changed by hand, and the cluster that they are in. */
  readonly objects: readonly ObjectDrift[];
  readonly target?: KubeTarget;
}

export async function templateDrift(
  arm: ArmClient,
  resources: readonly StateResource[],
): Promise<Pick<Drift, "drifted" | "unchecked">> {
  const unchecked = new Map<string, Error>();
  const comparisons = resources
    .filter(({ tainted }) => !tainted)
    .flatMap((resource) =>
      resourcesOfTemplate(resource).map(async ({ id, declared }) => {
        const summary = await arm.get(id, declared.apiVersion).then(
          (live) => judgeResource(declared, live),
          (error: Error) => void unchecked.set(error.message, error),
        );
        return summary ? [{ address: resource.address, summary }] : [];
      }),
    );
  return { drifted: (await Promise.all(comparisons)).flat(), unchecked: [...unchecked.values()] };
}

const NONE: Drift = { drifted: [], unhealthy: [], unchecked: [], replace: [], objects: [] };

async function clusterDrift(deployed: Deployed): Promise<Drift> {
  const { drifted, health, unchecked } = await withKube(deployed.target, (client) => survey(client, deployed));
  const unhealthy = health.flatMap(({ address, verdict }) =>
    verdict instanceof Error || verdict.state === "healthy" ? [] : [{ address, summary: verdict.reason }],
  );
  const followsRepair = ({ entry }: DeployedWait): boolean =>
    entry.role === "health" && drifted.some(({ release }) => entry.release === release.address);
  return {
    drifted: [...drifted.map(({ release, summary }) => ({ address: release.address, summary })), ...unhealthy],
    unhealthy,
    unchecked: [...unchecked, ...health.flatMap(({ verdict }) => (verdict instanceof Error ? verdict : []))],
    replace: [...unhealthy, ...deployed.waits.filter(followsRepair)].map(({ address }) => address),
    objects: drifted,
    target: deployed.target,
  };
}

/**
 * An app that changes engines may be handed over already. To put its Application's finalizer back would make the
 * upgrade that follows delete the app.
 */
function changesEngine({ address, attributes }: StateResource, inventory: Inventory): boolean {
  return !carriedBy(attributes) !== !carriedBy(inventory.settings(address));
}

/**
 * Compares a layer's state with Azure and the cluster. It changes nothing, and an API that fails is no error.
 * @param target The cluster, if the layer reaches into one.
 */
export async function findDrift(
  arm: ArmClient,
  resources: readonly StateResource[],
  inventory: Inventory,
  target?: KubeTarget,
): Promise<Drift> {
  const staying = resources.filter((resource) => !changesEngine(resource, inventory));
  const deployed = deployedBy(staying, inventory, target);
  const [azure, cluster] = await Promise.all([
    templateDrift(arm, resources),
    deployed ? clusterDrift(deployed).catch((error: Error): Drift => ({ ...NONE, unchecked: [error] })) : NONE,
  ]);
  return {
    ...cluster,
    drifted: [...azure.drifted, ...cluster.drifted],
    unchecked: [...azure.unchecked, ...cluster.unchecked],
    replace: [...new Set([...azure.drifted.map(({ address }) => address), ...cluster.replace])],
  };
}
