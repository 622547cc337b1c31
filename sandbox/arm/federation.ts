import { same } from "./ids";
import { listField, textField } from "./protocol";
import type { ArmResource, Store } from "./store";

const IDENTITY = "Microsoft.ManagedIdentity/userAssignedIdentities";
const AUDIENCE = "api://AzureADTokenExchange";

/** What a workload shows to Entra, beside the issuer of its cluster. */
export interface Assertion {
  readonly tenantId: string;
  readonly clientId: string;
  readonly subject: string;
}

/** Exchanges a service account's token for the principal of a managed identity, or throws Entra's refusal. */
export function signIn(store: Store, cluster: string, { tenantId, clientId, subject }: Assertion): string {
  const issuer = textField(store.get(cluster), "properties.oidcIssuerProfile.issuerURL");
  const has = (resource: ArmResource, key: string, value: string): boolean =>
    same(textField(resource.properties, key), value);
  const identity = store.list(IDENTITY).find((it) => has(it, "clientId", clientId) && has(it, "tenantId", tenantId));
  if (!identity) {
    throw new Error(
      `AADSTS700016: Application with identifier '${clientId}' was not found in the directory '${tenantId}'.`,
    );
  }
  const checks: [code: number, claim: string, value: string, matches: (credential: ArmResource) => boolean][] = [
    [700211, "issuer", issuer, ({ properties }) => properties.issuer === issuer],
    [700213, "subject", subject, ({ properties }) => properties.subject === subject],
    [700212, "audience", AUDIENCE, ({ properties }) => listField(properties, "audiences").includes(AUDIENCE)],
  ];
  let credentials = store.list(`${IDENTITY}/federatedIdentityCredentials`, identity.id);
  for (const [code, claim, value, matches] of checks) {
    credentials = credentials.filter(matches);
    if (credentials.length > 0) continue;
    throw new Error(
      `AADSTS${code}: No matching federated identity record found for presented assertion ${claim} '${value}'.`,
    );
  }
  return textField(identity.properties, "principalId");
}
