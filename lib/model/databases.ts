/** The database that the operator makes in every cluster, and its owner. */
export const DEFAULT_DATABASE = "app";

/** The operator keeps a Secret `<cluster>-<suffix>` for each of these. */
export const OPERATOR_SECRETS = [DEFAULT_DATABASE, "ca", "server", "replication", "superuser", "pull"];

export const DATABASE_NAME = /^[a-z]([-_a-z0-9]{0,61}[a-z0-9])?$/;

/** Why a name cannot be given to a further database, its owner and its Secret. Nothing, if it can. */
export function whyReserved(name: string): string | undefined {
  if (name === DEFAULT_DATABASE) return "every cluster has this database already";
  if (/^(postgres|template[01])$/.test(name)) return "PostgreSQL has a database of its own with this name";
  if (/^(public$|none$|pg_)/.test(name)) return "its owner would have this name, which PostgreSQL allows no role";
  if (/^(streaming_replica$|cnpg_)/.test(name)) return "its owner would have this name, which CNPG keeps for itself";
  return OPERATOR_SECRETS.includes(name) ? "its Secret would take the name of one of CNPG's" : undefined;
}

/** The keys of every database's Secret. The one that the operator writes has these others too. */
export const CREDENTIAL_KEYS = ["username", "password", "host", "port", "dbname", "uri", "jdbc-uri"];
export const OPERATOR_KEYS = ["user", "pgpass", "fqdn-uri", "fqdn-jdbc-uri"];
