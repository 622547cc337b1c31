import { createHmac, randomBytes } from "node:crypto";
import type { Webhook } from "./egress";

// Entra's tokens name a user and no cluster, so every cluster of one process accepts the same ones.
const SIGNING_KEY = randomBytes(32);
const REFUSAL = "User does not have access to the resource in Azure. Update role assignment to allow access.";

export function tokenFor(user: string): string {
  const signature = createHmac("sha256", SIGNING_KEY).update(user).digest("base64url");
  return `${Buffer.from(user).toString("base64url")}.${signature}`;
}

/** What Entra and Azure RBAC tell the API server about a caller. */
export class AzureRbac {
  admins: ReadonlySet<string> = new Set();

  constructor(private readonly tenantId?: string) {}

  readonly authenticate: Webhook<{ spec: { token: string } }> = ({ spec }) => {
    // kubelogin's stand-in adds the tenant that it was told to sign in to.
    const [token = "", tenant = this.tenantId] = spec.token.split("@");
    const username = Buffer.from(token.split(".")[0] ?? "", "base64url").toString();
    const status =
      token === tokenFor(username) && tenant === this.tenantId ? { authenticated: true, user: { username } } : {};
    return { apiVersion: "authentication.k8s.io/v1", kind: "TokenReview", status };
  };

  readonly authorize: Webhook<{ spec: { user: string } }> = ({ spec: { user } }) => {
    const status = this.admins.has(user) ? { allowed: true } : { allowed: false, denied: true, reason: REFUSAL };
    return { apiVersion: "authorization.k8s.io/v1", kind: "SubjectAccessReview", status };
  };
}
