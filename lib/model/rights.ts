import { unique } from "../records";
import { GRAFANA } from "./access";
import type { Environment } from "./environment";
import { CLUSTER_TYPE, groupOf, resourceGroupId, subscriptionScope, VAULT_TYPE } from "./ids";
import type { Layer } from "./layers";
import { modelOf } from "./model";
import { usesMetrics } from "./monitoring";
import { clusterId, containerId, groupId, stateBlob } from "./names";

/** A built-in role on a scope, and the actions of it that a layer uses. Any role with those actions will do. */
export interface Right {
  readonly role: string;
  readonly scope: string;
  readonly actions: readonly string[];
  readonly plane?: "data";
}

export type RemoteState = NonNullable<Environment["state"]>;

/** infra registers these with the subscription, for any environment. */
export const RESOURCE_PROVIDERS = [
  ...["Compute", "ContainerService", "Dashboard", "ManagedIdentity", "Monitor", "Network"],
  ...["OperationalInsights", "OperationsManagement", "PolicyInsights", "Storage"],
]
  .map((name) => `Microsoft.${name}`)
  // azurerm compares these exactly, and ARM lists this one in lower case.
  .concat("microsoft.insights");

export function providersOf({ keyVault, alerts }: Environment): string[] {
  return [
    ...RESOURCE_PROVIDERS,
    ...(keyVault === true ? ["Microsoft.KeyVault"] : []),
    ...(alerts ? ["Microsoft.AlertsManagement"] : []),
  ];
}

export const GRANT = {
  role: "Role Based Access Control Administrator",
  actions: ["Microsoft.Authorization/roleAssignments/write"],
};

/** What whoever deploys a layer must hold. */
export function rightsOf(environment: Environment, layer: Layer): Right[] {
  const { subscriptionId, safeguards, grafana, alerts, logs } = environment;
  const { backedUp, grants, ...model } = modelOf(environment);
  const [group, cluster] = [groupId(environment), clusterId(environment)];
  // An owner may allow grants on a registry or a queue, and not on all else in its group.
  const grantedIn = grants.flatMap(({ on, isNamedInFile }) =>
    on === GRAFANA ? [] : isNamedInFile && groupOf(on).toLowerCase() !== group.toLowerCase() ? on : groupOf(on),
  );
  const identities = model.identities.length > 0;
  const { existing } = environment.cluster;
  const table: Record<Layer, (Right | false | undefined)[]> = {
    infra: [
      {
        role: "Contributor",
        scope: subscriptionScope(subscriptionId),
        actions: [
          "Microsoft.Resources/subscriptions/resourceGroups/write",
          "Microsoft.Resources/deployments/write",
          ...(existing ? [] : [`${CLUSTER_TYPE}/write`]),
          "Microsoft.OperationalInsights/workspaces/write",
          "Microsoft.Monitor/accounts/write",
          "Microsoft.Insights/dataCollectionRules/write",
          ...(grafana ? ["Microsoft.Dashboard/grafana/write"] : []),
          ...(alerts
            ? ["Microsoft.Insights/actionGroups/write", "Microsoft.AlertsManagement/prometheusRuleGroups/write"]
            : []),
          ...(logs?.audit ? ["Microsoft.Insights/diagnosticSettings/write"] : []),
          ...(existing ? [`${CLUSTER_TYPE}/read`] : []),
          ...(existing && usesMetrics(environment) ? ["Microsoft.Insights/dataCollectionRuleAssociations/write"] : []),
          ...(identities ? ["Microsoft.ManagedIdentity/userAssignedIdentities/write"] : []),
          ...(model.vault?.isOurs ? [`${VAULT_TYPE}/write`] : []),
          ...(backedUp.length > 0 ? ["Microsoft.Storage/storageAccounts/write"] : []),
        ],
      },
    ],
    "infra-access": [
      ...unique([group, ...(existing ? [cluster] : []), ...grantedIn]).map((scope) => ({ ...GRANT, scope })),
      safeguards.probeExemption && {
        role: "Resource Policy Contributor",
        scope: existing ? cluster : group,
        actions: [
          "Microsoft.Authorization/policyExemptions/write",
          "Microsoft.Authorization/policyAssignments/exempt/action",
        ],
      },
      !existing && {
        role: "Azure Kubernetes Service Contributor Role",
        scope: group,
        actions: ["Microsoft.ContainerService/deploymentSafeguards/write", "Microsoft.Resources/deployments/write"],
      },
    ],
    software: [
      identities && {
        role: "Reader",
        scope: group,
        actions: ["Microsoft.ManagedIdentity/userAssignedIdentities/read"],
      },
      {
        role: "Azure Kubernetes Service Cluster User Role",
        scope: cluster,
        actions: [`${CLUSTER_TYPE}/read`, `${CLUSTER_TYPE}/listClusterUserCredential/action`],
      },
      {
        role: "Azure Kubernetes Service RBAC Cluster Admin",
        scope: cluster,
        actions: [`${CLUSTER_TYPE}/namespaces/write`],
        plane: "data",
      },
    ],
  };
  return table[layer].filter((right) => typeof right === "object");
}

/** What reading, locking and writing a layer's remote state takes. */
export function stateRightOf(environment: Environment, state: RemoteState, layer: Layer): Right {
  const group = resourceGroupId(state.subscriptionId, state.resourceGroup);
  return {
    role: "Storage Blob Data Contributor",
    scope: containerId(group, state.storageAccount, stateBlob(environment, layer).container),
    actions: ["read", "write"].map((verb) => `Microsoft.Storage/storageAccounts/blobServices/containers/blobs/${verb}`),
    plane: "data",
  };
}

/** The command by which someone who may grant roles grants one. */
export function grantCommand({ role, scope }: Right, assignee = "OBJECT_ID"): string {
  return `az role assignment create --assignee ${assignee} --role "${role}" --scope ${scope}`;
}
