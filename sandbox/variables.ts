import { delimiter, join } from "node:path";
import { HOME_TENANT } from "./arm/entra";
import { CALLERS, type Caller } from "./arm/rights";

/** How to reach a running sandbox. */
export interface Endpoints {
  readonly projectDirectory: string;
  readonly directory: string;
  /** `host:port` of Entra and Resource Manager. */
  readonly azure: string;
  /** The URL of the proxy, which also serves charts. */
  readonly gateway: string;
  readonly clientSecret: string;
  readonly clusterTokens: Readonly<Record<Caller, string>>;
  readonly remoteState: boolean;
  /** The id of the cluster that was there from the start. */
  readonly existingCluster?: string;
  /** By the address of a Git repository, that of its stand-in. */
  readonly repositories: Readonly<Record<string, string>>;
}

const HIDDEN =
  /^(ARM|AZURE|AZURESUBSCRIPTION|AAD|ACTIONS_ID_TOKEN|SYSTEM_ACCESSTOKEN|IDENTITY|MSI|TF|TOFU|HELM|KUBE[A-Z]*|NODE_EXTRA_CA_CERTS|DRYDOCK_STATE)(_|$)|_PROXY$/i;
/** azd says with these which environment it means, and the last three are no credentials either. */
const KEPT = /^(AZURE_(ENV_NAME|LOCATION|SUBSCRIPTION_ID)|TF_LOG(_[A-Z]+)?|TF_IN_AUTOMATION|TF_VAR_no_control_plane)$/;

export function wantsOpenTofu(inherited: NodeJS.ProcessEnv): boolean {
  return /tofu[^/]*$/.test(inherited.TERRAFORM_BINARY_NAME ?? "");
}

/** Git's own variables, after any that the user has set, which send it to other addresses. */
function gitVariables(addresses: Readonly<Record<string, string>>, inherited: NodeJS.ProcessEnv): object {
  const variables: Record<string, string> = {};
  let count = Number(inherited.GIT_CONFIG_COUNT) || 0;
  for (const [repository, address] of Object.entries(addresses)) {
    variables[`GIT_CONFIG_KEY_${count}`] = `url.${address}.insteadOf`;
    variables[`GIT_CONFIG_VALUE_${count}`] = repository;
    variables.GIT_CONFIG_COUNT = String(++count);
  }
  return variables;
}

/** The whole environment of a command in the sandbox: the user's own, with every credential and endpoint replaced. */
export function variablesFor(sandbox: Endpoints, caller: Caller, inherited: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const inside = (...path: string[]): string => join(sandbox.directory, ...path);
  const proxies = { HTTPS_PROXY: sandbox.gateway, HTTP_PROXY: sandbox.gateway, NO_PROXY: "127.0.0.1,localhost" };
  return {
    ...Object.fromEntries(Object.entries(inherited).filter(([name]) => !HIDDEN.test(name) || KEPT.test(name))),
    PATH: [inside("bin"), join(sandbox.projectDirectory, "node_modules", ".bin"), inherited.PATH].join(delimiter),

    ...proxies,
    ...Object.fromEntries(Object.entries(proxies).map(([name, value]) => [name.toLowerCase(), value])),
    SSL_CERT_FILE: inside("certificate.pem"),
    SSL_CERT_DIR: inside("no-certificates"),
    // Makes Node read those two. With NODE_EXTRA_CA_CERTS, each wait would first parse all the public authorities.
    NODE_OPTIONS: `${inherited.NODE_OPTIONS ?? ""} --use-openssl-ca`.trim(),

    ARM_METADATA_HOSTNAME: sandbox.azure,
    // The stacks name their own tenant and subscription, and the stand-in takes any.
    ARM_TENANT_ID: HOME_TENANT,
    ARM_CLIENT_ID: CALLERS[caller].id,
    ARM_CLIENT_SECRET: sandbox.clientSecret,
    // For `login: workloadidentity`. Terraform itself uses the secret.
    ARM_OIDC_TOKEN_FILE_PATH: inside("federated-token"),
    ARM_USE_CLI: "false",
    ARM_USE_MSI: "false",
    ARM_USE_OIDC: "false",
    ARM_PROVIDER_ENHANCED_VALIDATION: "false",
    GO_AZURE_SDK_SKIP_POLLING_DELAY: "true",
    AZURE_CONFIG_DIR: inside("azure"),
    AZD_CONFIG_DIR: inside("azd"),

    TERRAFORM_BINARY_NAME: wantsOpenTofu(inherited) ? "tofu" : "terraform",
    TF_CLI_CONFIG_FILE: inside("terraformrc"),
    CHECKPOINT_DISABLE: "1",
    DISABLE_VERSION_CHECK: "1",
    npm_config_update_notifier: "false",
    CDKTF_HOME: inside("cdktf"),
    CDKTF_OUTPUT: inside("home", "cdktf.out"),
    CDKTF_SKIP_PROVIDER_LOCK: "true",
    CDKTF_DISABLE_PLUGIN_CACHE_ENV: "true",

    KUBECONFIG: inside("kubeconfig"),
    KUBECACHEDIR: inside("kube-cache"),
    DRYDOCK_SANDBOX_TOKEN: sandbox.clusterTokens[caller],
    DRYDOCK_SANDBOX_SECRET: sandbox.clientSecret,
    HELM_CACHE_HOME: inside("helm", "cache"),
    HELM_CONFIG_HOME: inside("helm", "config"),
    HELM_DATA_HOME: inside("helm", "data"),
    DOCKER_CONFIG: inside("docker"),

    ...gitVariables(sandbox.repositories, inherited),

    DRYDOCK_HOME: inside("home"),
    DRYDOCK_CHART_MIRROR: `${sandbox.gateway}/charts/{chart}/{version}`,
    ...(!sandbox.remoteState && { DRYDOCK_STATE: "local" }),
  };
}
