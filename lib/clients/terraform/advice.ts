import type { Explanation } from "../../errors";

export const AWAITS_INFRA = /(User Assigned Identity|Grafana) .*was not found|does not run Istio revision/s;

/** The first row that matches gives the advice, so the specific come before the general. */
const ADVICE: readonly (readonly [RegExp, cause: string, next: string])[] = [
  [
    /Overconstrained(Zonal)?AllocationRequest|ZonalAllocationFailed|SkuNotAvailable/,
    "the region has no capacity for the system pool's VM size in every one of its zones",
    "set another `cluster.systemPool.vmSize`, or `systemPool: hosted`, and run `up` again",
  ],
  [
    /AvailabilityZoneNotSupported/,
    "the region does not offer the system pool's VM size to this subscription in every one of its zones",
    "set `cluster.systemPool: hosted`, or a `vmSize` that `az vm list-skus --zone --location REGION` shows in all three",
  ],
  [
    /AksCapacityHeavyUsage/i,
    "AKS has no room for new clusters in this region for now, whatever the subscription's quota",
    "run `up` again later; or run `down`, set another `location`, and run `up`",
  ],
  [
    /QuotaExceeded|InsufficientVCPUQuota|exceeding approved .* quota/i,
    "the subscription's quota in this region is too small",
    "ask for more (`az vm list-usage --location REGION` shows it), or choose another VM size or region",
  ],
  [
    AWAITS_INFRA,
    "the file asks for something that infra has not made yet",
    "run `drydock up` without --layer or --app",
  ],

  [
    /failed calling webhook .*\.svc\b.*(EOF|connection reset by peer)/,
    "the webhook's pod hung up on the API server, as a sidecar does in a namespace that is in the mesh",
    "set `namespaces: { NAME: { mesh: false } }` for the namespace in that address, run `up`, and restart the webhook's pods",
  ],
  [
    /has no deployed releases/,
    "the release was uninstalled with --keep-history, and Helm cannot upgrade what is left",
    "run `helm uninstall` on it without that flag, and then `up`, which installs it again",
  ],
  [
    /RoleAssignmentExists/,
    "someone has given the same role to the same principal by hand, and Azure allows only one such assignment",
    "delete theirs (`az role assignment delete --ids ID`) and run `up` again, which grants it anew",
  ],
  [
    /does not have access to the resource in Azure/,
    "the caller is not one of the cluster's admins, or became one only minutes ago",
    "list the caller, or a group of theirs, under `access.clusterAdmins`, and deploy infra-access",
  ],
  [
    /AuthorizationPermissionMismatch/,
    "the caller may not use this layer's container in the state's storage account",
    "have Storage Blob Data Contributor granted on that container; `drydock doctor` shows who is signed in",
  ],
  [
    /ContainerNotFound|lookup \w+\.blob\.\S+.*no such host/,
    "the storage that `state:` names does not exist",
    "run `drydock state create ENV`",
  ],
  [
    /AuthorizationFailed/,
    "the caller lacks the action named above, or was given it only minutes ago",
    "run `drydock doctor` to see which rights each layer needs and which the caller holds",
  ],
  [
    /AADSTS700024/,
    "the CI job's sign-in expired during the run",
    "run again with `--login workloadidentity` and ARM_USE_OIDC=true, which renew it",
  ],
  [
    /AADSTS700213|AADSTS70021\b/,
    "no federated credential of the identity has the subject quoted above; GitHub now puts ids in it (OWNER@ID/REPO@ID)",
    "give the identity a federated credential with exactly that subject; see docs/automation.md",
  ],
  [
    /AADSTS\d+|az login|could not configure AzureCli Authorizer/,
    "Microsoft Entra did not accept the sign-in",
    "sign in again (`az login --tenant TENANT`) or fix the ARM_* variables; `drydock doctor` checks both",
  ],
  [
    /executable kubelogin not found|"kubelogin": executable file not found/,
    "kubelogin, which signs in to the cluster, is not on PATH",
    "install it with `az aks install-cli`",
  ],
  [
    /MissingSubscriptionRegistration/,
    "a resource provider is not registered in this subscription",
    "run `drydock doctor`, which prints the command that registers it",
  ],
  [
    /^cannot run .*: (ENOENT|EACCES)/,
    "there is no such program",
    "install Terraform, or correct TERRAFORM_BINARY_NAME",
  ],
];

/** For an error that people are known to meet. */
export function adviceFor(message: string): Explanation | undefined {
  const row = ADVICE.find(([pattern]) => pattern.test(message));
  return row && { details: [`likely cause: ${row[1]}`], next: row[2] };
}
