import { UserError } from "../../errors";
import type { Environment } from "../../model/environment";

/** False only when ARM_METADATA_HOSTNAME points Terraform at this machine. */
export function targetsAzure(variables: NodeJS.ProcessEnv = process.env): boolean {
  return !/^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i.test(variables.ARM_METADATA_HOSTNAME ?? "");
}

const PLACEHOLDER = /(?<![0-9a-f])00000000-0000-0000-0000-0000000000[0-9a-f]{2}(?![0-9a-f])/i;

/** Stops the example file's made-up ids before anything is sent to Azure. */
export function refusePlaceholders(environment: Environment): void {
  if (!targetsAzure()) return;
  const { name, subscriptionId, tenantId, access, state, dns, network, cluster, databases } = environment;
  const restores = Object.entries(databases).map(([key, { restore }]) => [key, { restore }]);
  const ids = {
    subscriptionId,
    tenantId,
    access,
    state,
    dns,
    network,
    cluster,
    databases: Object.fromEntries(restores),
  };
  // A subscriptionId that merely defaults to the top one is not in the file.
  const found = placeholdersIn(ids, "").filter(
    ([field, id]) => !field.endsWith(".subscriptionId") || id !== subscriptionId,
  );
  if (found.length === 0) return;
  throw new UserError(`the environment ${name} still has placeholder ids, which Azure does not know`, [
    ...found.map(([field, id]) => `${field}: ${id}`),
    `next: put real ids in its file (see \`az account show\`), or try it locally with \`drydock rehearse ${name}\``,
  ]);
}

function placeholdersIn(value: unknown, field: string): [field: string, id: string][] {
  if (typeof value === "string") return PLACEHOLDER.test(value) ? [[field, value]] : [];
  return Object.entries(value ?? {}).flatMap(([key, inner]) =>
    placeholdersIn(inner, Array.isArray(value) ? `${field}[${key}]` : field ? `${field}.${key}` : key),
  );
}

export interface Cloud {
  readonly resourceManager: string;
  readonly login: string;
}

const PUBLIC = { resourceManager: "https://management.azure.com", login: "https://login.microsoftonline.com" };
const CLOUDS: Readonly<Record<string, Cloud>> = {
  public: PUBLIC,
  global: PUBLIC,
  usgovernment: { resourceManager: "https://management.usgovcloudapi.net", login: "https://login.microsoftonline.us" },
  china: { resourceManager: "https://management.chinacloudapi.cn", login: "https://login.chinacloudapi.cn" },
};

/** The endpoints that Terraform's provider would use. */
export async function findCloud(variables: NodeJS.ProcessEnv, get: (url: string) => Promise<unknown>): Promise<Cloud> {
  const { ARM_METADATA_HOSTNAME: host, ARM_ENVIRONMENT: name } = variables;
  if (!host) {
    const cloud = CLOUDS[name?.toLowerCase() || "public"];
    if (cloud) return cloud;
    throw new UserError(`ARM_ENVIRONMENT is "${name}"`, [`next: use one of ${Object.keys(CLOUDS).join(", ")}`]);
  }
  const url = `https://${host}/metadata/endpoints?api-version=2022-09-01`;
  type Metadata = { resourceManager?: string; authentication?: { loginEndpoint?: string } } | undefined;
  const metadata = URL.canParse(url) ? ((await get(url)) as Metadata) : undefined;
  const [resourceManager = "", login = ""] = [metadata?.resourceManager, metadata?.authentication?.loginEndpoint];
  if (URL.canParse(resourceManager) && URL.canParse(login)) {
    return { resourceManager: new URL(resourceManager).origin, login };
  }
  throw new UserError(`ARM_METADATA_HOSTNAME, ${host}, does not describe an Azure cloud`, [
    "next: unset it, or give a resource manager's host without https://",
  ]);
}
