import { randomBytes } from "node:crypto";
import { HOSTNAME, ownedBy } from "../../objects";
import type { Container, Labels, Manifest, Metadata, PodSpec } from "../../objects";
import { serverRefusal } from "./server";
import {
  CLAIM_STATUS,
  CLUSTER,
  DEFAULT_IMAGE,
  INSTANCE_NAME,
  INSTANCE_ROLE,
  JOB_ROLE,
  POD_PATCH,
  POD_ROLE,
  POD_SPEC,
  SIDECAR,
} from "./types";
import type { Database, ObjectStore } from "./types";

const PORT = 5432;

function metadataOf(database: Database, name: string, labels: Labels = {}, annotations: Labels = {}): Metadata {
  const { metadata, spec } = database;
  return {
    name,
    namespace: metadata.namespace,
    ownerReferences: ownedBy(database),
    annotations: { ...spec.inheritedMetadata?.annotations, ...annotations },
    labels: {
      ...spec.inheritedMetadata?.labels,
      "app.kubernetes.io/name": "postgresql",
      "app.kubernetes.io/instance": metadata.name,
      "app.kubernetes.io/managed-by": "cloudnative-pg",
      [CLUSTER]: metadata.name,
      ...labels,
    },
  };
}

export function serviceAccount(database: Database): Manifest {
  const { labels, annotations } = database.spec.serviceAccountTemplate?.metadata ?? {};
  const metadata = metadataOf(database, database.metadata.name, labels, annotations);
  return { apiVersion: "v1", kind: "ServiceAccount", metadata };
}

export function applicationSecret(database: Database): Manifest {
  const { name, namespace } = database.metadata;
  const { initdb, recovery } = database.spec.bootstrap ?? {};
  const { database: dbname = "app", owner: user = dbname } = initdb ?? recovery ?? {};
  const password = randomBytes(24).toString("hex");
  const host = `${name}-rw`;
  const addresses = (prefix: string, suffix: string): Labels => {
    const address = `${host}.${namespace}${suffix}:${PORT}/${dbname}`;
    return {
      [`${prefix}uri`]: `postgresql://${user}:${password}@${address}`,
      [`${prefix}jdbc-uri`]: `jdbc:postgresql://${address}?password=${password}&user=${user}`,
    };
  };
  const pgpass = `${[host, PORT, dbname, user, password].join(":")}\n`;
  const parts = { username: user, user, password, dbname, host, port: String(PORT), pgpass };
  return {
    apiVersion: "v1",
    kind: "Secret",
    metadata: metadataOf(database, `${name}-app`, { "cnpg.io/reload": "true", "cnpg.io/userType": "app" }),
    type: "kubernetes.io/basic-auth",
    stringData: { ...parts, ...addresses("", ""), ...addresses("fqdn-", ".svc.cluster.local") },
  };
}

export function services(database: Database): Manifest[] {
  const { name } = database.metadata;
  const selectors = {
    rw: { [INSTANCE_ROLE]: "primary" },
    ro: { [INSTANCE_ROLE]: "replica" },
    r: { [POD_ROLE]: "instance" },
  };
  return Object.entries(selectors).map(([suffix, selector]) => ({
    apiVersion: "v1",
    kind: "Service",
    metadata: metadataOf(database, `${name}-${suffix}`),
    spec: { selector: { [CLUSTER]: name, ...selector }, ports: [{ name: "postgres", port: PORT }] },
  }));
}

/** The primary may never be evicted, and the replicas one at a time. */
export function budgets(database: Database): Manifest[] {
  const { metadata, spec } = database;
  const budget = (name: string, role: string, minAvailable: number): Manifest => ({
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: metadataOf(database, name),
    spec: { minAvailable, selector: { matchLabels: { [CLUSTER]: metadata.name, [INSTANCE_ROLE]: role } } },
  });
  if (spec.enablePDB === false) return [];
  const replicas = spec.instances < 3 ? [] : [budget(metadata.name, "replica", spec.instances - 2)];
  return [budget(`${metadata.name}-primary`, "primary", 1), ...replicas];
}

