import { clusterIdOf, SHARED_CLUSTER } from "../../sandbox/existing/cluster";

export const SHARED_ID = clusterIdOf(SHARED_CLUSTER);

/** These keys on top of those that name the sandbox's existing cluster. */
export function onShared({ cluster = {}, ...settings } = {}) {
  const { name, resourceGroup, location } = SHARED_CLUSTER;
  return { location, cluster: { existing: { name, resourceGroup }, ...cluster }, ...settings };
}
