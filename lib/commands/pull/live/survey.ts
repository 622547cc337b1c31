import { type ArmClient, ArmError, RESOURCES_API, unlessRefused } from "../../../clients/azure/arm";
import { SUBSCRIPTIONS_API } from "../../../clients/azure/tenant";
import { DrydockError } from "../../../errors";
import { isWithin } from "../../../inventory/grants/left-over";
import { liveGrants } from "../../../inventory/grants/live";
import { ROLES_API } from "../../../inventory/grants/planned";
import type { Environment } from "../../../model/environment";
import { nameOf, subscriptionScope } from "../../../model/ids";
import { grantMark } from "../../../model/marks";
import { clusterId, groupId } from "../../../model/names";
import { LiveReader } from "./reader";
import type { Address, LiveResource } from "./resource";

const GROUPS = ["resourceGroup", "backupResourceGroup", "vaultResourceGroup"] as const;

export interface Survey {
  readonly resources: readonly LiveResource[];
  /** Where the caller may not look, and no earlier pull found anything. */
  readonly unread: readonly string[];
}

/** ARM answers 404 for all that is in a subscription which it does not know, and that is no sign of a deletion. */
async function requireSubscription(arm: ArmClient, { subscriptionId, tenantId }: Environment): Promise<void> {
  if (await arm.get(subscriptionScope(subscriptionId), SUBSCRIPTIONS_API)) return;
  throw new DrydockError(`Azure knows no subscription ${subscriptionId} in the tenant ${tenantId}`, {
    next: "compare the file with `az account show`",
  });
}

/** ARM's lists lag, and leave out what the caller may not read. So each that is missing is asked for by its id. */
async function askAgain(reader: LiveReader, missing: Address): Promise<LiveResource[]> {
  return reader.one(missing).catch((error: unknown) => {
    if (!(error instanceof ArmError && error.status === 403)) throw error;
    throw new DrydockError(`the caller may not read ${missing.id}, which an earlier pull found`, {
      details: ["Azure answers so for a deleted group too, unless the caller may read the subscription"],
      next: "give the caller the role Reader on the subscription; or, if it was deleted, delete its files",
    });
  });
}

/**
 * All that Azure has of an environment: its groups, its cluster, and its grants elsewhere.
 * @param earlier What the last pull wrote.
 */
export async function survey(arm: ArmClient, environment: Environment, earlier: readonly Address[]): Promise<Survey> {
  const reader = new LiveReader(arm, earlier);
  const groups = GROUPS.map((group) => groupId(environment, group));
  const cluster = clusterId(environment);
  const closed: string[] = [];
  const withGovernance = async (scope: string, found: LiveResource[]): Promise<LiveResource[]> =>
    found.length > 0 ? [...found, ...(await reader.governance(scope))] : [];
  const readGroup = async (id: string): Promise<LiveResource[]> => {
    const group = reader.one({ id, apiVersion: RESOURCES_API });
    // Without the group that holds the cluster, there is nothing to pull.
    const found = await (isWithin(cluster, id) ? group : unlessRefused(group));
    if (!found) closed.push(nameOf(id));
    return found?.length ? withGovernance(id, [...found, ...(await reader.contents(id))]) : [];
  };
  const [inGroups, onCluster, grants] = await Promise.all([
    Promise.all(groups.map(readGroup)),
    environment.cluster.existing ? reader.whole(cluster).then((found) => withGovernance(cluster, found)) : [],
    liveGrants(arm, environment, { mustSearch: true }),
  ]);

  const resources = new Map<string, LiveResource>();
  const add = (found: readonly LiveResource[]): void =>
    found.forEach((each) => resources.set(each.id.toLowerCase(), each));
  const isMissing = ({ id }: { id: string }): boolean => !resources.has(id.toLowerCase());
  add([...inGroups.flat(), ...onCluster]);
  if (resources.size === 0) await requireSubscription(arm, environment);

  const elsewhere = grants.ours.filter(({ kind }) => kind === "role").filter(isMissing);
  add((await Promise.all(elsewhere.map(({ id }) => reader.one({ id, apiVersion: ROLES_API })))).flat());

  const belongs = ({ id, properties }: LiveResource): boolean =>
    [...groups, cluster].some((scope) => isWithin(id, scope)) ||
    String(properties?.description).endsWith(grantMark(environment));
  add((await Promise.all(earlier.filter(isMissing).map((each) => askAgain(reader, each)))).flat().filter(belongs));

  const isOnOwnGroup = (why: string): boolean => groups.some((group) => why.endsWith(group));
  const unread = [
    ...(closed.length > 0 ? [`the groups ${closed.sort().join(", ")}: closed to the caller, or not made yet`] : []),
    ...grants.unchecked.filter((why) => !isOnOwnGroup(why)).map((why) => `role assignments: ${why}`),
  ];
  return { resources: [...resources.values()], unread };
}
