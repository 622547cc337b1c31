import { ArmError } from "./protocol";

interface Permission {
  readonly actions: readonly string[];
  readonly notActions: readonly string[];
}

const only = (...actions: string[]): Permission => ({ actions, notActions: [] });

const CONTRIBUTOR: Permission = {
  actions: ["*"],
  notActions: [
    "Microsoft.Authorization/*/Delete",
    "Microsoft.Authorization/*/Write",
    "Microsoft.Authorization/elevateAccess/Action",
    "Microsoft.Blueprint/blueprintAssignments/write",
    "Microsoft.Blueprint/blueprintAssignments/delete",
    "Microsoft.Compute/galleries/share/action",
    "Microsoft.Purview/consents/write",
    "Microsoft.Purview/consents/delete",
    "Microsoft.Resources/deploymentStacks/manageDenySetting/action",
    "Microsoft.Subscription/cancel/action",
    "Microsoft.Subscription/enable/action",
  ],
};
const READER = only("*/read");
const RBAC_ADMINISTRATOR = only(
  "*/read",
  "Microsoft.Authorization/roleAssignments/write",
  "Microsoft.Authorization/roleAssignments/delete",
);
const POLICY_CONTRIBUTOR = only(
  "*/read",
  "Microsoft.Authorization/policyAssignments/*",
  "Microsoft.Authorization/policyDefinitions/*",
  "Microsoft.Authorization/policyExemptions/*",
  "Microsoft.Authorization/policySetDefinitions/*",
  "Microsoft.PolicyInsights/*",
);
const SAFEGUARDS_OPERATOR = only(
  "Microsoft.ContainerService/deploymentSafeguards/write",
  "Microsoft.ContainerService/managedClusters/listClusterUserCredential/action",
  "Microsoft.Resources/deployments/*",
);

/** Who can act in the sandbox. Each holds its permissions on every subscription. */
export const CALLERS = {
  owner: { id: "5a9db0c5-0000-4000-8000-000000000001", permissions: [only("*")] },
  contributor: { id: "5a9db0c5-0000-4000-8000-000000000002", permissions: [CONTRIBUTOR] },
  security: {
    id: "5a9db0c5-0000-4000-8000-000000000003",
    permissions: [READER, RBAC_ADMINISTRATOR, POLICY_CONTRIBUTOR, SAFEGUARDS_OPERATOR],
  },
  reader: { id: "5a9db0c5-0000-4000-8000-000000000004", permissions: [READER] },
} as const;
export type Caller = keyof typeof CALLERS;
export const CALLER_NAMES = Object.keys(CALLERS) as Caller[];

/** Whether a caller is among those who deploy, and own what the customer owns. */
export function isDeployer(caller: Caller): boolean {
  return caller === "owner" || caller === "contributor";
}

function matches(pattern: string, action: string): boolean {
  return new RegExp(`^${pattern.replaceAll(".", "\\.").replaceAll("*", ".*")}$`, "i").test(action);
}

export function authorize(caller: Caller, action: string, scope: string): void {
  const { id, permissions } = CALLERS[caller];
  const listed = (patterns: readonly string[]): boolean => patterns.some((pattern) => matches(pattern, action));
  if (permissions.some(({ actions, notActions }) => listed(actions) && !listed(notActions))) return;
  const message = `The client '${id}' with object id '${id}' does not have authorization to perform action '${action}' over scope '${scope}' or the scope is invalid. If access was recently granted, please refresh your credentials.`;
  throw new ArmError(403, "AuthorizationFailed", message);
}

/** The state of infra-access is for the security team, and any other blob for the Contributor. */
export function mayUseBlobs(caller: Caller, container: string): boolean {
  return caller === "owner" || caller === (container === "tfstate-access" ? "security" : "contributor");
}
