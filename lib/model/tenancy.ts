import type { EnvironmentKey } from "./names";

// What tells an environment's things from everybody else's, in a cluster that somebody else made.

/** On each of its namespaces. All that is in one is the environment's too. */
export const TENANT_ANNOTATION = "drydock/environment";

/** It is made first and deleted last, so it says who has come to the cluster. It holds the records of cluster-wide releases. */
export const TENANT_HOME = "drydock-system";

/** The value of the annotation. None where the whole cluster is the environment's. */
export function tenantOf({ project, name, cluster }: EnvironmentKey): string | undefined {
  return cluster?.existing && `${project}/${name}`;
}
