import { kubelogin, fitKubelogin } from "../../lib/clients/kube/kubelogin";
import { CALLERS } from "../../sandbox/arm/rights";
import { AKS_CLIENT_ID, AKS_SERVER_ID } from "../../sandbox/kubeconfig";

export const TENANT = "77777777-7777-7777-7777-777777777777";
const ELSEWHERE = "99999999-9999-9999-9999-999999999999";
const { id } = CALLERS.owner;

/** The ways to run kubelogin that the real one and its stand-in are both put to: a name, an exec, and the variables. */
export function signIns({ secret, tokenFile }) {
  const stray = { AZURE_TENANT_ID: ELSEWHERE, ARM_TENANT_ID: ELSEWHERE };
  const arm = { ...stray, ARM_CLIENT_ID: id, ARM_CLIENT_SECRET: secret, ARM_OIDC_TOKEN_FILE_PATH: tokenFile };
  const own = { ...stray, AZURE_CLIENT_ID: id, AZURE_CLIENT_SECRET: secret, AZURE_FEDERATED_TOKEN_FILE: tokenFile };
  const ours = (name, login, variables) => [
    `ours: ${name}`,
    fitKubelogin(kubelogin(login, TENANT), variables),
    variables,
  ];
  const bare = (name, args, variables = {}) => [
    name,
    { args: ["get-token", "--server-id", AKS_SERVER_ID, "--login", ...args.split(" ")] },
    variables,
  ];
  const modes = ["azurecli", "azd", "spn", "workloadidentity", "devicecode", "interactive"];
  return [
    ...modes.flatMap((mode) => [
      ours(`${mode} with ARM_*`, mode, arm),
      ours(`${mode} with AZURE_*`, mode, own),
      ours(`${mode} in place of the file's`, mode === "spn" ? "devicecode" : "spn", { ...arm, AAD_LOGIN_METHOD: mode }),
    ]),
    ...modes.slice(2).map((mode) => bare(`${mode} given only ARM_*`, mode, arm)),
    bare("no tenant", `devicecode --client-id ${AKS_CLIENT_ID}`),
    bare("no secret", `spn --client-id ${id} --tenant-id ${TENANT}`),
    bare("a wrong secret", "spn", { ...own, AZURE_CLIENT_SECRET: "wrong" }),
    bare("no token file", `workloadidentity --client-id ${id} --tenant-id ${TENANT}`),
    bare("a variable against --tenant-id", `spn --tenant-id ${TENANT}`, own),
    bare("a variable against --client-id", `interactive --client-id ${AKS_CLIENT_ID}`, own),
    bare("AZURE_* beside --use-azurerm-env-vars", "spn --use-azurerm-env-vars", own),
    bare("an unknown mode", "cli"),
    bare("an unknown mode in the variable", "azurecli", { AAD_LOGIN_METHOD: "oidc" }),
    bare("an unknown flag", "azurecli --mode spn"),
    ["no server", { args: ["get-token", "--login", "azurecli"] }, {}],
  ];
}

/** The part of an error that names its cause. */
export function causeIn(stderr) {
  const causes =
    /AADSTS\d+|[\w ]+ cannot be empty|'\w+' is not a supported login method|unknown flag: \S+|server-id is required/;
  return causes.exec(stderr.split("Usage:")[0])?.[0].trim() ?? stderr;
}
