import { CLUSTER_TYPE } from "../../../model/ids";
import { isRecord, sortedEntries } from "../../../records";
import { hasType, type LiveResource } from "./resource";
import { withoutSecrets } from "./secrets";

/** Fields of any type that change with every write, or with none. */
const VOLATILE = /^(etag|systemData|provisioningState|updatedBy|lastModifiedBy)$/i;

/** What each service changes by itself, at any depth. */
const VOLATILE_IN: Readonly<Record<string, RegExp>> = {
  [CLUSTER_TYPE]: /^(status|current(Kubernetes|Orchestrator)Version|nodeImageVersion)$/,
  "Microsoft.KubernetesConfiguration/extensions": /^(statuses|currentVersion|packageUri|errorInfo)$/,
  "Microsoft.KubernetesConfiguration/fluxConfigurations": /^(statuses|complianceState|sourceSynced.*|errorMessage)$/,
  "Microsoft.OperationalInsights/workspaces": /^dataIngestionStatus$/,
  "Microsoft.Dashboard/grafana": /^(grafanaVersion|outboundIPs)$/,
  "Microsoft.Storage/storageAccounts": /^(keyCreationTime|statusOf(Primary|Secondary)|geoReplicationStats)$/,
  // `archives` is drydock's own record of the backups, in a container's metadata.
  "Microsoft.Storage/storageAccounts/blobServices/containers": /^(lease.*|remainingRetentionDays|archives)$/,
  "Microsoft.Authorization/policyAssignments": /^(latest|effective)DefinitionVersion$/,
  "Microsoft.Compute/disks": /^diskState$/,
};

/** ISO 8601, the form of HTTP's dates, which Log Analytics has used, and that of .NET. */
const TIME =
  /^(\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*(Z|[-+][\d:]+)?|\w{3}, +\d+ \w{3} \d{4} [\d:]+ GMT|\d+\/\d+\/\d{4} [\d:]+( [AP]M)?( [-+][\d:]+)?)$/;

/** Times that somebody chose, such as the end of an exemption. */
const CHOSEN_TIME = /^(expiresOn|until|start|end|effective(From|Until)|(start|end)(Date|Time|DateTime)|value)$/;

/** Lists that are sets, and that Azure hands back in any order. */
const SETS =
  /^((availability)?zones|authorizedIPRanges|revisions|(system)?excludedNamespaces|adminGroupObjectIDs|dnsZoneResourceIds|policyDefinitionReferenceIds|notScopes|audiences|accessPolicies|ipRules|virtualNetworkRules|logs|metrics|effectiveOutboundIPs|agentPoolProfiles|subnets|securityRules|\w+Receivers)$/i;

/** What a file starts with. */
const FIRST = ["id", "name", "type", "apiVersion", "roleName"];

function settle(value: unknown, name: string, volatile?: RegExp): unknown {
  if (Array.isArray(value)) {
    const items = value.map((item) => settle(item, "", volatile));
    const order = (item: unknown): string => JSON.stringify([isRecord(item) && item.name, item]);
    return SETS.test(name) ? items.sort((a, b) => (order(a) < order(b) ? -1 : 1)) : items;
  }
  if (!isRecord(value)) return value;
  const stays = ([key, inner]: [string, unknown]): boolean => {
    if (inner === null || inner === undefined) return false;
    if (name === "tags") return true;
    const isStamp = typeof inner === "string" && TIME.test(inner) && !CHOSEN_TIME.test(key);
    return !isStamp && !VOLATILE.test(key) && !volatile?.test(key);
  };
  const entries = sortedEntries(value).filter(stays);
  return Object.fromEntries(entries.map(([key, inner]) => [key, settle(inner, key, volatile)]));
}

/** `1.36` of `1.36.2`. */
export function minorVersion(version: unknown): string | undefined {
  return /^\d+\.\d+/.exec(String(version))?.[0];
}

/** AKS applies patches, and scales the system pool, unasked. */
function withoutUpkeep(cluster: LiveResource): LiveResource {
  const { kubernetesVersion, agentPoolProfiles } = cluster.properties ?? {};
  const pools = (agentPoolProfiles as Record<string, unknown>[] | undefined)?.map((pool) => ({
    ...pool,
    orchestratorVersion: minorVersion(pool.orchestratorVersion),
    count: pool.enableAutoScaling || pool.mode === "System" ? undefined : pool.count,
  }));
  const properties = { kubernetesVersion: minorVersion(kubernetesVersion), agentPoolProfiles: pools };
  return { ...cluster, properties: { ...cluster.properties, ...properties } };
}

/** A resource's file. It differs only when somebody has changed the resource. */
export function stableText(resource: LiveResource): string {
  const volatile = Object.entries(VOLATILE_IN).find(([type]) => hasType(resource, type))?.[1];
  const answer = hasType(resource, CLUSTER_TYPE) ? withoutUpkeep(resource) : resource;
  const settled = settle(withoutSecrets(answer), "", volatile) as Record<string, unknown>;
  const first = Object.fromEntries(FIRST.map((key) => [key, settled[key]]));
  return `${JSON.stringify({ ...first, ...settled, id: resource.id }, null, 2)}\n`;
}
