import { isDeepStrictEqual } from "node:util";
import type { Exec } from "./contract";

/** The Entra application that stands for every AKS API server. */
const AKS_SERVER_ID = "6dae42f8-4368-4678-94ff-3960e28e3630";
/** The application through which people sign in to AKS. */
const AKS_CLIENT_ID = "80faf920-1908-4b52-b5ef-a8e7bedfc67a";

/** With one of these set, kubelogin has been given a credential of its own. */
const OWN_CREDENTIAL = /^(AZURE_CLIENT_(SECRET|CERTIFICATE_PATH)|AAD_SERVICE_PRINCIPAL_\w+)$/;

export function promptsAPerson(mode: string): boolean {
  return mode === "devicecode" || mode === "interactive";
}

/** Whether to sign in as Terraform does. kubelogin reads either the ARM_* variables or its own, never both. */
function usesArmVariables(mode: string, variables: NodeJS.ProcessEnv): boolean {
  if (Object.keys(variables).some((name) => variables[name] && OWN_CREDENTIAL.test(name))) return false;
  if (mode === "msi") return /^(1|t|true)$/i.test(variables.ARM_USE_MSI ?? "") && !variables.AZURE_CLIENT_ID;
  return mode === "spn" || mode === "workloadidentity";
}

/** How to run Azure's kubelogin in a tenant. Each mode needs other arguments, and `AAD_LOGIN_METHOD` overrides `login`. */
export function kubelogin(login: string, tenantId: string, variables: NodeJS.ProcessEnv = {}): Exec {
  const mode = variables.AAD_LOGIN_METHOD || login;
  const tokenFile = mode === "workloadidentity" && variables.ARM_OIDC_TOKEN_FILE_PATH;
  return {
    apiVersion: "client.authentication.k8s.io/v1beta1",
    command: "kubelogin",
    args: [
      ...["get-token", "--server-id", AKS_SERVER_ID, "--login", mode, "--tenant-id", tenantId],
      ...(promptsAPerson(mode) ? ["--client-id", AKS_CLIENT_ID] : []),
      ...(usesArmVariables(mode, variables) ? ["--use-azurerm-env-vars"] : []),
      ...(tokenFile ? ["--federated-token-file", tokenFile] : []),
    ],
    // A variable beats its argument, so one left over from another tenant or application must not reach kubelogin.
    env: {
      AZURE_TENANT_ID: tenantId,
      ARM_TENANT_ID: tenantId,
      ...(promptsAPerson(mode) && { AZURE_CLIENT_ID: AKS_CLIENT_ID }),
    },
  };
}

/**
 * Fits a plain `kubelogin(...)` to whoever runs it now, and leaves any other plugin as it is. State keeps the plain one,
 * so that signing in another way plans no change.
 */
export function fitKubelogin(exec: Exec, variables: NodeJS.ProcessEnv = process.env): Exec {
  const valueOf = (flag: string): string => exec.args[exec.args.indexOf(flag) + 1] ?? "";
  const [login, tenantId] = [valueOf("--login"), valueOf("--tenant-id")];
  const { command, args } = kubelogin(login, tenantId);
  return exec.command === command && isDeepStrictEqual([...exec.args], args)
    ? kubelogin(login, tenantId, variables)
    : exec;
}
