import { type KubeClient, unlessMissing } from "../clients/kube/client";
import type { KubeObject } from "../clients/kube/contract";
import type { Live } from "./health/objects";

const COLLECTIONS = {
  Deployment: ["apis/apps/v1", "deployments"],
  StatefulSet: ["apis/apps/v1", "statefulsets"],
  DaemonSet: ["apis/apps/v1", "daemonsets"],
  ReplicaSet: ["apis/apps/v1", "replicasets"],
  Job: ["apis/batch/v1", "jobs"],
  CronJob: ["apis/batch/v1", "cronjobs"],
  PersistentVolumeClaim: ["api/v1", "persistentvolumeclaims"],
  PersistentVolume: ["api/v1", "persistentvolumes"],
  StorageClass: ["apis/storage.k8s.io/v1", "storageclasses"],
  Namespace: ["api/v1", "namespaces"],
  CustomResourceDefinition: ["apis/apiextensions.k8s.io/v1", "customresourcedefinitions"],
  Pod: ["api/v1", "pods"],
  Service: ["api/v1", "services"],
  HorizontalPodAutoscaler: ["apis/autoscaling/v2", "horizontalpodautoscalers"],
  Event: ["api/v1", "events"],
  Secret: ["api/v1", "secrets"],
  ConfigMap: ["api/v1", "configmaps"],
  PodDisruptionBudget: ["apis/policy/v1", "poddisruptionbudgets"],
  Cluster: ["apis/postgresql.cnpg.io/v1", "clusters"],
  Backup: ["apis/postgresql.cnpg.io/v1", "backups"],
  Database: ["apis/postgresql.cnpg.io/v1", "databases"],
  ExternalSecret: ["apis/external-secrets.io/v1", "externalsecrets"],
  SecretStore: ["apis/external-secrets.io/v1", "secretstores"],
  ObjectStore: ["apis/barmancloud.cnpg.io/v1", "objectstores"],
  Application: ["apis/argoproj.io/v1alpha1", "applications"],
  Workflow: ["apis/argoproj.io/v1alpha1", "workflows"],
  WorkflowTemplate: ["apis/argoproj.io/v1alpha1", "workflowtemplates"],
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

export function pathOf(kind: KnownKind, { namespace, name }: Live["metadata"]): string {
  return `${collection(kind, namespace)}/${name}`;
}

/** What CloudNativePG makes for a database carries this label. */
export function partsOf(kind: KnownKind, namespace: string | undefined, database: string): string {
  return collection(kind, namespace, { labelSelector: `cnpg.io/cluster=${database}` });
}

/** Empty where the kind is not served, as before its operator was ever installed. */
export async function listIfServed<Item = KubeObject>(kube: KubeClient, path: string): Promise<Item[]> {
  return (await unlessMissing(kube.list<Item>(path))) ?? [];
}
