import type { KubeClient } from "../clients/kube/client";
import type { KubeObject } from "../clients/kube/contract";
import { groupOf, isCustom } from "../model/objects";
import type { Task } from "./contract";
import { judgeCustomResources, type KindDefinition } from "./health/custom-resource";
import type { Live } from "./health/objects";
import { together, unchecked } from "./health/verdict";
import type { HealthCheck } from "./wait";

interface Definition {
  readonly spec: { readonly versions: readonly (KindDefinition & { readonly name: string })[] };
}

/** None, for a kind that an API server of its own serves. */
async function definitionOf(
  client: KubeClient,
  object: KubeObject,
  plural: string,
): Promise<KindDefinition | undefined> {
  const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${plural}.${groupOf(object)}`;
  return (await client.get<Definition>(path))?.spec.versions.find(({ name }) => object.apiVersion.endsWith(`/${name}`));
}

/** The health of plain manifests. `workloads` is the check of the release's workloads. */
export async function objectsCheck(
  client: KubeClient,
  { objects, readyWhen, timeoutSeconds }: Extract<Task, { kind: "objects" }>,
  workloads: HealthCheck,
): Promise<HealthCheck> {
  const definitions = new Map<string, KindDefinition | undefined>();
  const resources = [];
  for (const declared of objects) {
    const path = await client.collectionOf(declared);
    if (!definitions.has(path)) definitions.set(path, await definitionOf(client, declared, path.replace(/.*\//, "")));
    resources.push({ declared, definition: definitions.get(path) });
  }
  const wanted = { resources, readyWhen, timeoutSeconds };
  return {
    paths: [...workloads.paths, ...definitions.keys()],
    judge(seen) {
      const live = seen as readonly (Live & KubeObject)[];
      const verdicts = [
        // Other API groups have kinds of the same names.
        ...(workloads.paths.length > 0 ? [workloads.judge(live.filter((each) => !isCustom(each)))] : []),
        ...judgeCustomResources(wanted, live),
      ];
      return verdicts.length > 0 ? together(verdicts) : unchecked("it has no workload and no custom resource");
    },
  };
}
