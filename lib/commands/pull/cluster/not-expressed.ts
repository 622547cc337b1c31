import type { Environment } from "../../../model/environment";
import { nameOf } from "../../../model/ids";
import { CONVENTION_TAGS } from "../../../model/reserved";
import { isRecord, sortedEntries } from "../../../records";
import { type LiveResource, typeOf } from "../live/resource";
import { adminsOf } from "./draft";
import { type FoundCluster, propertyOf } from "./found";

/** Settings that a file gives only to a cluster of its own, and where Azure has each. */
const SETTINGS: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  network: {
    services: "networkProfile.serviceCidr",
    pods: "networkProfile.podCidr",
    outbound: "networkProfile.outboundType",
    subnet: "hostedSystemProfile.nodeSubnetID",
  },
  "API server": {
    private: "apiServerAccessProfile.enablePrivateCluster",
    "open to": "apiServerAccessProfile.authorizedIPRanges",
  },
  nodes: { group: "nodeResourceGroup", "hosted system pool": "hostedSystemProfile.enabled" },
  upgrades: { Kubernetes: "autoUpgradeProfile.upgradeChannel", nodes: "autoUpgradeProfile.nodeOSUpgradeChannel" },
  "app routing": { NGINX: "ingressProfile.webAppRouting.nginx.defaultIngressControllerType" },
  "Container Insights": { workspace: "addonProfiles.omsagent.config.logAnalyticsWorkspaceResourceID" },
};

/** By the last word of a part's type. */
const PARTS: Readonly<Record<string, string>> = {
  maintenanceconfigurations: "maintenance windows",
  managednamespaces: "managed namespaces",
  trustedaccessrolebindings: "trusted access",
  datacollectionruleassociations: "data collection",
  diagnosticsettings: "diagnostic settings",
  fluxconfigurations: "Flux configurations",
  policyassignments: "policy assignments",
  policyexemptions: "policy exemptions",
};

type Row = readonly [topic: string, items: readonly string[]];

function settingsOf(cluster: LiveResource): Row[] {
  const shown = ([label, path]: [string, string]): string[] => {
    const value = propertyOf(cluster, path);
    const text = [value || []].flat().map((each) => String(each).replace(/^\/subscriptions\/.*\//i, ""));
    return text.length === 0 ? [] : [value === true ? label : `${label} ${text.sort().join(" ")}`];
  };
  const pools = propertyOf<{ name: string; vmSize?: string }[]>(cluster, "agentPoolProfiles") ?? [];
  const addOns = sortedEntries(propertyOf<Record<string, unknown>>(cluster, "addonProfiles") ?? {});
  return [
    ...Object.entries(SETTINGS).map(([topic, fields]): Row => [topic, Object.entries(fields).flatMap(shown)]),
    ["node pools", pools.map(({ name, vmSize }) => (vmSize ? `${name} (${vmSize})` : name))],
    ["add-ons", addOns.flatMap(([name, addOn]) => (isRecord(addOn) && addOn.enabled ? name : []))],
  ];
}

function partsOf({ parts }: FoundCluster): Row[] {
  const rows = new Map<string, string[]>();
  for (const { id } of parts) {
    const kind = nameOf(typeOf(id));
    rows.set(PARTS[kind] ?? kind, [...(rows.get(PARTS[kind] ?? kind) ?? []), nameOf(id)]);
  }
  return [...rows];
}

function rolesOf(found: FoundCluster): Row[] {
  return found.assignments
    .filter((each) =>
      adminsOf({ ...found, assignments: [each] }).every(({ id }) => id !== each.properties?.principalId),
    )
    .map(({ roleName, properties: { roleDefinitionId, principalType, principalId, scope } = {} }): Row => {
      const within = String(scope).slice(found.cluster.id.length + 1);
      const role = roleName ?? nameOf(String(roleDefinitionId));
      return ["role", [`"${role}" for ${principalType ?? "principal"} ${principalId}${within && ` in ${within}`}`]];
    });
}

/** What the cluster has and the file does not say, a line for each topic. */
export function notExpressed(found: FoundCluster, { tags, safeguards, owner, project }: Environment): string[] {
  const taken: Record<string, string> = { owner, project };
  const isTaken = ([name, value]: [string, string]): boolean =>
    name in tags || (CONVENTION_TAGS.includes(name.toLowerCase()) && taken[name.toLowerCase()] === value);
  const excluded = propertyOf<string[]>(found.safeguards, "excludedNamespaces") ?? [];
  const rows: Row[] = [
    ...settingsOf(found.cluster),
    ...partsOf(found),
    ["tags", sortedEntries(found.cluster.tags ?? {}).flatMap((tag) => (isTaken(tag) ? [] : tag[0]))],
    ["Safeguards exclusions", excluded.filter((name) => !safeguards.excludedNamespaces.includes(name)).sort()],
    ...rolesOf(found),
  ];
  return rows.filter(([, items]) => items.length > 0).map(([topic, items]) => `${topic}: ${items.join(", ")}`);
}
