import { type ArmClient, ArmError, unlessRefused } from "../../clients/azure/arm";
import { lacksOf, needsOf, SAFEGUARDS_API, SAFEGUARDS_TYPE } from "../../model/cluster-needs";
import type { Environment } from "../../model/environment";
import { CLUSTER_API, resourceId } from "../../model/ids";
import { modelOf } from "../../model/model";
import { clusterId } from "../../model/names";
import { type Check, fail, ok, warn } from "./check";

const name = "existing cluster";

/** Whether `cluster.existing` is there, with all that the file needs of it. What the caller may not read only warns. */
export async function checkExistingCluster(environment: Environment, arm: ArmClient): Promise<Check[]> {
  if (!environment.cluster.existing) return [];
  const [model, id] = [modelOf(environment), clusterId(environment)];
  const unread = (what: string): Check => ({
    name,
    ...warn(`not checked: the caller may not read ${what}`, `ask for Reader on ${id}, to have this checked`),
  });
  let cluster: unknown;
  try {
    cluster = await arm.get(id, CLUSTER_API);
  } catch (error) {
    if (error instanceof ArmError && error.status === 403) return [unread("it")];
    throw error;
  }
  if (!cluster) {
    const fix = `correct cluster.existing from \`az aks list --subscription ${environment.subscriptionId} --output table\``;
    return [{ name, ...fail(`Azure has no cluster ${id}`, fix) }];
  }

  const asksSafeguards = needsOf(model).some(({ test }) => test.of === "safeguards");
  const read = async (): Promise<unknown> =>
    (await arm.get(resourceId(id, SAFEGUARDS_TYPE, "default"), SAFEGUARDS_API)) ?? {};
  const safeguards = asksSafeguards ? await unlessRefused(read()) : {};
  const checks = [
    ...lacksOf(model, { cluster, safeguards }).map(({ message, fix }) => ({ name, ...fail(message, fix) })),
    ...(safeguards ? [] : [unread("its Safeguards")]),
  ];
  return checks.length > 0 ? checks : [{ name, ...ok(`${model.names.cluster} has all that the file needs`) }];
}
