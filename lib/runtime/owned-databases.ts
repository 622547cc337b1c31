import { collection } from "./collections";
import { DATABASE_LABEL, type DatabaseTask } from "./contract";
import { type Live, ofKind } from "./health/objects";
import { about, failed, heldUp, type Verdict, waiting, worst } from "./health/verdict";
import type { HealthCheck } from "./wait";

/** CloudNativePG's `Database`: one database inside a Cluster. */
type Owned = Live<
  { readonly name: string },
  { readonly applied?: boolean; readonly observedGeneration?: number; readonly message?: string }
>;

interface RolesStatus {
  readonly byStatus?: { readonly reconciled?: readonly string[] };
  readonly cannotReconcile?: Readonly<Record<string, readonly string[]>>;
}

/** A database that is tried before its owner exists fails, and is tried again only after 30 seconds. */
const DATABASE_RETRY_SECONDS = 45;
/** The primary may not read a new Secret until the operator has let it. */
const ROLE_RETRY_SECONDS = 40;

/** After a restore the database is there at once, and its owner still has the source's password. */
function ownerTrouble(name: string, roles: RolesStatus, logs: string): Verdict | undefined {
  if (roles.byStatus?.reconciled?.includes(name)) return undefined;
  const problems = roles.cannotReconcile?.[name]?.join("; ");
  if (!problems) return waiting(`role ${name}: the primary has not set its password yet`, logs);
  const next = "if its Secret was deleted or edited, delete what is left of it and run `drydock up`";
  return failed(`role ${name}: ${problems}`, `${next}; otherwise: ${logs}`, ROLE_RETRY_SECONDS);
}

function databaseTrouble(name: string, owned: readonly Owned[], logs: string): Verdict | undefined {
  const object = owned.find(({ spec }) => spec?.name === name);
  if (!object)
    return failed(`the Database object of ${name} does not exist`, "run `drydock up`, which puts it back", 5);
  const { applied, observedGeneration, message = "not applied" } = object.status ?? {};
  // A failure names no generation.
  if (applied === false) return about(object, failed(message, logs, DATABASE_RETRY_SECONDS));
  const current = applied && observedGeneration === object.metadata.generation;
  return current ? undefined : about(object, waiting("the primary has not applied it yet", logs));
}

/** Adds to a Cluster's check that each of its `databases` exists, with an owner whose password is the Secret's. */
export function withOwnedDatabases(check: HealthCheck, task: DatabaseTask): HealthCheck {
  const { namespace, name: cluster, databases = [] } = task;
  if (databases.length === 0) return check;
  const logs = `kubectl logs -n ${namespace} -c postgres -l cnpg.io/cluster=${cluster},cnpg.io/instanceRole=primary`;
  const judge = (objects: readonly Live[]): Verdict => {
    const verdict = check.judge(objects);
    if (verdict.state !== "healthy") return verdict;
    const [live] = ofKind<Live<unknown, { managedRolesStatus?: RolesStatus }>>(objects, "Cluster");
    const [roles = {}, owned] = [live?.status?.managedRolesStatus, ofKind<Owned>(objects, "Database")];
    const troubles = databases.map((name) => ownerTrouble(name, roles, logs) ?? databaseTrouble(name, owned, logs));
    const applied = troubles.filter((trouble) => !trouble).length;
    const progress = `${verdict.reason}, ${applied} of ${databases.length} databases applied`;
    return worst(troubles) ? heldUp(progress, troubles) : { ...verdict, reason: progress };
  };
  const labelSelector = `${DATABASE_LABEL}=${cluster}`;
  return { paths: [...check.paths, collection("Database", namespace, { labelSelector })], judge };
}
