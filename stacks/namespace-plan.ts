import { Ingress } from "../constructs/kubernetes/ingress";
import { CertManager } from "../constructs/operators/cert-manager";
import { CnpgOperator } from "../constructs/operators/cnpg";
import { ExternalDns } from "../constructs/operators/external-dns";
import type { Environment } from "../lib/model/environment";
import { databasesWithIdentity } from "./needs";

export interface NamespacePlan {
  /** Each namespace of an app or a database, with its Istio revision. */
  readonly meshed: Readonly<Record<string, string | undefined>>;
  /** Those of the operators and the gateway that this environment needs. */
  readonly platform: readonly string[];
}

export function istioRevisionFor({ cluster }: Environment, namespace: string): string | undefined {
  return cluster.istioRevisions[cluster.canaryNamespaces.includes(namespace) ? 1 : 0];
}

/** The gate asks about every namespace before anything goes into one, so they are settled first. */
export function planNamespaces(environment: Environment): NamespacePlan {
  const apps = Object.values(environment.apps);
  const databases = Object.values(environment.databases);
  const publishes = apps.some(({ host }) => host);
  const needed = {
    [CnpgOperator.namespace]: databases.length > 0,
    [CertManager.namespace]: publishes || databasesWithIdentity(environment).length > 0,
    [Ingress.namespace]: publishes,
    [ExternalDns.serviceAccount.namespace]: publishes && environment.dns,
  };
  return {
    meshed: Object.fromEntries(
      [...apps, ...databases].map(({ namespace }) => [namespace, istioRevisionFor(environment, namespace)]),
    ),
    platform: Object.keys(needed).filter((namespace) => needed[namespace as keyof typeof needed]),
  };
}
