import { readFileSync } from "node:fs";
import type { TokenCredential } from "@azure/identity";
import { DrydockError, UserError } from "../../errors";
import type { Cloud } from "./cloud";
import { pipelineOptions, sendJson } from "./http";

export interface SignIn {
  /** For people. */
  readonly method: string;
  /** What to do when it fails. */
  readonly fix: string;
  readonly credential: TokenCredential;
}

/** The first way to sign in that the ARM_* variables allow, in the order that Terraform's azurerm provider tries. */
export async function chooseSignIn(cloud: Cloud, tenantId: string): Promise<SignIn> {
  const { variables, ambientSignIn } = cloud;
  const { login } = await cloud.endpoints();
  const identity = await import("@azure/identity");
  const on = (name: string): boolean => /^(1|t|true)$/i.test(variables[name] ?? "");
  const file = (name: string): Buffer | undefined => (variables[name] ? readNamed(name, variables[name]) : undefined);
  const value = (name: string): string | undefined => variables[name] || file(`${name}_FILE_PATH`)?.toString().trim();

  const options = { ...pipelineOptions(login), authorityHost: login, disableInstanceDiscovery: true };
  const inAks = on("ARM_USE_AKS_WORKLOAD_IDENTITY");
  const clientId = value("ARM_CLIENT_ID") || (inAks ? variables.AZURE_CLIENT_ID : undefined);
  if (clientId) {
    const inline = variables.ARM_CLIENT_CERTIFICATE;
    const bundle = inline ? Buffer.from(inline, "base64") : file("ARM_CLIENT_CERTIFICATE_PATH");
    if (bundle) {
      const certificate = await pemOf(bundle, variables.ARM_CLIENT_CERTIFICATE_PASSWORD ?? "");
      const credential = new identity.ClientCertificateCredential(tenantId, clientId, { certificate }, options);
      return { method: "a client certificate", fix: "check ARM_CLIENT_ID and its certificate", credential };
    }
    const secret = value("ARM_CLIENT_SECRET");
    if (secret) {
      const credential = new identity.ClientSecretCredential(tenantId, clientId, secret, options);
      return { method: "a client secret", fix: "check ARM_CLIENT_ID and ARM_CLIENT_SECRET", credential };
    }
    const stored = (): string | undefined =>
      value("ARM_OIDC_TOKEN") || (inAks ? file("AZURE_FEDERATED_TOKEN_FILE")?.toString().trim() : undefined);
    const requestUrl = variables.ARM_OIDC_REQUEST_URL || variables.ACTIONS_ID_TOKEN_REQUEST_URL;
    const requestToken = variables.ARM_OIDC_REQUEST_TOKEN || variables.ACTIONS_ID_TOKEN_REQUEST_TOKEN;
    if ((on("ARM_USE_OIDC") || inAks) && (stored() || (requestUrl && requestToken))) {
      // Read afresh each time, since these tokens last minutes.
      const assertion = async (): Promise<string> => stored() || fromGitHub(requestUrl ?? "", requestToken ?? "");
      const credential = new identity.ClientAssertionCredential(tenantId, clientId, assertion, options);
      const fix =
        "check that ARM_CLIENT_ID has a federated credential for this workflow's exact subject, which may hold ids";
      return { method: "OIDC", fix, credential };
    }
  }

  if (on("ARM_USE_MSI") && ambientSignIn) {
    const credential = new identity.ManagedIdentityCredential({ clientId });
    return { method: "a managed identity", fix: "check that this machine has one, or unset ARM_USE_MSI", credential };
  }
  if ((!variables.ARM_USE_CLI || on("ARM_USE_CLI")) && ambientSignIn) {
    const credential = new identity.AzureCliCredential({ tenantId, processTimeoutInMs: 60_000 });
    return { method: "the Azure CLI", fix: `run \`az login --tenant ${tenantId}\``, credential };
  }
  throw new DrydockError("the ARM_* variables leave no way to sign in to Azure", {
    next: "set ARM_CLIENT_ID with a secret, a certificate or ARM_USE_OIDC; or unset ARM_USE_CLI and run `az login`",
  });
}

async function fromGitHub(address: string, bearer: string): Promise<string> {
  const url = new URL(address);
  if (!url.searchParams.has("audience")) url.searchParams.set("audience", "api://AzureADTokenExchange");
  const { value } = ((await sendJson("GET", url.href, { bearer })).body ?? {}) as { value?: string };
  if (value) return value;
  throw new Error("GitHub issued no OIDC token; the job needs the permission id-token: write");
}

function readNamed(variable: string, path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw new UserError(`cannot read the file that ${variable} names`, { details: [(error as Error).message] });
  }
}

/** azurerm takes PKCS#12, and @azure/identity only PEM. */
async function pemOf(bundle: Buffer, password: string): Promise<string> {
  const { asn1, pkcs12, pki } = (await import("node-forge")).default;
  try {
    const { safeContents } = pkcs12.pkcs12FromAsn1(asn1.fromDer(bundle.toString("binary")), password);
    const bags = safeContents.flatMap(({ safeBags }) => safeBags);
    const keys = bags.flatMap(({ key }) => (key ? pki.privateKeyToPem(key) : []));
    return [...keys, ...bags.flatMap(({ cert }) => (cert ? pki.certificateToPem(cert) : []))].join("");
  } catch {
    throw new UserError("the client certificate is not a PKCS#12 bundle that ARM_CLIENT_CERTIFICATE_PASSWORD opens");
  }
}
