import { createHmac, randomBytes } from "node:crypto";
import { AKS_CLIENT_ID } from "../kubeconfig";
import { ok, type Actor, type ArmResponse, type Json } from "./protocol";
import { type Caller, CALLER_NAMES, CALLERS } from "./rights";
import { STORAGE_SUFFIX } from "./types/services";
import { VAULT_SUFFIX } from "./types/stored";

/** The tenant of whoever names none. */
export const HOME_TENANT = "00000000-0000-0000-0000-000000000002";
const TOKEN_SECONDS = 3600;
const UNKNOWN_APPLICATION = refusal(400, "unauthorized_client", "AADSTS700016: The application was not found.");

/** The stand-in for Entra ID, for any tenant. Each caller is an application, and the owner is a person too. */
export class Entra {
  /** Every caller's client secret and federated token, and the owner's password. */
  readonly secret = randomBytes(16).toString("hex");
  /** The codes of the sign-ins that a person has finished. */
  private readonly approved = new Set<string>();

  /** Answers what needs no token; undefined for any other path. */
  answer(origin: string, path: string, form: URLSearchParams): ArmResponse | undefined {
    if (path === "/metadata/endpoints") return ok(cloud(origin));
    const [, tenantId = "", endpoint] = /^\/+([^/]+)\/(.*)$/.exec(path) ?? [];
    if (endpoint === "oauth2/v2.0/token") return this.grant(tenantId, form);
    if (endpoint === "oauth2/v2.0/devicecode") return deviceCode(`${origin}/${tenantId}`);
    if (endpoint === "oauth2/v2.0/authorize") return this.approve(form);
    if (endpoint !== "v2.0/.well-known/openid-configuration") return undefined;
    const base = `${origin}/${tenantId}`;
    return ok({
      issuer: `${base}/v2.0`,
      token_endpoint: `${base}/oauth2/v2.0/token`,
      authorization_endpoint: `${base}/oauth2/v2.0/authorize`,
      jwks_uri: `${base}/discovery/v2.0/keys`,
    });
  }

  /** Who holds a bearer token, if we issued it. */
  identify(authorization = ""): Actor | undefined {
    const [header, claims = "", signature] = authorization.replace(/^Bearer /i, "").split(".");
    if (signature !== this.sign(`${header}.${claims}`)) return undefined;
    const { name, tid } = JSON.parse(Buffer.from(claims, "base64url").toString()) as { name: Caller; tid: string };
    return { caller: name, tenantId: tid };
  }

  issue(name: Caller, tid: string, aud?: string): string {
    const { id } = CALLERS[name];
    const now = Math.floor(Date.now() / 1000);
    const times = { iat: now, nbf: now, exp: now + TOKEN_SECONDS };
    const claims = { name, oid: id, appid: id, tid, aud, iss: `https://sts.windows.net/${tid}/`, ...times };
    const unsigned = `${encode({ alg: "HS256", typ: "JWT" })}.${encode(claims)}`;
    return `${unsigned}.${this.sign(unsigned)}`;
  }

  /** The sign-in page, for a device's code or for a browser, which goes on with the code that it is given. */
  private approve(form: URLSearchParams): ArmResponse {
    if (form.get("password") !== this.secret) return refusal(400, "invalid_grant", "AADSTS50126: Invalid password.");
    const code = form.get("user_code") ?? newCode();
    this.approved.add(code);
    return ok({ code });
  }

  private grant(tenantId: string, form: URLSearchParams): ArmResponse {
    const code = form.get("device_code") ?? form.get("code");
    const name = code === null ? this.application(form) : this.person(form, code);
    if (typeof name !== "string") return name;
    const token = this.issue(name, tenantId, form.get("scope")?.replace(/\/+\.default.*/, ""));
    const account = code !== null && {
      id_token: token,
      client_info: encode({ uid: CALLERS[name].id, utid: tenantId }),
    };
    return ok({ access_token: token, token_type: "Bearer", expires_in: TOKEN_SECONDS, ...account });
  }

  private application(form: URLSearchParams): Caller | ArmResponse {
    const name = CALLER_NAMES.find((caller) => CALLERS[caller].id === form.get("client_id"));
    if (!name) return UNKNOWN_APPLICATION;
    if ((form.get("client_assertion") ?? form.get("client_secret")) === this.secret) return name;
    return form.has("client_assertion")
      ? refusal(401, "invalid_client", "AADSTS700213: No matching federated identity record found.")
      : refusal(401, "invalid_client", "AADSTS7000215: Invalid client secret provided.");
  }

  private person(form: URLSearchParams, code: string): Caller | ArmResponse {
    if (form.get("client_id") !== AKS_CLIENT_ID) return UNKNOWN_APPLICATION;
    if (this.approved.delete(code)) return "owner";
    return refusal(400, "authorization_pending", "AADSTS70016: The person has not signed in yet.");
  }

  private sign(text: string): string {
    return createHmac("sha256", this.secret).update(text).digest("base64url");
  }
}

function encode(part: Json): string {
  return Buffer.from(JSON.stringify(part)).toString("base64url");
}

function newCode(): string {
  return randomBytes(8).toString("hex");
}

function deviceCode(base: string): ArmResponse {
  const [code, page] = [newCode(), `${base}/oauth2/v2.0/authorize`];
  const message = `To sign in, open the page ${page} and enter the code ${code}`;
  return ok({ device_code: code, user_code: code, verification_uri: page, expires_in: 900, interval: 1, message });
}

function refusal(status: number, error: string, description: string): ArmResponse {
  return { status, body: { error, error_description: description } };
}

/** azurerm takes any tenant but `common`, or any provider but `AAD`, for Azure Stack, and refuses it. */
function cloud(origin: string): Json {
  return {
    name: "DrydockSandbox",
    resourceManager: origin,
    microsoftGraphResourceId: origin,
    authentication: { loginEndpoint: origin, audiences: [origin], tenant: "common", identityProvider: "AAD" },
    suffixes: { storage: STORAGE_SUFFIX, keyVaultDns: VAULT_SUFFIX },
  };
}
