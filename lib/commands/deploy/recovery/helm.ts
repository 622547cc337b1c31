import type { KubeClient } from "../../../clients/kube/client";
import { TerraformError } from "../../../clients/terraform/failure";
import type { Stack } from "../../../clients/terraform/stack";
import type { StateResource } from "../../../clients/terraform/state";
import { Inventory } from "../../../inventory/inventory";
import { withCluster } from "../cluster";
import type { Deployment } from "../deployment";

const UNFINISHED = "status in (pending-install,pending-upgrade,pending-rollback,uninstalling)";

/** The paths of the Secrets in which Helm keeps a release's revisions. */
async function revisions(kube: KubeClient, release: Record<string, unknown>, ...filter: string[]): Promise<string[]> {
  const path = `/api/v1/namespaces/${String(release.namespace ?? "default")}/secrets`;
  const selector = ["owner=helm", `name=${String(release.name)}`, ...filter].join(",");
  const secrets = await kube.list(`${path}?labelSelector=${encodeURIComponent(selector)}`);
  return secrets.map(({ metadata }) => `${path}/${metadata.name}`);
}

/** Drops the record of a revision that a killed run began. Its objects stay, and the next revision adopts them. */
export async function clearUnfinished(deployment: Deployment, stack: Stack, address: string): Promise<boolean> {
  const release = Inventory.of(stack).settings(address);
  if (!release) return false;
  return withCluster(deployment, async (kube) => {
    const paths = await revisions(kube, release, UNFINISHED);
    await Promise.all(paths.map((path) => kube.delete(path)));
    return paths.length > 0;
  });
}

/** Those of the resources that are Helm releases and are still in the cluster. */
export async function installedReleases(
  deployment: Deployment,
  resources: readonly StateResource[],
): Promise<StateResource[]> {
  const releases = resources.filter(({ type }) => type === "helm_release");
  if (releases.length === 0) return [];
  return withCluster(deployment, async (kube) => {
    const found = await Promise.all(releases.map(({ attributes }) => revisions(kube, attributes)));
    return releases.filter((_, index) => found[index]?.length);
  });
}

/**
 * The Helm provider takes any error, even a refusal or a lost connection, for a release that is gone. Applying such a
 * plan would forget releases that are still running, so the cluster is asked too.
 */
export async function confirmVanished(deployment: Deployment, vanished: readonly StateResource[]): Promise<void> {
  const doubt = await installedReleases(deployment, vanished).then(
    (present) => present.length > 0 && "they are in the cluster, but the plan took them for gone",
    (error: Error) => error.message,
  );
  const message = `Helm could not read its releases: ${doubt}`;
  if (doubt) throw new TerraformError(`${deployment.label("software")}: plan`, [{ message }]);
}
