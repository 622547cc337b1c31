import { type KubeClient, withKube } from "../../clients/kube/client";
import type { Drift } from "../../inventory/drift/drift";
import type { ObjectDrift } from "../../inventory/drift/objects";
import { workloadsOfRelease } from "../../runtime/release";

async function repairObjects(client: KubeClient, drifted: readonly ObjectDrift[]): Promise<string[]> {
  const isNamespace = ({ object }: ObjectDrift): number => Number(object.kind === "Namespace");
  const problems: string[] = [];
  for (const { release, object, summary, patch } of drifted.toSorted((a, b) => isNamespace(b) - isNamespace(a))) {
    try {
      // Terraform does notice a whole release that is gone, and installs it again in its turn.
      if (!(await workloadsOfRelease(client, release.namespace, release.name))) continue;
      if (patch) await client.patch(await client.pathOf(object), patch);
      else await client.create(await client.collectionOf(object), object);
    } catch (error) {
      problems.push(`${summary}; it could not be put back: ${(error as Error).message}`);
    }
  }
  return problems;
}

/**
 * Puts Kubernetes objects back as they were deployed, and returns a line for each that it could not.
 * @param upgrading Addresses of releases that Helm is about to upgrade. It makes their missing objects, in the new form.
 */
export async function repairDrift({ target, objects }: Drift, upgrading: readonly string[] = []): Promise<string[]> {
  const ours = objects.filter(({ release, patch }) => patch || !upgrading.includes(release.address));
  return target ? withKube(target, (client) => repairObjects(client, ours)) : [];
}
