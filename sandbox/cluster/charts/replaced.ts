import { createHash } from "node:crypto";
import type { Patch } from "../../../lib/model/patch";
import { isRecord, unique } from "../../../lib/records";
import { field, listField, type Json } from "../../arm/protocol";
import { assumedDefinition, type AssumedKind } from "../crds";
import { helm, NAMESPACE, podTemplate, PORT, selectorOf, service, serviceAccount, workload } from "./template";
import type { Chart, Component } from "./template";

/** What the project's files say of one release of a remote chart. A stand-in cannot know better. */
export interface Release {
  readonly namespace: string;
  readonly name: string;
  readonly service: { readonly name: string; readonly port: number };
  readonly patches: readonly Patch[];
  /** That of its `identity`. */
  readonly serviceAccount?: string;
  readonly hasPool: boolean;
  /** The custom kinds that its dependants use, and that nothing else can have defined. */
  readonly kinds: readonly AssumedKind[];
}

const RELEASE = helm(".Release.Name");
const PROBES = ["livenessProbe", "readinessProbe"];
const HANDLERS = {
  httpGet: { port: PORT },
  exec: { command: ["true"] },
  grpc: { port: PORT },
  tcpSocket: { port: PORT },
};
const IN_TEMPLATE = "spec.template.spec";
const RBAC = "rbac.authorization.k8s.io";

function roleBinding(kind: string): Json {
  return { apiVersion: `${RBAC}/v1`, roleRef: { apiGroup: RBAC, kind, name: "stand-in" } };
}

/** The least that the API server takes of each kind that holds no pods. */
const SMALLEST: Readonly<Record<string, Json>> = {
  ConfigMap: { apiVersion: "v1" },
  Secret: { apiVersion: "v1" },
  ServiceAccount: { apiVersion: "v1" },
  PersistentVolumeClaim: {
    apiVersion: "v1",
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
  },
  PodDisruptionBudget: { apiVersion: "policy/v1", spec: {} },
  HorizontalPodAutoscaler: {
    apiVersion: "autoscaling/v2",
    spec: { maxReplicas: 100, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: RELEASE } },
  },
  NetworkPolicy: { apiVersion: "networking.k8s.io/v1", spec: { podSelector: {} } },
  Ingress: {
    apiVersion: "networking.k8s.io/v1",
    spec: { defaultBackend: { service: { name: "stand-in", port: { number: 80 } } } },
  },
  Role: { apiVersion: `${RBAC}/v1` },
  ClusterRole: { apiVersion: `${RBAC}/v1` },
  RoleBinding: roleBinding("Role"),
  ClusterRoleBinding: roleBinding("ClusterRole"),
  MutatingWebhookConfiguration: { apiVersion: "admissionregistration.k8s.io/v1" },
  ValidatingWebhookConfiguration: { apiVersion: "admissionregistration.k8s.io/v1" },
  HTTPRoute: { apiVersion: "gateway.networking.k8s.io/v1", spec: {} },
  AuthorizationPolicy: { apiVersion: "security.istio.io/v1", spec: {} },
  PeerAuthentication: { apiVersion: "security.istio.io/v1", spec: {} },
  RequestAuthentication: { apiVersion: "security.istio.io/v1", spec: {} },
  DestinationRule: { apiVersion: "networking.istio.io/v1", spec: { host: "stand-in" } },
  VirtualService: { apiVersion: "networking.istio.io/v1", spec: {} },
};
const WORKLOADS = ["Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"];

/** The kinds that a stand-in can hold for a patch to find. */
export const HELD_KINDS = ["Service", ...WORKLOADS, ...Object.keys(SMALLEST)];

function itemsAt(changes: readonly unknown[], path: string): Json[] {
  return changes.flatMap((change) => listField<unknown>(change, path)).filter(isRecord);
}

function namesOf(items: readonly Json[]): string[] {
  return unique(items.flatMap(({ name }) => (typeof name === "string" ? name : [])));
}

/** The items that a patch removes by name, which must be there first. */
function removedFrom(changes: readonly unknown[], list: string): Json[] {
  return namesOf(itemsAt(changes, list).filter(({ $patch }) => $patch)).map((name) => ({ name }));
}

/** The names that a list must have, with one more if the patches name none that stays. */
function namesOr(items: readonly Json[], otherwise: string): string[] {
  const stays = namesOf(items.filter(({ $patch }) => !$patch)).length > 0;
  return stays ? namesOf(items) : unique([otherwise, ...namesOf(items)]);
}

/** A probe may have one handler only, so it starts with the one that is about to be merged into it. */
function probeFor(changes: readonly Json[], probe: string): Json {
  const handlers = Object.keys(HANDLERS) as (keyof typeof HANDLERS)[];
  const [handler = "tcpSocket"] = changes.flatMap((change) =>
    handlers.filter((each) => field(change, `${probe}.${each}`)),
  );
  return { [handler]: HANDLERS[handler] };
}

