import type { KubeObject } from "../../lib/clients/kube/contract";
import { UserError } from "../../lib/errors";
import { DATABASE_NAME, DEFAULT_DATABASE, whyReserved } from "../../lib/model/databases";
import type { SecretSettings, SecretValue } from "../../lib/model/environment";
import { postgresVersion } from "../../lib/model/image";
import { databaseSecretName } from "../../lib/model/names";
import type { ClusterAddition } from "./postgres-backup";
import { PORTS } from "./postgres-network";

type Metadata = KubeObject["metadata"];

/**
 * PostgreSQL lets every role into every database, to list its tables. These rules keep each owner out of the others'
 * databases, and leave all else to the operator's own. Quotes keep a name such as `all` from being read as a keyword.
 */
export function accessRules(databases: readonly string[], image: string): string[] {
  const names = [DEFAULT_DATABASE, ...databases].map((name) => `"${name}"`).join();
  // As in the operator's own rule.
  const method = postgresVersion(image)?.major === 13 ? "md5" : "scram-sha-256";
  return [`host sameuser ${names} all ${method}`, `host ${names} ${names} all reject`];
}

export function checkNames(cluster: string, databases: readonly string[]): void {
  const secrets = databases.map((name) => databaseSecretName(cluster, name));
  for (const [index, name] of databases.entries()) {
    const twice = secrets.indexOf(databaseSecretName(cluster, name)) < index;
    const problem = DATABASE_NAME.test(name)
      ? (whyReserved(name) ?? (twice && `another would have the Secret ${secrets[index]} too`))
      : "a name is up to 63 lower-case letters, digits, - and _, from a letter to a letter or digit";
    if (!problem) continue;
    throw new UserError(`database ${cluster}: databases cannot hold "${name}": ${problem}`, { next: "rename it" });
  }
}

/**
 * The roles are in the Cluster, since the operator puts those right whenever they drift, and `DatabaseRole` objects
 * only when they or their Secrets change. Those would also need its newest release, and bring a finalizer each.
 */
export function owning(metadata: Metadata, databases: readonly string[]): ClusterAddition {
  const cluster = metadata.name;
  const roles = databases.map((name) => ({
    name,
    login: true,
    passwordSecret: { name: databaseSecretName(cluster, name) },
  }));
  const objects = databases.map((name) => ({
    apiVersion: "postgresql.cnpg.io/v1",
    kind: "Database",
    metadata: { ...metadata, name: databaseSecretName(cluster, name) },
    spec: { cluster: { name: cluster }, name, owner: name, databaseReclaimPolicy: "retain" },
  }));
  return { spec: { managed: { roles } }, objects };
}

/** The keys that the operator gives its own Secret, but with a host that resolves in every namespace. */
export function credentialsSecret(
  { name: cluster, namespace }: Metadata,
  database: string,
  password: SecretValue,
): SecretSettings & { readonly name: string } {
  const host = `${cluster}-rw.${namespace}.svc`;
  const address = `${host}:${PORTS.postgres}/${database}`;
  const keys = {
    username: database,
    password,
    host,
    port: `${PORTS.postgres}`,
    dbname: database,
    uri: { template: `postgresql://${database}:{password}@${address}` },
    "jdbc-uri": { template: `jdbc:postgresql://${address}?password={password}&user=${database}` },
  };
  return { name: databaseSecretName(cluster, database), type: "kubernetes.io/basic-auth", keys };
}
