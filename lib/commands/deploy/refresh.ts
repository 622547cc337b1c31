import type { KubeClient } from "../../clients/kube/client";
import type { StateResource } from "../../clients/terraform/state";
import { unique, valueAt } from "../../records";
import { collection, pathOf } from "../../runtime/collections";
import { CURRENT_RECORDS, type HelmRecord, latestOf, unpackRecord } from "../../runtime/release";
import { withCluster } from "./cluster";
import type { Deployment } from "./deployment";

// Terraform's refresh reads each Helm release by itself, which is a third of a plan's work. One list for each namespace
// tells whether it would find anything.

const STORAGE_CLASS = "kubernetes_storage_class_v1";

/** Whether any of these is of a type that only its provider can read. */
export function mustRefresh(resources: readonly StateResource[]): boolean {
  return resources.some(({ type }) => !["terraform_data", "helm_release", STORAGE_CLASS].includes(type));
}

/** The provider refreshes a release from its latest record alone. The time tells one that was installed anew. */
function isSameRelease({ attributes }: StateResource, records: readonly HelmRecord[]): boolean {
  const { name, namespace } = attributes;
  const latest = latestOf(
    records.filter(({ metadata }) => metadata.namespace === namespace && metadata.labels?.name === name),
  );
  if (!latest) return false;
  const { version, info } = unpackRecord(latest);
  return (
    version === valueAt(attributes, "metadata.revision") &&
    info.status === attributes.status &&
    Math.floor(Date.parse(info.last_deployed) / 1000) === valueAt(attributes, "metadata.last_deployed")
  );
}

async function isSameStorageClass(kube: KubeClient, { attributes }: StateResource): Promise<boolean> {
  const [{ name, resource_version: version }] = attributes.metadata as [{ name: string; resource_version: string }];
  return valueAt(await kube.get(pathOf("StorageClass", { name })), "metadata.resourceVersion") === version;
}

/** Whether each Helm release and storage class among these is as Terraform last saw it. */
export async function areAsRecorded(kube: KubeClient, resources: readonly StateResource[]): Promise<boolean> {
  const releases = resources.filter(({ type }) => type === "helm_release");
  const records: HelmRecord[] = [];
  for (const namespace of unique(releases.map(({ attributes }) => String(attributes.namespace)))) {
    records.push(...(await kube.list<HelmRecord>(collection("Secret", namespace, { labelSelector: CURRENT_RECORDS }))));
  }
  const classes = resources.filter(({ type }) => type === STORAGE_CLASS).map((each) => isSameStorageClass(kube, each));
  return (await Promise.all(classes)).every(Boolean) && releases.every((each) => isSameRelease(each, records));
}

/** A cluster that does not answer is left to the refresh too, which then says why. */
export async function isOutOfDate(deployment: Deployment, resources: readonly StateResource[]): Promise<boolean> {
  if (resources.every(({ type }) => type === "terraform_data")) return false;
  return !(await withCluster(deployment, (kube) => areAsRecorded(kube, resources)).catch(() => false));
}