/** The containers and volumes that the patches of a pod count on. */
function podFor({ image }: Component, changes: readonly unknown[]): Json {
  const [main, init] = [itemsAt(changes, "containers"), itemsAt(changes, "initContainers")];
  const containers = (items: readonly Json[], otherwise: string, always: readonly string[]): Json[] =>
    namesOr(items, otherwise).map((name) => {
      const own = items.filter((item) => (item.name ?? name) === name);
      const probes = [...PROBES, "startupProbe"].filter((it) => always.includes(it) || own.some((item) => item[it]));
      const resources = helm(".Values.resources");
      const lists = ["env", "ports", "volumeMounts"].map((list) => [list, removedFrom(own, list)]);
      return {
        name,
        image,
        resources,
        ...Object.fromEntries(lists),
        ...Object.fromEntries(probes.map((probe) => [probe, probeFor(own, probe)])),
      };
    });
  const mounted = namesOf([...itemsAt([...main, ...init], "volumeMounts"), ...removedFrom(changes, "volumes")]);
  return {
    containers: containers(main, "main", PROBES),
    initContainers: init.length > 0 ? containers(init, "init", []) : undefined,
    volumes: mounted.map((name) => ({ name })),
  };
}

function workloadOf(kind: string, app: Component, changes: readonly Json[], serviceAccountName?: string): object {
  const path = kind === "CronJob" ? `spec.jobTemplate.${IN_TEMPLATE}` : IN_TEMPLATE;
  const pod = {
    ...podFor(
      app,
      changes.map((change) => field(change, path)),
    ),
    serviceAccountName,
  };
  if (!kind.endsWith("Job")) return workload(kind, app, pod);
  const job = { template: podTemplate(app, { ...pod, restartPolicy: "Never" }) };
  const spec = kind === "Job" ? job : { schedule: "0 0 1 1 *", jobTemplate: { spec: job } };
  return { apiVersion: "batch/v1", kind, metadata: { name: app.name, namespace: NAMESPACE }, spec };
}

function serviceOf(app: Component, name: string, { service: own }: Release, changes: readonly Json[]): object {
  const names = namesOr(itemsAt(changes, "spec.ports"), "main");
  const ports = names.map((each, index) => ({
    name: each,
    port: own.port + index,
    targetPort: PORT,
  }));
  // Safeguards refuses a second Service with the same selector.
  const spec = { selector: name === own.name ? selectorOf(app) : undefined, ports };
  return { ...service(app, name, own.port), spec };
}

/** One Deployment and Service, and whatever else the release's patches and identity name. */
function objectsOf(main: Component, release: Release): object[] {
  const { patches, serviceAccount: account } = release;
  const named = [
    { kind: "Deployment", name: release.name },
    { kind: "Service", name: release.service.name },
    ...(account ? [{ kind: "ServiceAccount", name: account }] : []),
    ...patches.flatMap(({ kind, name }) => (name === undefined ? [] : { kind, name })),
  ];
  const unnamed = patches.filter(({ kind }) => !named.some((each) => each.kind === kind));
  const wanted = [...named, ...unnamed.map(({ kind }) => ({ kind, name: release.name }))];
  const distinct = new Map(
    wanted.filter(({ kind }) => HELD_KINDS.includes(kind)).map((each) => [`${each.kind}/${each.name}`, each]),
  );

  return [...distinct].map(([key, { kind, name }], index) => {
    const changes = patches.filter((it) => it.kind === kind && (it.name ?? name) === name).map(({ merge }) => merge);
    if (kind === "Service") return serviceOf(main, name, release, changes);
    if (kind === "ServiceAccount") return serviceAccount(name);
    if (!WORKLOADS.includes(kind)) return { ...SMALLEST[kind], kind, metadata: { name } };
    const app = index === 0 ? main.app : createHash("sha256").update(key).digest("hex").slice(0, 12);
    return workloadOf(kind, { ...main, name, app }, changes, account);
  });
}

/** What takes the place of a chart that the sandbox knows nothing of. */
export function replacedChart(chart: string, releases: readonly Release[]): Chart {
  const image = `stand-in.example/${chart}:1`;
  const main: Component = { name: RELEASE, app: chart, image, probes: ["livenessProbe", "readinessProbe"] };
  const own = '(printf "%s/%s" .Release.Namespace .Release.Name)';
  const keyOf = ({ namespace, name }: Release): string => `"${namespace}/${name}"`;
  const unlisted = `not (has ${own} (list ${releases.map(keyOf).join(" ")}))`;
  return {
    values: { serviceAccount: {} },
    unmanagedCrds: releases.flatMap(({ kinds }) => kinds.map(assumedDefinition)),
    objects: [
      ...[workload("Deployment", main), service(main, RELEASE, 80)].map((object) => ({ when: unlisted, object })),
      ...releases.flatMap((it) => objectsOf(main, it).map((object) => ({ when: `eq ${own} ${keyOf(it)}`, object }))),
    ],
  };
}
