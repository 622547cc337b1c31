import type { KubeClient } from "../../clients/kube/client";
import { LEAST_RESOURCES } from "../../model/pods";
import { quantity } from "../../quantity";
import { collection } from "../../runtime/collections";
import type { Difference } from "../../runtime/health/differences";
import type { KubeWorkload } from "../../runtime/health/workload";

interface Autoscaler {
  readonly metadata: { readonly ownerReferences?: readonly { readonly kind: string }[] };
  readonly spec: { readonly scaleTargetRef: { readonly kind: string; readonly name: string } };
}

/** Where admission has the last word: once the object exists, nobody can edit these. */
const IMMUTABLE: Readonly<Record<string, RegExp>> = { Job: /^spec\.template\./, Pod: /^spec\./ };

/** Known without a dry run, which takes the right to write, and a webhook that is up. */
function isRaised({ path, wanted, found }: Difference): boolean {
  const [, resource = ""] = /\.resources\.(?:requests|limits)\.(cpu|memory)$/.exec(path.join(".")) ?? [];
  const least = quantity(LEAST_RESOURCES[resource]);
  return quantity(wanted) < least && quantity(found) === least;
}

/** Another image is still drift: a Pod's can be edited, and a Job's shows that it was made again by hand. */
function isAdmitted(kind: string, { path }: Difference): boolean {
  return path.at(-1) !== "image" && !!IMMUTABLE[kind]?.test(path.join("."));
}

/** An autoscaler leaves a workload with no replicas alone, unless it is KEDA's. Our chart has the same rule. */
async function isAutoscaled(client: KubeClient, { kind, metadata, spec }: KubeWorkload): Promise<boolean> {
  const autoscalers = await client.list<Autoscaler>(collection("HorizontalPodAutoscaler", metadata.namespace));
  return autoscalers
    .filter(({ spec: { scaleTargetRef: target } }) => target.kind === kind && target.name === metadata.name)
    .some((each) => spec?.replicas !== 0 || each.metadata.ownerReferences?.[0]?.kind === "ScaledObject");
}

/** The differences that neither a mutator nor an autoscaler is known to have made. */
export async function madeByHand(
  client: KubeClient,
  live: KubeWorkload,
  all: readonly Difference[],
): Promise<Difference[]> {
  const count = all.find(({ path, wanted }) => path.join(".") === "spec.replicas" && wanted !== 0);
  const scaled = count && (await isAutoscaled(client, live)) ? count : undefined;
  return all.filter((each) => each !== scaled && !isRaised(each) && !isAdmitted(live.kind, each));
}
