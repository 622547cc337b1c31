import type { Environment } from "../model/environment";

/** The fewest nodes that a pool's workloads can run on: a database takes one in each zone that it spreads over. */
export function fewestNodes({ databases, apps }: Environment, pool: string): number {
  const spreads = Object.values(databases).map((each) => (each.pool === pool ? Math.min(each.instances ?? 3, 3) : 0));
  const hasApp = Object.values(apps).some((app) => "pool" in app && app.pool === pool && app.replicas !== 0);
  return Math.max(Number(hasApp), ...spreads);
}
