import type { KubeClient } from "../clients/kube/client";
import type { KubeObject } from "../clients/kube/contract";
import type { Backend } from "./contract";
import { judgeBaseBackup } from "./health/backup";
import { judgeCondition } from "./health/condition";
import { judgeDatabase } from "./health/database";
import type { Live } from "./health/objects";
import { judgeBackend } from "./health/service";
import { judgeWorkloads, type KubeWorkload } from "./health/workload";
import type { HealthCheck } from "./wait";

const COLLECTIONS = {
  Deployment: ["apis/apps/v1", "deployments"],
  StatefulSet: ["apis/apps/v1", "statefulsets"],
  DaemonSet: ["apis/apps/v1", "daemonsets"],
  ReplicaSet: ["apis/apps/v1", "replicasets"],
  Job: ["apis/batch/v1", "jobs"],
  Pod: ["api/v1", "pods"],
  Service: ["api/v1", "services"],
  HorizontalPodAutoscaler: ["apis/autoscaling/v2", "horizontalpodautoscalers"],
  Event: ["api/v1", "events"],
  Secret: ["api/v1", "secrets"],
  PodDisruptionBudget: ["apis/policy/v1", "poddisruptionbudgets"],
  Cluster: ["apis/postgresql.cnpg.io/v1", "clusters"],
  Backup: ["apis/postgresql.cnpg.io/v1", "backups"],
  ObjectStore: ["apis/barmancloud.cnpg.io/v1", "objectstores"],
} as const;

export type KnownKind = keyof typeof COLLECTIONS;

interface Filter {
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
}

/** Built without discovery, which would cost each wait a request for each group. */
export function collection(kind: KnownKind, namespace: string | undefined, filter: Filter = {}): string {
  const [group, resource] = COLLECTIONS[kind];
  const query = new URLSearchParams({ ...filter }).toString();
  return `/${group}${namespace ? `/namespaces/${namespace}` : ""}/${resource}${query && `?${query}`}`;
}

/** Every object but the warnings, which other workloads share, is selected by name or by label. */
function workloadPaths({ kind, metadata: { name, namespace }, spec }: KubeWorkload): string[] {
  const labels = kind === "Job" ? { "job-name": name } : (spec?.selector?.matchLabels ?? {});
  const labelSelector = Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join();
  return [
    collection(kind as KnownKind, namespace, { fieldSelector: `metadata.name=${name}` }),
    ...(kind === "Deployment" ? [collection("ReplicaSet", namespace, { labelSelector })] : []),
    ...(kind === "Pod" ? [] : [collection("Pod", namespace, { labelSelector })]),
    warnings(namespace),
  ];
}

/** The scheduler's warnings are the most frequent, and a pod's own status repeats them. */
function warnings(namespace: string | undefined): string {
  return collection("Event", namespace, { fieldSelector: "type=Warning,reason!=FailedScheduling" });
}

export function workloadsCheck(declared: readonly KubeWorkload[]): HealthCheck {
  return { paths: declared.flatMap(workloadPaths), judge: (objects) => judgeWorkloads(declared, objects) };
}

/** What CloudNativePG makes for a database carries this label. */
export function partsOf(kind: KnownKind, namespace: string | undefined, database: string): string {
  return collection(kind, namespace, { labelSelector: `cnpg.io/cluster=${database}` });
}

export function databaseCheck(namespace: string | undefined, name: string): HealthCheck {
  return {
    paths: [
      collection("Cluster", namespace, { fieldSelector: `metadata.name=${name}` }),
      partsOf("Pod", namespace, name),
      partsOf("Job", namespace, name),
      warnings(namespace),
    ],
    judge: judgeDatabase,
  };
}

/** A database that is backed up is healthy only once there is something to restore it from. */
export function backedUpCheck(namespace: string, name: string): HealthCheck {
  return {
    paths: [...databaseCheck(namespace, name).paths, collection("ObjectStore", namespace)],
    judge: (objects) => {
      const verdict = judgeDatabase(objects);
      return (verdict.state === "healthy" && judgeBaseBackup(objects)) || verdict;
    },
  };
}

export function pathOf(kind: KnownKind, { namespace, name }: Live["metadata"]): string {
  return `${collection(kind, namespace)}/${name}`;
}

export function backendCheck(backend: Backend): HealthCheck {
  return { paths: [collection("Service", backend.namespace)], judge: (services) => judgeBackend(backend, services) };
}

export async function conditionCheck(client: KubeClient, object: KubeObject, condition: string): Promise<HealthCheck> {
  return {
    paths: [`${await client.collectionOf(object)}?fieldSelector=metadata.name%3D${object.metadata.name}`],
    judge: ([live]) => judgeCondition(live, condition),
  };
}
