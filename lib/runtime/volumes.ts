import type { KubeClient } from "../clients/kube/client";
import { type AppVolume, type AppWithVolumes, readClaimName, readVolumeTitle, volumesOfApp } from "../model/volumes";
import { quantity } from "../quantity";
import {
  type Claim,
  claimsPath,
  findVolumes,
  hasDisk,
  sizeOf,
  type StatefulSet,
  templatesOf,
  volumesAmong,
} from "./claims";
import { collection, pathOf } from "./collections";
import { isTrue, lastWarning, type Live, ofKind } from "./health/objects";
import { about, healthy, type Verdict, waiting, worst } from "./health/verdict";
import { refuseEmptyDisks, refuseShrinking } from "./health/volume-change";
import { allowedToDrop } from "./replacement";
import type { Wait } from "./wait";

/** @param titles Every volume of the stack, with spaces between. */
export async function keepVolumes(wait: Wait, titles: string): Promise<string> {
  const found = await wait.retry(() => findVolumes(wait.client));
  const refusal = refuseEmptyDisks("volumes", found, titles.split(" ").map(readVolumeTitle), allowedToDrop());
  if (refusal) throw refusal;
  return "none is replaced by an empty one";
}

/** The size that a claim or a claim template should have, if it has another. */
function newSize(claim: Claim, wanted: readonly AppVolume[]): string | undefined {
  const { name } = readClaimName(claim.metadata.name) ?? claim.metadata;
  const size = wanted.find((volume) => volume.name === name)?.size;
  return size && quantity(size) !== quantity(sizeOf(claim)) ? size : undefined;
}

/** Returns once it has gone. Its claims stay, and with `Orphan` its pods do too. */
function deleteSet(wait: Wait, { metadata }: StatefulSet, policy: "Orphan" | "Foreground"): Promise<void> {
  const path = pathOf("StatefulSet", metadata);
  return wait.poll(async () => {
    await wait.client.delete(`${path}?propagationPolicy=${policy}`);
    return (await wait.client.get(path)) && waiting(`StatefulSet ${metadata.name} is to be made anew`);
  });
}

/** A StatefulSet's claim templates cannot change. So it is replaced by one that has the new sizes, and adopts its pods. */
async function resizeTemplates(wait: Wait, set: StatefulSet, wanted: readonly AppVolume[]): Promise<void> {
  const { name, namespace, labels, annotations } = set.metadata;
  const volumeClaimTemplates = set.spec?.volumeClaimTemplates?.map((template) => {
    const storage = newSize(template, wanted) ?? sizeOf(template);
    return { ...template, spec: { ...template.spec, resources: { requests: { storage } } } };
  });
  const metadata = { name, namespace, labels, annotations };
  const resized = { apiVersion: "apps/v1", kind: "StatefulSet", metadata, spec: { ...set.spec, volumeClaimTemplates } };
  await deleteSet(wait, set, "Orphan");
  await wait.retry(
    async () =>
      (await wait.client.get(pathOf("StatefulSet", metadata))) ??
      wait.client.create(collection("StatefulSet", namespace), resized),
  );
}

/** Kubernetes resizes only a claim that has a disk. One that has none holds no data, and its StatefulSet makes it anew. */
async function resizeClaim(client: KubeClient, claim: Claim, storage: string): Promise<void> {
  const path = pathOf("PersistentVolumeClaim", claim.metadata);
  if (hasDisk(claim)) await client.patch(path, { spec: { resources: { requests: { storage } } } });
  else await client.delete(path);
}

/** A file system grows only while a pod mounts it, so that part is not waited for. */
export function judgeGrowth(objects: readonly Live[]): Verdict {
  const growing = ofKind<Claim>(objects, "PersistentVolumeClaim")
    .filter((claim) => quantity(claim.status?.capacity?.storage) < quantity(sizeOf(claim)))
    .filter((claim) => !isTrue(claim, "FileSystemResizePending"));
  const verdicts = growing.map((claim) => {
    const { name, namespace } = claim.metadata;
    const failure = lastWarning(objects, claim, "VolumeResizeFailed")?.message;
    const reason = `growing to ${sizeOf(claim)}${failure ? `; ${failure}` : ""}`;
    return about(claim, waiting(reason, `kubectl describe pvc -n ${namespace} ${name}`));
  });
  return worst(verdicts) ?? healthy("its disks have their sizes");
}

/** Brings what exists of an app's volumes to where Helm can upgrade its StatefulSet. */
export async function resizeVolumes(wait: Wait, app: AppWithVolumes): Promise<string> {
  const { client } = wait;
  const wanted = volumesOfApp(app);
  const ours = claimsPath(app.namespace, app.name);
  const claims = await wait.retry(() => client.list<Claim>(ours));
  await wait.poll(async () => worst(wanted.map((volume) => refuseShrinking(volumesAmong(claims, []), volume))));

  const set = await wait.retry(() => client.get<StatefulSet>(pathOf("StatefulSet", app)));
  const templates = templatesOf(set);
  if (set && templates.length > 0) {
    const isSame = templates.map(({ metadata }) => metadata.name).join() === wanted.map(({ name }) => name).join();
    // A pod cannot be given another volume, and a StatefulSet that adopts such a pod is stuck on it.
    if (!isSame || set.metadata.deletionTimestamp) await deleteSet(wait, set, isSame ? "Orphan" : "Foreground");
    else if (templates.some((template) => newSize(template, wanted))) await resizeTemplates(wait, set, wanted);
  }
  if (claims.length === 0) return "it has no disks yet";
  for (const claim of claims) {
    const size = newSize(claim, wanted);
    if (size) await wait.retry(() => resizeClaim(client, claim, size));
  }
  const failures = collection("Event", app.namespace, { fieldSelector: "reason=VolumeResizeFailed" });
  return wait.watch({ paths: [ours, failures], judge: judgeGrowth });
}