export function claim(database: Database, instance: string): Manifest {
  const { size, storageClass } = database.spec.storage ?? {};
  const labels = { [INSTANCE_NAME]: instance, "cnpg.io/pvcRole": "PG_DATA" };
  const metadata = metadataOf(database, instance, labels, { [CLAIM_STATUS]: "initializing" });
  const resources = { requests: { storage: size } };
  const spec = { accessModes: ["ReadWriteOnce"], storageClassName: storageClass, resources };
  return { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata, spec };
}

/** Fills an instance's volume. It has no probes, which is what the exemption is for. */
export function bootstrapJob(
  database: Database,
  instance: string,
  role: string,
  store?: ObjectStore,
  fails = false,
): Manifest {
  const metadata = metadataOf(database, `${instance}-${role}`, { [INSTANCE_NAME]: instance, [JOB_ROLE]: role });
  const spec = podSpec(database, instance, { name: role, command: [fails ? "false" : "/controller/manager"] }, store);
  const template = {
    metadata: { labels: metadata.labels, annotations: metadata.annotations },
    spec: { ...spec, restartPolicy: "Never" },
  };
  return { apiVersion: "batch/v1", kind: "Job", metadata, spec: { template } };
}

/** A bare Pod, which AKS's mutators leave alone. */
export function instancePod(database: Database, instance: string, primary: boolean, store?: ObjectStore): Manifest {
  const probe = (path: string): object => ({ httpGet: { path, port: 8000 } });
  const probes = { livenessProbe: probe("/healthz"), readinessProbe: probe("/readyz") };
  const spec = patched(database, podSpec(database, instance, { name: "postgres", ...probes }, store));
  const command = serverRefusal(database) ? ["false"] : undefined;
  const role = primary ? "primary" : "replica";
  const labels = { [INSTANCE_NAME]: instance, [POD_ROLE]: "instance", [INSTANCE_ROLE]: role };
  const metadata = metadataOf(database, instance, labels, { [POD_SPEC]: JSON.stringify(spec) });
  const containers = spec.containers.map((container) => ({ ...container, command }));
  return { apiVersion: "v1", kind: "Pod", metadata, spec: { ...spec, containers } };
}

/** Only whole fields of the spec are modelled. Upstream reads the result over the old pod, so `remove` does nothing. */
function patched({ metadata }: Database, spec: PodSpec): PodSpec {
  const steps = JSON.parse(metadata.annotations?.[POD_PATCH] ?? "[]") as { op: string; path: string; value: unknown }[];
  const fields = steps.flatMap(({ op, path, value }) => {
    const [, field] = /^\/spec\/(\w+)$/.exec(path) ?? [];
    return field && (op === "add" || op === "replace") ? [[field, value ?? undefined] as const] : [];
  });
  return { ...spec, ...Object.fromEntries(fields) };
}

function podSpec(database: Database, instance: string, main: Omit<Container, "image">, store?: ObjectStore): PodSpec {
  const { imageName: image = DEFAULT_IMAGE, resources, affinity = {}, topologySpreadConstraints } = database.spec;
  const sidecar = store && {
    name: SIDECAR,
    image: "ghcr.io/cloudnative-pg/plugin-barman-cloud-sidecar:v0.13.0",
    restartPolicy: "Always",
    resources: store.spec.instanceSidecarConfiguration?.resources,
  };
  const bootstrap = { name: "bootstrap-controller", image: "ghcr.io/cloudnative-pg/cloudnative-pg:1.30.0", resources };
  const podAffinityTerm = {
    topologyKey: affinity.topologyKey || HOSTNAME,
    labelSelector: { matchLabels: { [CLUSTER]: database.metadata.name, [POD_ROLE]: "instance" } },
  };
  const podAntiAffinity =
    affinity.podAntiAffinityType === "required"
      ? { requiredDuringSchedulingIgnoredDuringExecution: [podAffinityTerm] }
      : { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm }] };
  const apart = affinity.enablePodAntiAffinity !== false && { podAntiAffinity };
  return {
    serviceAccountName: database.metadata.name,
    initContainers: sidecar ? [bootstrap, sidecar] : [bootstrap],
    containers: [{ ...main, image, resources }],
    volumes: [{ name: "pgdata", persistentVolumeClaim: { claimName: instance } }],
    nodeSelector: affinity.nodeSelector,
    tolerations: affinity.tolerations,
    topologySpreadConstraints,
    affinity: { nodeAffinity: affinity.nodeAffinity, ...apart },
  };
}
