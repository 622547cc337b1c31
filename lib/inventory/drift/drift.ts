import { ArmClient } from "../../clients/azure/arm";
import { KubeClient } from "../../clients/kube/client";
import type { StateResource } from "../../clients/terraform/state";
import type { Environment } from "../../model/environment";
import { type Deployed, deployedBy } from "../deployed";
import { repairObjects } from "./objects";
import { survey } from "./survey";
import { judgeResource, resourcesOfTemplate } from "./templates";

interface DriftedResource {
  readonly address: string;
  readonly summary: string;
}

/** What is wrong in a layer although Terraform's plan would be empty. */
export interface Drift {
  readonly drifted: readonly DriftedResource[];
  /** Why something could not be compared. */
  readonly unchecked: readonly string[];
  /** Template deployments to send again, and waits to run again. */
  readonly replace: readonly string[];
  /**
   * Puts Kubernetes objects back as they were deployed, and returns a line for each that it could not.
   * @param upgrading Addresses of releases that Helm is about to upgrade. It makes their missing objects, in the new form.
   */
  repair(upgrading?: readonly string[]): Promise<string[]>;
}

export async function templateDrift(
  environment: Environment,
  resources: readonly StateResource[],
): Promise<Pick<Drift, "drifted" | "unchecked">> {
  const arm = new ArmClient(environment);
  const unchecked = new Set<string>();
  const comparisons = resources
    .filter(({ tainted }) => !tainted)
    .flatMap((resource) =>
      resourcesOfTemplate(resource).map(async ({ id, declared }) => {
        const summary = await arm.get(id, declared.apiVersion).then(
          (live) => judgeResource(declared, live),
          (error: Error) => void unchecked.add(error.message),
        );
        return summary ? [{ address: resource.address, summary }] : [];
      }),
    );
  return { drifted: (await Promise.all(comparisons)).flat(), unchecked: [...unchecked] };
}

async function connected<Result>({ target }: Deployed, work: (client: KubeClient) => Promise<Result>): Promise<Result> {
  const client = new KubeClient(target);
  try {
    return await work(client);
  } finally {
    client.close();
  }
}

const NONE: Drift = { drifted: [], unchecked: [], replace: [], repair: async () => [] };

async function clusterDrift(deployed: Deployed): Promise<Drift> {
  const { drifted, health, unchecked } = await connected(deployed, (client) => survey(client, deployed));
  const unhealthy = health.flatMap(({ address, verdict }) =>
    verdict instanceof Error || verdict.state === "healthy" ? [] : [{ address, summary: verdict.reason }],
  );
  const followsRepair = ({ address }: { address: string }): boolean =>
    drifted.some(({ release }) => address === `${release.address.replace("helm_release.", "terraform_data.")}_healthy`);
  return {
    drifted: [...drifted.map(({ release, summary }) => ({ address: release.address, summary })), ...unhealthy],
    unchecked,
    replace: [...unhealthy, ...deployed.waits.filter(followsRepair)].map(({ address }) => address),
    repair: (upgrading = []) => {
      const ours = drifted.filter(({ release, patch }) => patch || !upgrading.includes(release.address));
      return connected(deployed, (client) => repairObjects(client, ours));
    },
  };
}

/** Compares a layer's state with Azure and the cluster. It changes nothing, and an API that fails is no error. */
export async function findDrift(environment: Environment, resources: readonly StateResource[]): Promise<Drift> {
  const deployed = deployedBy(resources);
  const [azure, cluster] = await Promise.all([
    templateDrift(environment, resources),
    deployed ? clusterDrift(deployed).catch((error: Error): Drift => ({ ...NONE, unchecked: [error.message] })) : NONE,
  ]);
  return {
    drifted: [...azure.drifted, ...cluster.drifted],
    unchecked: [...azure.unchecked, ...cluster.unchecked],
    replace: [...new Set([...azure.drifted.map(({ address }) => address), ...cluster.replace])],
    repair: cluster.repair,
  };
}
