import { randomBytes } from "node:crypto";
import { isReady, ownedBy, selects } from "../objects";
import type { Container, Labels, Manifest, Metadata, Pod, PodSpec, Resource } from "../objects";
import type { World } from "../world";
import { isRunning } from "./presence";

interface Pods {
  count?: number;
  podTemplate?: { metadata?: Partial<Metadata>; spec?: Partial<PodSpec> };
}

interface Product {
  version: string;
  image?: string;
  http?: { service?: { spec?: object } };
}

export type Elasticsearch = Resource<
  Product & { nodeSets?: (Pods & { name: string; volumeClaimTemplates?: object[] })[] },
  { health: string }
>;
export type Kibana = Resource<Product & Pods & { elasticsearchRef?: { name?: string; namespace?: string } }>;

export const ELASTIC_OPERATOR = "elastic-operator";

const PRODUCTS = {
  Elasticsearch: { infix: "es", label: "elasticsearch.k8s.elastic.co/cluster-name", port: 9200, memory: "2Gi" },
  Kibana: { infix: "kb", label: "kibana.k8s.elastic.co/name", port: 5601, memory: "1Gi" },
};
const DATA_CLAIM = {
  metadata: { name: "elasticsearch-data" },
  spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
};

function productOf({ kind }: Resource): (typeof PRODUCTS)["Kibana"] {
  return PRODUCTS[kind as keyof typeof PRODUCTS];
}

function labelsOf(owner: Resource): Labels {
  return { "common.k8s.elastic.co/type": owner.kind.toLowerCase(), [productOf(owner).label]: owner.metadata.name };
}

function metadataOf(owner: Resource, suffix = ""): Metadata {
  const { name, namespace } = owner.metadata;
  const labels = labelsOf(owner);
  return { name: `${name}-${productOf(owner).infix}${suffix}`, namespace, labels, ownerReferences: ownedBy(owner) };
}

function service(owner: Resource, suffix: string, changes?: object): Manifest {
  const spec = { selector: labelsOf(owner), ports: [{ port: productOf(owner).port }], ...changes };
  return { apiVersion: "v1", kind: "Service", metadata: metadataOf(owner, suffix), spec };
}

/** The user's template, filled in as ECK does. It adds a readiness probe, and no liveness probe. */
function podsOf(owner: Elasticsearch | Kibana, { count = 0, podTemplate = {} }: Pods, matchLabels: Labels): object {
  const name = owner.kind.toLowerCase();
  const { port, memory } = productOf(owner);
  const { containers = [], initContainers } = podTemplate.spec ?? {};
  const { version, image = `docker.elastic.co/${name}/${name}:${version}` } = owner.spec;
  const resources = { requests: { memory }, limits: { memory } };
  const main = { name, image, resources, readinessProbe: { tcpSocket: { port } } };
  const given = containers.find((container) => container.name === name);
  const spec = {
    ...podTemplate.spec,
    initContainers: initContainers?.map((each: Partial<Container>) => ({ image, resources, ...each })),
    containers: [{ ...main, ...given }, ...containers.filter((container) => container !== given)],
  };
  const metadata = { ...podTemplate.metadata, labels: { ...podTemplate.metadata?.labels, ...matchLabels } };
  return { replicas: count, selector: { matchLabels }, template: { metadata, spec } };
}

export function elasticsearchObjects(search: Elasticsearch): Manifest[] {
  const sets = (search.spec.nodeSets ?? []).map((set) => {
    const metadata = metadataOf(search, `-${set.name}`);
    const labels = { ...labelsOf(search), "elasticsearch.k8s.elastic.co/statefulset-name": metadata.name };
    const spec = {
      ...podsOf(search, set, labels),
      serviceName: metadata.name,
      podManagementPolicy: "Parallel",
      volumeClaimTemplates: set.volumeClaimTemplates ?? [DATA_CLAIM],
      persistentVolumeClaimRetentionPolicy: { whenDeleted: "Delete", whenScaled: "Delete" },
    };
    return { apiVersion: "apps/v1", kind: "StatefulSet", metadata, spec };
  });
  const services = [service(search, "-http", search.spec.http?.service?.spec), service(search, "-internal-http")];
  return [...services, service(search, "-transport", { ports: [{ port: 9300 }], clusterIP: "None" }), ...sets];
}

export function kibanaObjects(kibana: Kibana): Manifest[] {
  const spec = podsOf(kibana, kibana.spec, labelsOf(kibana));
  return [
    service(kibana, "-http", kibana.spec.http?.service?.spec),
    { apiVersion: "apps/v1", kind: "Deployment", metadata: metadataOf(kibana), spec },
  ];
}

/** Elastic's operator, ECK: it makes the pods, Services and Secrets, and reports green once every pod is ready. */
export function runElastic(world: World): void {
  const applied = new Set<string>();

  /** Resolves with how many pods are ready. */
  const deploy = async (owner: Resource, objects: readonly Manifest[]): Promise<number> => {
    const { uid, generation, namespace } = owner.metadata;
    if (!applied.has(`${uid}/${generation}`)) {
      try {
        for (const object of objects) await world.api.apply(object);
      } catch (error) {
        await world.record(
          owner,
          "Warning",
          "ReconciliationError",
          `Reconciliation error: ${(error as Error).message}`,
        );
        throw error;
      }
      applied.add(`${uid}/${generation}`);
    }
    const own = (pod: Pod): boolean => selects({ matchLabels: labelsOf(owner) }, pod.metadata.labels);
    return world.all<Pod>("Pod", namespace).filter(own).filter(isReady).length;
  };
  const secret = (owner: Resource, suffix: string, stringData: Labels): Promise<void> =>
    world.ensure({ apiVersion: "v1", kind: "Secret", metadata: metadataOf(owner, suffix), stringData });
  const report = (owner: Elasticsearch | Kibana, status: object): Promise<void> =>
    world.setStatus(owner, { ...status, version: owner.spec.version, observedGeneration: owner.metadata.generation });

  const runSearch = async (search: Elasticsearch): Promise<void> => {
    await secret(search, "-elastic-user", { elastic: randomBytes(12).toString("hex") });
    await secret(search, "-http-certs-public", { "ca.crt": "stand-in", "tls.crt": "stand-in" });
    const availableNodes = await deploy(search, elasticsearchObjects(search));
    const wanted = (search.spec.nodeSets ?? []).reduce((total, { count = 0 }) => total + count, 0);
    const green = wanted > 0 && availableNodes >= wanted;
    const state = green ? { health: "green", phase: "Ready" } : { health: "unknown", phase: "ApplyingChanges" };
    await report(search, { ...state, availableNodes });
  };
  const runKibana = async (kibana: Kibana): Promise<void> => {
    const { name, namespace = kibana.metadata.namespace } = kibana.spec.elasticsearchRef ?? {};
    const connected = !name || world.find<Elasticsearch>("Elasticsearch", name, namespace)?.status?.health === "green";
    const availableNodes = await deploy(kibana, kibanaObjects(kibana));
    await report(kibana, { health: connected && availableNodes > 0 ? "green" : "red", availableNodes });
  };

  world.control(["Elasticsearch", "Kibana", "Pod", "Secret"], () => {
    if (!isRunning(world, ELASTIC_OPERATOR)) return [];
    const live = <T extends Resource>(kind: keyof typeof PRODUCTS): T[] =>
      world.all<T>(kind).filter(({ metadata }) => !metadata.deletionTimestamp);
    return [...live<Elasticsearch>("Elasticsearch").map(runSearch), ...live<Kibana>("Kibana").map(runKibana)];
  });
}
