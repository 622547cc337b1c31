import { type ArmClient, type AzureResource, unlessRefused } from "../../clients/azure/arm";
import { DrydockError } from "../../errors";
import type { Environment } from "../../model/environment";
import { IDENTITY_API, IDENTITY_TYPE, resourceId } from "../../model/ids";
import { grantMark } from "../../model/marks";
import { clusterId, groupId } from "../../model/names";
import { rightsOf } from "../../model/rights";
import { isOurs, isWithin, type LiveGrant } from "./left-over";
import { type Assignment, ASSIGNMENTS, DEFINITIONS, EXEMPTIONS, EXEMPTIONS_API, ROLES_API } from "./planned";

export interface LiveGrants {
  /** Those that this environment made, wherever they are. */
  readonly ours: readonly LiveGrant[];
  /** Those that it did not make, on its cluster. Inherited ones are not among them. */
  readonly others: readonly LiveGrant[];
  /** Where the caller could not look, and why. */
  readonly unchecked: readonly string[];
}

interface Known {
  /** The ids of grants that are of no interest, which saves asking about them. */
  readonly except?: readonly string[];
  /** The principals of identities that the environment has had, and Azure may have no longer. */
  readonly formerIdentities?: readonly string[];
  /** Throws if the search of the tenant fails, where it would otherwise say so in `unchecked`. */
  readonly mustSearch?: boolean;
}

/** Asks Azure what is granted. It needs no state, and changes nothing. */
export async function liveGrants(
  arm: ArmClient,
  environment: Environment,
  { except = [], formerIdentities = [], mustSearch }: Known = {},
): Promise<LiveGrants> {
  const [group, backups] = [groupId(environment), groupId(environment, "backupResourceGroup")];
  const cluster = clusterId(environment);
  const inFile = rightsOf(environment, "infra-access").map(({ scope }) => scope);
  const unchecked: string[] = [];

  const listIn = async (scope: string): Promise<Assignment[]> => {
    // With no filter, the list holds those above the scope and those below it.
    const all = await unlessRefused(arm.list<Assignment>(resourceId(scope, ASSIGNMENTS), ROLES_API));
    if (all) return all.filter(({ id }) => isWithin(id, scope));
    // ARM also refuses a group that does not exist to whoever may not read the subscription.
    if (scope !== backups || inFile.includes(scope)) unchecked.push(`the caller may not list those on ${scope}`);
    // A cluster's admin may read the cluster, but not its group.
    return scope === group && !inFile.includes(cluster) ? listIn(cluster) : [];
  };
  const identities = identitiesIn(arm, group).then((ids) => [...new Set([...ids, ...formerIdentities])]);
  const [principals, listed, elsewhere, exemptions] = await Promise.all([
    identities,
    Promise.all([...new Set([...inFile, backups])].map(listIn)),
    identities
      .then((ids) => searchTenant(arm, grantMark(environment), ids))
      .catch((error: unknown) => {
        if (mustSearch || !(error instanceof DrydockError)) throw error;
        unchecked.push(`scopes that have left the file were not searched (${error.summary})`);
        return [];
      }),
    exemptionsOn(arm, cluster),
  ]);

  const seen = new Set(except.map((id) => id.toLowerCase()));
  const isNew = ({ id }: { id: string }): boolean => !seen.has(id.toLowerCase()) && Boolean(seen.add(id.toLowerCase()));
  const near = listed.flat().filter(isNew);
  // The search lags behind, so it only says where to look.
  const far = await Promise.all(
    elsewhere.filter(isNew).map(({ id }) => unlessRefused(arm.get<Assignment>(id, ROLES_API))),
  );
  const grants = [
    ...(await withRoleNames(arm, [...near, ...far.filter((each) => each !== undefined)])),
    ...exemptions.filter(isNew),
  ].sort((a, b) => a.id.localeCompare(b.id));
  const ours = grants.filter((grant) => isOurs(grant, environment, principals));
  const others = grants.filter((grant) => !ours.includes(grant) && isWithin(grant.scope, cluster));
  return { ours, others, unchecked: unchecked.sort() };
}

async function identitiesIn(arm: ArmClient, group: string): Promise<string[]> {
  const path = resourceId(group, IDENTITY_TYPE);
  const identities = (await unlessRefused(arm.list(path, IDENTITY_API))) ?? [];
  return identities.map(({ properties }) => String(properties?.principalId));
}

/** Once an entry has left the file, nothing names its scope. Resource Graph covers all that the caller may read. */
async function searchTenant(arm: ArmClient, mark: string, principals: readonly string[]): Promise<{ id: string }[]> {
  const conditions = [
    `tostring(properties.description) endswith '${mark}'`,
    ...principals.map((id) => `tostring(properties.principalId) =~ '${id}'`),
  ];
  const query = [
    "authorizationresources",
    "where type =~ 'microsoft.authorization/roleassignments'",
    `where ${conditions.join(" or ")}`,
    "project id",
  ].join(" | ");
  const found: { id: string }[] = [];
  let $skipToken: string | undefined;
  do {
    const page = await arm.post<{ data?: { id: string }[]; $skipToken?: string } | undefined>(
      resourceId("", "Microsoft.ResourceGraph/resources"),
      "2024-04-01",
      { query, options: { $skipToken } },
    );
    found.push(...(page?.data ?? []));
    $skipToken = page?.$skipToken;
  } while ($skipToken);
  return found;
}

async function exemptionsOn(arm: ArmClient, scope: string): Promise<LiveGrant[]> {
  const path = resourceId(scope, EXEMPTIONS);
  const exemptions = (await unlessRefused(arm.list(`${path}?$filter=atExactScope()`, EXEMPTIONS_API))) ?? [];
  return exemptions
    .filter(({ id }) => isWithin(id, path))
    .map(({ id, name, properties }) => {
      return { kind: "exemption", id, name, scope, description: String(properties?.description ?? "") };
    });
}

function withRoleNames(arm: ArmClient, assignments: readonly Assignment[]): Promise<LiveGrant[]> {
  const definitions = new Map<string, Promise<AzureResource | undefined>>();
  const named = assignments.map(async ({ id, name, properties }): Promise<LiveGrant> => {
    const { scope, principalId: principal, principalType = "principal", roleDefinitionId, description } = properties;
    const guid = roleDefinitionId.replace(/.*\//, "");
    // At the assignment's scope, since the caller may have no rights on the subscription.
    const path = resourceId(scope, DEFINITIONS, guid);
    if (!definitions.has(guid)) definitions.set(guid, unlessRefused(arm.get(path, ROLES_API)));
    const role = String((await definitions.get(guid))?.properties?.roleName ?? guid);
    return { kind: "role", id, name, scope, description: description ?? "", role, principal, principalType };
  });
  return Promise.all(named);
}
