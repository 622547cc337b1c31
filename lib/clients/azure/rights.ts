import type { Environment } from "../../model/environment";
import type { Layer } from "../../model/layers";
import { azureNames, clusterId, resourceGroupId, stateBlob } from "../../model/names";
import type { ArmClient } from "./arm";

/** A built-in role on a scope, and the actions of it that a layer uses. Any role with those actions will do. */
export interface Right {
  readonly role: string;
  readonly scope: string;
  readonly actions: readonly string[];
  readonly plane?: "data";
}

export type RemoteState = NonNullable<Environment["state"]>;

/** infra registers these with the subscription. */
export const RESOURCE_PROVIDERS = [
  ...["Compute", "ContainerService", "Dashboard", "ManagedIdentity", "Monitor", "Network"],
  ...["OperationalInsights", "OperationsManagement", "PolicyInsights", "Storage"],
]
  .map((name) => `Microsoft.${name}`)
  // azurerm compares these exactly, and ARM lists this one in lower case.
  .concat("microsoft.insights");

const CLUSTERS = "Microsoft.ContainerService/managedClusters";
const GRANT = {
  role: "Role Based Access Control Administrator",
  actions: ["Microsoft.Authorization/roleAssignments/write"],
};

/** What whoever deploys a layer must hold. */
export function rightsOf(environment: Environment, layer: Layer): Right[] {
  const { subscriptionId, safeguards, grafana, dns } = environment;
  const names = azureNames(environment);
  const group = resourceGroupId(subscriptionId, names.resourceGroup);
  const cluster = clusterId(environment);
  const databases = Object.values(environment.databases);
  const backups = databases.some(({ backup }) => backup);
  const restored = databases.flatMap(({ restore }) =>
    restore ? { ...environment, name: restore.environment, subscriptionId: restore.subscriptionId } : [],
  );
  const backupGroups = [...(backups ? [environment] : []), ...restored].map((owner) =>
    resourceGroupId(owner.subscriptionId, azureNames(owner).backupResourceGroup),
  );
  const identities = Boolean(dns) || backupGroups.length > 0;
  const table: Record<Layer, (Right | false | undefined)[]> = {
    infra: [
      {
        role: "Contributor",
        scope: `/subscriptions/${subscriptionId}`,
        actions: [
          "Microsoft.Resources/subscriptions/resourceGroups/write",
          "Microsoft.Resources/deployments/write",
          `${CLUSTERS}/write`,
          "Microsoft.OperationalInsights/workspaces/write",
          "Microsoft.Monitor/accounts/write",
          "Microsoft.Insights/dataCollectionRules/write",
          ...(grafana ? ["Microsoft.Dashboard/grafana/write"] : []),
          ...(identities ? ["Microsoft.ManagedIdentity/userAssignedIdentities/write"] : []),
          ...(backups ? ["Microsoft.Storage/storageAccounts/write"] : []),
        ],
      },
    ],
    "infra-access": [
      { ...GRANT, scope: group },
      ...[...new Set(backupGroups)].map((scope) => ({ ...GRANT, scope })),
      dns && { ...GRANT, scope: resourceGroupId(dns.subscriptionId, dns.resourceGroup) },
      safeguards.probeExemption && {
        role: "Resource Policy Contributor",
        scope: group,
        actions: [
          "Microsoft.Authorization/policyExemptions/write",
          "Microsoft.Authorization/policyAssignments/exempt/action",
        ],
      },
      {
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
        actions: [`${CLUSTERS}/read`, `${CLUSTERS}/listClusterUserCredential/action`],
      },
      {
        role: "Azure Kubernetes Service RBAC Cluster Admin",
        scope: cluster,
        actions: [`${CLUSTERS}/namespaces/write`],
        plane: "data",
      },
    ],
  };
  return table[layer].filter((right) => typeof right === "object");
}

/** What reading, locking and writing a layer's remote state takes. */
export function stateRightOf(environment: Environment, state: RemoteState, layer: Layer): Right {
  return {
    role: "Storage Blob Data Contributor",
    scope: `${stateAccountId(state)}/blobServices/default/containers/${stateBlob(environment, layer).container}`,
    actions: ["read", "write"].map((verb) => `Microsoft.Storage/storageAccounts/blobServices/containers/blobs/${verb}`),
    plane: "data",
  };
}

/** The command by which someone who may grant roles grants one. */
export function grantCommand({ role, scope }: Right, assignee = "OBJECT_ID"): string {
  return `az role assignment create --assignee ${assignee} --role "${role}" --scope ${scope}`;
}

export function stateAccountId({ subscriptionId, resourceGroup, storageAccount }: RemoteState): string {
  return `${resourceGroupId(subscriptionId, resourceGroup)}/providers/Microsoft.Storage/storageAccounts/${storageAccount}`;
}

/** Those of the rights that the caller lacks, each with only the actions that are missing. */
export async function missingRights(arm: ArmClient, rights: readonly Right[]): Promise<Right[]> {
  const checked = rights.map(async (right) => {
    const allowed = await Promise.all(right.actions.map((action) => arm.can(right.scope, action, right.plane)));
    return { ...right, actions: right.actions.filter((_, index) => !allowed[index]) };
  });
  return (await Promise.all(checked)).filter(({ actions }) => actions.length > 0);
}
