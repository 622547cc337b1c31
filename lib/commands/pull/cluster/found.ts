import { ArmClient, ArmError, type Caller } from "../../../clients/azure/arm";
import type { Cloud } from "../../../clients/azure/cloud";
import { tenantIdOf } from "../../../clients/azure/tenant";
import { DrydockError, UserError } from "../../../errors";
import { ASSIGNMENTS } from "../../../inventory/grants/planned";
import { SAFEGUARDS_TYPE } from "../../../model/cluster-needs";
import { CLUSTER_TYPE } from "../../../model/ids";
import { valueAt } from "../../../records";
import { LiveReader } from "../live/reader";
import { hasType, type LiveResource } from "../live/resource";

/** A cluster that somebody else made, as Azure has it. */
export interface FoundCluster {
  readonly subscriptionId: string;
  readonly tenantId: string;
  readonly resourceGroup: string;
  readonly caller: Caller;
  readonly cluster: LiveResource;
  readonly safeguards?: LiveResource;
  readonly assignments: readonly LiveResource[];
  /** All else that is on it or in it. */
  readonly parts: readonly LiveResource[];
}

const CLUSTER_ID = new RegExp(
  `^/subscriptions/([-\\da-f]{36})/resourceGroups/([^/?#\\s]+)/providers/${CLUSTER_TYPE}/[-\\w]+$`,
  "i",
);

/** What a resource has at a dotted path below `properties`. */
export function propertyOf<Value = unknown>(resource: LiveResource | undefined, path: string): Value | undefined {
  return (valueAt(resource?.properties, path) ?? undefined) as Value | undefined;
}

export async function findCluster(typed: string, cloud: Cloud): Promise<{ arm: ArmClient; found: FoundCluster }> {
  // `az ... --query id` prints quotes unless it is told `-o tsv`, and Git Bash puts its own folder before a slash.
  const id = typed
    .trim()
    .replace(/^"|\/?"?$/g, "")
    .replace(/^[a-z]:\/.*?(?=\/subscriptions\/)/i, "");
  const [, subscriptionId, typedGroup] = CLUSTER_ID.exec(id) ?? [];
  if (!subscriptionId || !typedGroup) {
    throw new UserError(`--cluster is "${typed}", which is not a cluster's id`, {
      next: "give what `az aks show --resource-group GROUP --name NAME --query id --output tsv` prints",
    });
  }
  const signedInTo = await tenantIdOf(subscriptionId, cloud);
  const arm = new ArmClient({ tenantId: signedInTo }, cloud);
  const reader = new LiveReader(arm, []);
  const [cluster, ...children] = await reader.whole(id).catch((error: unknown) => {
    if (!(error instanceof ArmError && error.status === 403)) throw error;
    throw new DrydockError(`the caller may not read ${id}, or it does not exist`, {
      details: error.details,
      next: "ask for the role Reader on the cluster, or on its group",
    });
  });
  if (!cluster) {
    const next = `\`az aks list --subscription ${subscriptionId} --query "[].id" --output tsv\` lists those that it has`;
    throw new UserError(`Azure has no cluster ${id}`, { next });
  }
  const [governance, caller] = await Promise.all([reader.governance(id), arm.caller()]);
  const all = [...children, ...governance].sort((a, b) => (a.id.toLowerCase() < b.id.toLowerCase() ? -1 : 1));
  const safeguards = all.find((each) => hasType(each, SAFEGUARDS_TYPE));
  const assignments = all.filter((each) => hasType(each, ASSIGNMENTS));
  const found = {
    subscriptionId: subscriptionId.toLowerCase(),
    tenantId: propertyOf<string>(cluster, "aadProfile.tenantID") ?? caller.tenantId ?? signedInTo,
    resourceGroup: CLUSTER_ID.exec(cluster.id)?.[2] ?? typedGroup,
    caller,
    cluster,
    safeguards,
    assignments,
    parts: all.filter((each) => each !== safeguards && !assignments.includes(each)),
  };
  return { arm, found };
}
