import type { KubeObject } from "../../clients/kube/contract";
import { VAULT_ACCOUNT } from "../../model/secrets";
import { unique } from "../../records";

/** A piece of a value: text, a key of a Secret in the cluster, or a value in the vault. */
export type Part = string | { readonly namespace: string; readonly secret: string; readonly key: string } | VaultPart;

interface VaultPart {
  readonly vault: string;
}

/** A Secret as it is to be. It says where each value is to be found, and holds none but literals. */
export interface SecretPlan {
  readonly name: string;
  readonly namespaces: readonly string[];
  readonly type: string;
  readonly labels?: Readonly<Record<string, string>>;
  /** The length of each value that its original is to hold. */
  readonly generate: Readonly<Record<string, number>>;
  readonly keys: Readonly<Record<string, readonly Part[]>>;
}

export interface SecretTask {
  /** For messages. */
  readonly name: string;
  readonly secrets: readonly SecretPlan[];
}

export interface VaultSecretTask extends SecretPlan {
  /** The vault's name. */
  readonly vault: string;
}

/** What drydock has written in a copy. It is kept in an annotation, as JSON. */
export interface Mark {
  readonly namespace: string;
  readonly keys: readonly string[];
  readonly generated: readonly string[];
}

export const MARK_ANNOTATION = "drydock/written";
/** On a Secret's original, copies and templates: its name. */
export const SECRET_LABEL = "drydock/secret";

export function labelOf(name: string): Record<string, string> {
  return { [SECRET_LABEL]: name.slice(0, 63).replace(/[-.]+$/, "") };
}

export function marksOf(plan: SecretPlan, namespace: string): Record<"labels" | "annotations", Record<string, string>> {
  const mark: Mark = { namespace, keys: Object.keys(plan.keys).sort(), generated: Object.keys(plan.generate).sort() };
  return {
    labels: { ...plan.labels, ...labelOf(plan.name) },
    annotations: { [MARK_ANNOTATION]: JSON.stringify(mark) },
  };
}

export function isFromVault(part: Part): part is VaultPart {
  return typeof part !== "string" && "vault" in part;
}

export function vaultNamesOf({ keys }: SecretPlan): string[] {
  const parts = Object.values(keys).flat();
  return unique(parts.filter(isFromVault).map(({ vault }) => vault)).sort();
}

/** Tells External Secrets how to put each key together. It is a Secret, since generated values are among the parts. */
export function templateSecretOf(name: string): string {
  return `${name}-drydock-template`;
}

/** What a Go template calls a value from the vault. */
export function vaultVariable(name: string): string {
  return `kv_${name.replaceAll("-", "_")}`;
}

/** The SecretStore in each namespace that reads the vault, and its service account. */
export const VAULT_STORE = VAULT_ACCOUNT;

export function externalSecret(metadata: KubeObject["metadata"], names: readonly string[], target: object): KubeObject {
  return {
    apiVersion: "external-secrets.io/v1",
    kind: "ExternalSecret",
    metadata,
    spec: {
      refreshInterval: "1h0m0s",
      secretStoreRef: { kind: "SecretStore", name: VAULT_STORE },
      data: names.map((key) => ({ secretKey: vaultVariable(key), remoteRef: { key } })),
      target,
    },
  };
}
