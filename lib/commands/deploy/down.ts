import { DrydockError } from "../../errors";
import { wantedVolumes } from "../../inventory/data/volumes";
import type { Existing } from "../../inventory/existing/existing";
import { refuseLostState } from "../../inventory/existing/owner";
import { tenantOf } from "../../model/tenancy";
import { skipsLastBackup } from "../../runtime/base-backup";
import { accessRemains, downAccess } from "./access/layer";
import { beforeDeletingDisks } from "./data/before-down";
import { noteBackups } from "./data/catalogue";
import { prepareDeletion } from "./data/deletion";
import { canLeave, leaveCluster } from "./data/leave-cluster";
import { reportLeftBehind } from "./data/left-behind";
import { appsWithDisks } from "./data/volumes";
import type { Deployment } from "./deployment";
import { destroyLayer } from "./destroy";
import { look, lookAgain } from "./look";
import { adminsHaveAccess, stillAbove } from "./order";
import { clusterInAzure } from "./recovery/orphaned";

export async function down(deployment: Deployment): Promise<void> {
  const { environment, options, layers } = deployment;
  const { layer: only, deleteData: names = [] } = options;
  let existing = await look(deployment, [...layers, "software"]);
  const deployed = (existing.states.software?.resources.length ?? 0) > 0;
  await refuseOutOfOrder(deployment, existing, deployed);
  const inAzure = clusterInAzure(deployment, existing);
  const reachable = !inAzure.lostScope && !inAzure.unreachable;

  const tenant = tenantOf(environment);
  const leaves = tenant && !only && existing.cluster && (await canLeave(deployment, existing));

  const wanted = wantedVolumes(deployment.stacks.software);
  const apps = appsWithDisks(existing, wanted);
  let warning = warnOfDisks(deployment, existing, deployed);
  const deleteData = await prepareDeletion(deployment, existing, {
    targets: names.map((name) => ({ name })),
    known: [
      ...Object.keys(environment.databases),
      ...existing.remembered.map(({ metadata }) => metadata.name),
      ...apps,
      ...wanted.map(({ app }) => app),
    ],
    doomed: layers.includes("infra") && !tenant ? apps : [],
    inCluster:
      names.length > 0 && layers.includes("software") && reachable && (await adminsHaveAccess(deployment)) !== false,
  });
  const deleteNamed = async (): Promise<void> => {
    if (names.length === 0) return;
    await deleteData();
    existing = await lookAgain(deployment, existing);
  };

  await noteBackups(deployment, existing);
  if (layers.includes("software")) await destroyLayer(deployment, deployment.stacks.software, inAzure);
  if (deployed) {
    existing = await lookAgain(deployment, existing);
    await noteBackups(deployment, existing);
    warning = warnOfDisks(deployment, existing, false, warning);
  }
  // While the caller may still reach the cluster.
  if (only !== "infra") await deleteNamed();
  const stays = leaves ? await leaveCluster(deployment, existing, tenant, warning) : undefined;
  if (layers.includes("infra-access")) await downAccess(deployment, inAzure);
  if (layers.includes("infra")) {
    // Only with somebody else's cluster does infra look one up, and take no disk with it.
    if (tenant) await destroyLayer(deployment, deployment.stacks.infra, inAzure);
    else await destroyLayer(deployment, deployment.stacks.infra, {}, warning);
  }
  if (only === "infra") await deleteNamed();
  await reportLeftBehind(deployment, existing, stays);
}

/** @param deployed Whether the software layer's state holds anything. */
async function refuseOutOfOrder(deployment: Deployment, existing: Existing, deployed: boolean): Promise<void> {
  const { environment, options, layers, noControlPlane } = deployment;
  const { layer: only } = options;
  const lost = refuseLostState(environment, existing, layers);
  if (lost) throw lost;
  if (only && only !== "software" && deployed) throw stillAbove(deployment, only, "software");
  if (only === "infra" && (await accessRemains(deployment))) {
    throw stillAbove(deployment, only, "infra-access");
  }
  const goesWithCluster = only !== "software" && !environment.cluster.existing;
  if (goesWithCluster || !noControlPlane || !deployed) return;
  const otherwise = `, or delete the whole environment with \`drydock down ${environment.name}\``;
  throw new DrydockError(`${deployment.label("software")} cannot be removed from a cluster with no control plane`, {
    next: `run this again once Azure has restored it${environment.cluster.existing ? "" : otherwise}`,
  });
}

/** Says what deleting the cluster, or our namespaces in it, does to each database and disk, unless that has been said, or refuses to go on. */
function warnOfDisks(deployment: Deployment, existing: Existing, willStop: boolean, said?: string): string | undefined {
  const { environment, options, layers, progress } = deployment;
  const isTenant = environment.cluster.existing !== undefined;
  if (!layers.includes("infra") || (isTenant && (options.layer || existing.unseen))) return undefined;
  const skipLastBackup = skipsLastBackup();
  const { deleteData = [] } = options;
  const apps = appsWithDisks(existing, wantedVolumes(deployment.stacks.software));
  const { refusal, warnings } = beforeDeletingDisks(existing, {
    environment,
    deleteData,
    willStop,
    skipLastBackup,
    apps,
    isTenant,
  });
  if (refusal) throw refusal;
  const warning = warnings.map((text) => `! ${text}`).join("\n") || undefined;
  if (warning && warning !== said) progress.say(warning);
  return warning;
}
