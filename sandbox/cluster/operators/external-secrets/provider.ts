import { parseJson } from "../../../../lib/records";
import { field } from "../../../arm/protocol";
import type { Azure } from "../../azure";
import { isReady, type Labels } from "../../objects";
import { type ExternalSecret, notModelled, type Objects, type RemoteRef, type SecretStore, within } from "./types";

const CLIENT_ID = "azure.workload.identity/client-id";
const TENANT_ID = "azure.workload.identity/tenant-id";

/** Signs in as a store says, and returns a reader of its vault. The vault itself is not asked yet. */
export function clientOf(
  objects: Objects,
  azure: Azure,
  { kind, spec }: SecretStore,
  namespace: string | undefined,
): (reference: RemoteRef) => string | undefined {
  const { authType, serviceAccountRef: reference, tenantId: own, vaultUrl = "" } = spec.provider?.azurekv ?? {};
  if (authType !== "WorkloadIdentity" || !reference) {
    throw notModelled("any store but azurekv with WorkloadIdentity and a serviceAccountRef");
  }
  const home = (kind === "ClusterSecretStore" && reference.namespace) || namespace;
  const account = objects.find("ServiceAccount", reference.name, home);
  if (!account) throw new Error(`ServiceAccount "${reference.name}" not found`);
  const { [CLIENT_ID]: clientId, [TENANT_ID]: annotated } = account.metadata.annotations ?? {};
  if (!clientId) {
    throw new Error(
      `missing clientID: either serviceAccountRef or service account annotation '${CLIENT_ID}' is missing`,
    );
  }
  if (own && annotated !== undefined) {
    throw new Error(
      "multiple tenantID found. Check secretRef, 'spec.provider.azurekv.tenantId', and serviceAccountRef",
    );
  }
  const tenantId = own || annotated;
  if (!tenantId) throw new Error("missing tenantID in store config");
  const principal = azure.signIn({ tenantId, clientId, subject: `system:serviceaccount:${home}:${reference.name}` });

  return ({ key, property }) => {
    const name = key.replace(/^secret\//, "");
    if (name.includes("/")) throw notModelled("a vault's keys and certificates");
    const value = within("keyvault.BaseClient#GetSecret: ", () => azure.readSecret(principal, vaultUrl, name));
    if (!property || value === undefined) return value;
    const found = field(parseJson(value), property);
    if (found === undefined) throw new Error(`property ${property} does not exist in key ${key}`);
    return typeof found === "string" ? found : JSON.stringify(found);
  };
}

/** What an ExternalSecret reads from its store, by key. Throws what the operator would put in an event. */
export function fetchData(objects: Objects, azure: Azure, { metadata: { namespace }, spec }: ExternalSecret): Labels {
  if (spec.dataFrom?.length) throw notModelled("dataFrom");
  const { name, kind = "SecretStore" } = spec.secretStoreRef ?? {};
  const store = objects.find<SecretStore>(kind, name, kind === "SecretStore" ? namespace : undefined);
  const read = (reference: RemoteRef): string | undefined => {
    if (!store) throw new Error(`could not get ${kind} "${name}", ${kind}.external-secrets.io "${name}" not found`);
    if (!isReady(store)) throw new Error(`${kind} "${name}" is not ready`);
    const value = clientOf(objects, azure, store, namespace)(reference);
    const retains = (spec.target?.deletionPolicy ?? "Retain") === "Retain";
    if (value === undefined && retains) throw new Error("Secret does not exist");
    return value;
  };
  const entries = (spec.data ?? []).flatMap(({ secretKey, remoteRef }, index) => {
    const value = within(`error processing spec.data[${index}] (key: ${remoteRef.key}), err: `, () => read(remoteRef));
    return value === undefined ? [] : [[secretKey, value]];
  });
  return Object.fromEntries(entries);
}
