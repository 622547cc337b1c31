import { STORAGE_API } from "../../../clients/azure/arm";
import { ASSIGNMENTS, EXEMPTIONS, EXEMPTIONS_API, ROLES_API } from "../../../inventory/grants/planned";
import { SAFEGUARDS_API, SAFEGUARDS_TYPE } from "../../../model/cluster-needs";
import { CLUSTER_TYPE, VAULT_API, VAULT_TYPE } from "../../../model/ids";
import { typeOf } from "./resource";

/** A child or an extension of a resource. The list of a group's resources leaves out nearly all of those. */
export interface Part {
  /** From the resource's id to a collection, or to the one that is called `default`. */
  readonly path: string;
  /** @default the resource's */
  readonly apiVersion?: string;
}

interface KnownType {
  readonly apiVersion: string;
  readonly parts?: readonly Part[];
}

const CLUSTER_API = "2026-04-01";
const COLLECTION_API = "2023-03-11";

const extension = (type: string, apiVersion: string): Part => ({ path: `providers/${type}`, apiVersion });
const DIAGNOSTICS = extension("Microsoft.Insights/diagnosticSettings", "2021-05-01-preview");

/** Each of these lists holds what lies above its scope, on it and below it. */
export const GOVERNANCE: readonly Part[] = [
  extension(ASSIGNMENTS, ROLES_API),
  extension(EXEMPTIONS, EXEMPTIONS_API),
  extension("Microsoft.Authorization/policyAssignments", "2023-04-01"),
  extension("Microsoft.Authorization/locks", "2020-05-01"),
];

/** What the stacks make. The versions are fixed, since another one would rewrite users' files. */
const KNOWN: Readonly<Record<string, KnownType>> = {
  [CLUSTER_TYPE]: {
    apiVersion: CLUSTER_API,
    parts: [
      { path: "maintenanceConfigurations" },
      { path: "managedNamespaces" },
      { path: "trustedAccessRoleBindings" },
      extension(`${SAFEGUARDS_TYPE}/default`, SAFEGUARDS_API),
      extension("Microsoft.Insights/dataCollectionRuleAssociations", COLLECTION_API),
      extension("Microsoft.KubernetesConfiguration/extensions", "2023-05-01"),
      extension("Microsoft.KubernetesConfiguration/fluxConfigurations", "2023-05-01"),
      DIAGNOSTICS,
    ],
  },
  // A group's list has these too.
  [`${CLUSTER_TYPE}/managedNamespaces`]: { apiVersion: CLUSTER_API },
  "Microsoft.ManagedIdentity/userAssignedIdentities": {
    apiVersion: "2023-01-31",
    parts: [{ path: "federatedIdentityCredentials" }],
  },
  "Microsoft.Storage/storageAccounts": {
    apiVersion: STORAGE_API,
    parts: [
      { path: "blobServices/default" },
      { path: "blobServices/default/containers" },
      { path: "managementPolicies/default" },
    ],
  },
  [VAULT_TYPE]: { apiVersion: VAULT_API, parts: [DIAGNOSTICS] },
  "Microsoft.OperationalInsights/workspaces": { apiVersion: "2023-09-01", parts: [DIAGNOSTICS] },
  "Microsoft.Monitor/accounts": { apiVersion: "2023-04-03" },
  "Microsoft.Insights/dataCollectionEndpoints": { apiVersion: COLLECTION_API },
  "Microsoft.Insights/dataCollectionRules": { apiVersion: COLLECTION_API },
  "Microsoft.Insights/actionGroups": { apiVersion: "2023-01-01" },
  "Microsoft.AlertsManagement/prometheusRuleGroups": { apiVersion: "2023-03-01" },
  "Microsoft.Dashboard/grafana": { apiVersion: "2023-09-01" },
};

export function knownType(id: string): KnownType | undefined {
  return Object.entries(KNOWN).find(([type]) => type.toLowerCase() === typeOf(id))?.[1];
}
