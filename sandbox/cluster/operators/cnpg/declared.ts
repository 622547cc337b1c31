import { isReady, type Labels, type Pod, type Resource } from "../../objects";
import type { World } from "../../world";
import { isRunning } from "../presence";
import { type Database, type ManagedRole, OPERATOR } from "./types";

type Secret = Resource & { data?: Labels };
/** The kind `Database`: one database inside a Cluster. */
type Declared = Resource<
  { cluster: { name: string }; name: string; owner: string },
  { applied: boolean; observedGeneration: number }
>;

const FINALIZER = "cnpg.io/deleteDatabase";

/**
 * A Cluster's roles and `Database` objects, as its primary's instance manager applies them, with or without the
 * operator. A failure is tried again at once, where upstream takes 30 seconds. Nothing is ever dropped.
 */
export function runDeclared(world: World): void {
  world.control(["Cluster", "Database", "Pod", "Secret"], () => [
    ...world.all<Database>("Cluster").flatMap((cluster) => (serves(world, cluster) ? applyRoles(world, cluster) : [])),
    ...world.all<Declared>("Database").map((declared) => reconcile(world, declared)),
  ]);
}

function serves(world: World, { metadata, status }: Database): boolean {
  const primary = world.find<Pod>("Pod", status?.currentPrimary, metadata.namespace);
  return !!primary && isReady(primary) && status?.currentPrimary === status?.targetPrimary;
}

/** Upstream asks for the keys of a basic-auth Secret, and never looks at its type. */
function passwordProblem({ name, passwordSecret }: ManagedRole, secret?: Secret): string | undefined {
  if (!passwordSecret) return undefined;
  if (!secret)
    return `failed to get password secret ${passwordSecret.name}: secrets "${passwordSecret.name}" not found`;
  const { data = {} } = secret;
  const missing = ["username", "password"].find((key) => !(key in data));
  if (missing) return `${missing} key doesn't exist inside the secret`;
  const matches = atob(data.username ?? "").trim() === name;
  return matches ? undefined : `the username in secret "${passwordSecret.name}" does not match role "${name}"`;
}

/** `passwordStatus` keeps every role that was ever made, and so stands for the roles that PostgreSQL has. */
async function applyRoles(world: World, cluster: Database): Promise<void> {
  const roles = (cluster.spec.managed?.roles ?? []).map((role) => {
    const secret = world.find<Secret>("Secret", role.passwordSecret?.name, cluster.metadata.namespace);
    return { name: role.name, secret, problem: passwordProblem(role, secret) };
  });
  if (roles.length === 0) return;
  const [made, failed] = [roles.filter(({ problem }) => !problem), roles.filter(({ problem }) => problem)];
  const names = (some: typeof roles): string[] | null => (some.length > 0 ? some.map(({ name }) => name) : null);
  const earlier = Object.keys(cluster.status?.managedRolesStatus?.cannotReconcile ?? {}).map((name) => [name, null]);
  const managedRolesStatus = {
    byStatus: { reconciled: names(made), "pending-reconciliation": names(failed) },
    cannotReconcile: Object.fromEntries([...earlier, ...failed.map(({ name, problem }) => [name, [problem]])]),
    passwordStatus: Object.fromEntries(
      made.map(({ name, secret }) => [name, { resourceVersion: secret?.metadata.resourceVersion, transactionID: 1 }]),
    ),
  };
  await world.setStatus(cluster, { managedRolesStatus });
}

function hasRole({ spec, status }: Database, name: string): boolean {
  const { owner = "app" } = spec.bootstrap?.initdb ?? spec.bootstrap?.recovery ?? {};
  return ["postgres", owner, ...Object.keys(status?.managedRolesStatus?.passwordStatus ?? {})].includes(name);
}

function problemOf(world: World, { metadata, spec, status }: Declared, cluster: Database): string | undefined {
  const rival = world
    .all<Declared>("Database", metadata.namespace)
    .filter((other) => other.metadata.name !== metadata.name && other.status?.observedGeneration)
    .find((other) => other.spec.cluster.name === spec.cluster.name && other.spec.name === spec.name);
  if (rival && !status?.observedGeneration)
    return `"${spec.name}" is already managed by object "${rival.metadata.name}"`;
  if (hasRole(cluster, spec.owner)) return undefined;
  const step = status?.observedGeneration
    ? `altering database "${spec.name}" owner to ${spec.owner}`
    : `creating database "${spec.name}"`;
  return `while ${step}: ERROR: role "${spec.owner}" does not exist (SQLSTATE 42704)`;
}

async function reconcile(world: World, declared: Declared): Promise<void> {
  const { metadata, spec, status } = declared;
  const { finalizers = [], generation } = metadata;
  const others = finalizers.filter((each) => each !== FINALIZER);
  const release = (): Promise<void> =>
    world.patch(declared, { metadata: { finalizers: others.length > 0 ? others : null } });

  const cluster = world.find<Database>("Cluster", spec.cluster.name, metadata.namespace);
  if (!cluster) {
    // This is the operator's part, so without it the finalizer stays.
    if (!finalizers.includes(FINALIZER) || !isRunning(world, OPERATOR)) return;
    const message = "cluster resource has been deleted, skipping reconciliation";
    await world.setStatus(declared, { applied: false, message, observedGeneration: null });
    return release();
  }
  if (!serves(world, cluster)) return;
  if (metadata.deletionTimestamp) return release();
  if (status?.applied && status.observedGeneration === generation) return;
  await world.patch(declared, { metadata: { finalizers: [...others, FINALIZER] } });
  const message = problemOf(world, declared, cluster);
  const outcome = message
    ? { applied: false, message }
    : { applied: true, message: null, observedGeneration: generation };
  await world.setStatus(declared, outcome);
}
