import { type ArmClient, ArmError } from "../../../clients/azure/arm";
import type { Cloud } from "../../../clients/azure/cloud";
import { withKube } from "../../../clients/kube/client";
import { kubelogin } from "../../../clients/kube/kubelogin";
import { DrydockError } from "../../../errors";
import type { Environment } from "../../../model/environment";
import { belongsToAks } from "../../../model/reserved";
import { endpointOf } from "../../deploy/cluster";

/** By namespace, as `Deployment/web`; or why they were not seen. */
export type Workloads = { readonly namespaces: Record<string, string[]> } | { readonly unseen: string };

const COLLECTIONS = ["apps/v1/deployments", "apps/v1/statefulsets", "apps/v1/daemonsets", "batch/v1/cronjobs"];

/** A private cluster never answers. */
const PATIENCE_MS = 30_000;

/** What runs in the cluster, AKS's own aside. It takes more than Azure's Reader, so a failure is only told. */
export async function workloadsOf(arm: ArmClient, environment: Environment, cloud: Cloud): Promise<Workloads> {
  try {
    const endpoint = await endpointOf({ arm, environment });
    if (!endpoint) return { unseen: "Azure gave no address for the cluster" };
    const exec = kubelogin(environment.login, environment.tenantId, cloud.variables);
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const paths = ["/api/v1/namespaces", ...COLLECTIONS.map((each) => `/apis/${each}`)];
    const [namespaces = [], ...lists] = await withKube({ ...endpoint, exec }, (kube) =>
      Promise.all(paths.map((path) => kube.list(path, signal))),
    );
    const workloadsIn = (name: string): string[] =>
      lists.flat().flatMap(({ kind, metadata }) => (metadata.namespace === name ? `${kind}/${metadata.name}` : []));
    const names = namespaces.map(({ metadata }) => metadata.name).filter((name) => !belongsToAks(name));
    const entries = names.sort().map((name) => [name, workloadsIn(name).sort()] as const);
    return {
      namespaces: Object.fromEntries(entries.filter(([name, found]) => name !== "default" || found.length > 0)),
    };
  } catch (error) {
    if (error instanceof ArmError && error.status === 403) {
      return { unseen: "that takes the roles Azure Kubernetes Service Cluster User Role and RBAC Reader" };
    }
    if (error instanceof DrydockError) return { unseen: error.summary };
    if ((error as Error).name === "TimeoutError") return { unseen: "the API server did not answer" };
    throw error;
  }
}
