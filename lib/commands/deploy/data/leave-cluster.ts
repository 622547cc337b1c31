import { type KubeClient, unlessMissing } from "../../../clients/kube/client";
import type { KubeObject } from "../../../clients/kube/contract";
import { DrydockError } from "../../../errors";
import { type Belongings, findBelongings } from "../../../inventory/data/belongings";
import { describeRemain } from "../../../inventory/data/remains";
import type { Existing } from "../../../inventory/existing/existing";
import { TENANT_HOME } from "../../../model/tenancy";
import { pathOf } from "../../../runtime/collections";
import { waiting } from "../../../runtime/health/verdict";
import { nameOf } from "../../../runtime/holdings";
import { Wait } from "../../../runtime/wait";
import { counted } from "../../../text";
import { withCluster } from "../cluster";
import type { Deployment } from "../deployment";
import { adminsHaveAccess } from "../order";
import { installedReleases } from "../recovery/helm";

// In a cluster that somebody else made, no deletion of the cluster sweeps up what Terraform only ever forgets.

const LEAVING_SECONDS = 1200;

function cannotSee({ environment: { name } }: Deployment, why: string): DrydockError {
  return new DrydockError(`${name}: what it has in the cluster cannot be removed, as ${why}`, {
    details: ["its roles on the cluster were left, since nobody could remove the rest without them"],
    next: `run this again as one of \`access.clusterAdmins\`, from where the API server can be reached; or, to leave that in the cluster, take down one layer at a time with --layer`,
  });
}

/** Whether the cluster can be swept. It throws if going on without that would take away the roles that could. */
export async function canLeave(deployment: Deployment, { unseen, group }: Existing): Promise<boolean> {
  if (!unseen) return true;
  if (group && (await adminsHaveAccess(deployment)) !== false) throw cannotSee(deployment, unseen);
  return false;
}

/** The marks on the namespaces are all that tells whose the rest is, so an interrupted run must find them still there. */
async function remove(wait: Wait, { namespaces, disks, definitions, orphans }: Belongings): Promise<void> {
  const { client } = wait;
  const patch = (object: KubeObject, body: object): Promise<unknown> =>
    wait.retry(() => unlessMissing(client.pathOf(object).then((path) => client.patch(path, body))));
  const untilGone = async (objects: readonly KubeObject[]): Promise<void> => {
    for (const object of objects) {
      const path = pathOf(
        object.kind as "Namespace" | "PersistentVolume" | "CustomResourceDefinition",
        object.metadata,
      );
      const next = `\`kubectl describe ${object.kind} ${object.metadata.name}\` shows what holds it; then run the same command again`;
      await wait.poll(async () => (await client.get(path)) && waiting(`${nameOf(object)} is still to go`, next));
    }
  };
  const deleteAll = async (objects: readonly KubeObject[]): Promise<void> => {
    for (const object of objects) await wait.retry(async () => client.delete(await client.pathOf(object)));
    await untilGone(objects);
  };
  const named = (names: readonly string[]): KubeObject[] =>
    names.map((name) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } }));

  // AKS locks the group that holds the disks, so only the volume's driver can delete one.
  for (const disk of disks) await patch(disk, { spec: { persistentVolumeReclaimPolicy: "Delete" } });
  for (const orphan of orphans.filter(({ metadata }) => "finalizers" in metadata)) {
    await patch(orphan, { metadata: { finalizers: null } });
  }
  await deleteAll(definitions);
  await deleteAll(named(namespaces.filter((name) => name !== TENANT_HOME)));
  await untilGone(disks.filter(({ spec }) => spec.claimRef?.namespace !== TENANT_HOME));
  await deleteAll(named(namespaces.filter((name) => name === TENANT_HOME)));
}

/** Deleting a release's record with its namespace would strand its cluster-wide objects, such as a webhook. */
async function refuseInstalled(deployment: Deployment, { states }: Existing): Promise<void> {
  const { name } = deployment.environment;
  const installed = await installedReleases(deployment, states.software?.resources ?? []);
  if (installed.length === 0) return;
  throw new DrydockError(`${name}: Helm failed to uninstall some releases, so no namespace was deleted`, {
    details: installed.map(({ address }) => address),
    next: `run \`drydock up ${name}\`, and then \`drydock down ${name}\``,
  });
}

/**
 * Says what the environment still has in the cluster, asks, and deletes it. Returns what stays.
 * @param warning Shown beside the question.
 */
export async function leaveCluster(
  deployment: Deployment,
  existing: Existing,
  tenant: string,
  warning?: string,
): Promise<readonly string[]> {
  const { environment, options, progress, signal } = deployment;
  // The guards on its data were decided from this look.
  if (existing.unseen) throw cannotSee(deployment, existing.unseen);
  await refuseInstalled(deployment, existing);
  const find = (kube: KubeClient): Promise<Belongings> => findBelongings(kube, tenant);
  const { namespaces, disks, definitions } = await withCluster(deployment, find);
  if (namespaces.length === 0) return [];
  const lines = [
    `${environment.name}: to delete from the cluster, for good`,
    `  - the namespaces ${namespaces.join(", ")}, with all that is in them`,
    ...disks.map(
      (disk) => `  - ${describeRemain(disk)}, of ${disk.spec.claimRef?.namespace}/${disk.spec.claimRef?.name}`,
    ),
    ...(definitions.length > 0
      ? [`  - ${counted(definitions.length, "CRD")} that it installed, and nobody else uses`]
      : []),
    ...(warning && !options.yes ? ["", warning] : []),
  ];
  await deployment.approve(lines.join("\n"), "Delete these from the cluster?");

  return deployment.step(undefined, "leave the cluster", () =>
    withCluster(deployment, async (client) => {
      const wait = new Wait("leaving the cluster", LEAVING_SECONDS, { client, reporter: progress, signal });
      return wait.during(async () => {
        // Somebody may have made an object of one of our kinds while the question stood.
        const belongings = await wait.retry(() => find(client));
        await remove(wait, belongings);
        deployment.say(undefined, "✓ its namespaces and their disks are gone from the cluster");
        return belongings.staying;
      });
    }),
  );
}
