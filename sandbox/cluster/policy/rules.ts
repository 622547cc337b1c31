import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Container, Metadata, PodSpec, Resource, Selector, Service } from "../objects";

export type Effect = "deny" | "warn";
export type Workload = Resource<{
  replicas?: number;
  selector?: Selector;
  template: { metadata?: Partial<Metadata>; spec: PodSpec };
}>;

interface Rule {
  /** The name of its Gatekeeper constraint template. */
  readonly template: string;
  readonly kinds: readonly string[];
  /** @param services Those of the object's namespace, when it is a Service itself. */
  violations(object: Resource, services: readonly Service[]): string[];
  /** The same rule for a ValidatingAdmissionPolicy, which cannot look at other objects. */
  readonly cel?: { readonly expression: string; readonly message: string };
}

const PROBES = ["livenessProbe", "readinessProbe"] as const;
const PROBE_TYPES = ["httpGet", "tcpSocket", "exec"];
const REQUIRED_PROBES = 'Required probes: ["readinessProbe", "livenessProbe"]';
const RESERVED_LABEL = "kubernetes.azure.com";
const IN_TREE_DRIVERS = ["kubernetes.io/azure-disk", "kubernetes.io/azure-file"];

export const ALL_CONTAINERS = "(object.spec.containers + object.spec.?initContainers.orValue([]))";

export function containersOf(pod: Pick<Resource, "spec">): Container[] {
  const { containers = [], initContainers = [] } = pod.spec as Partial<PodSpec>;
  return [...containers, ...initContainers];
}

export function lacksRequests({ resources }: Container): boolean {
  return !resources?.requests?.cpu || !resources.requests.memory;
}

export function isSpread(pod: PodSpec): boolean {
  return !!pod.affinity?.podAntiAffinity || !!pod.topologySpreadConstraints?.length;
}

/** The other Services that have this one's selector and one of its ports. */
export function duplicatesOf(service: Service, services: readonly Service[], sameProtocol: boolean): Service[] {
  const { metadata, spec } = service;
  if (!spec.selector || spec.clusterIP === "None") return [];
  const portsOf = ({ ports = [] }: Service["spec"]): string[] =>
    ports.map(({ port, protocol = "TCP" }) => `${port} ${sameProtocol && protocol}`);
  return services
    .filter((other) => other.metadata.name !== metadata.name && other.spec.clusterIP !== "None")
    .filter((other) => isDeepStrictEqual({ ...other.spec.selector }, { ...spec.selector }))
    .filter((other) => portsOf(other.spec).some((port) => portsOf(spec).includes(port)));
}

/** Deployment Safeguards, in the order in which they load. */
const RULES = {
  latest: {
    template: "k8sazurev2containernolatestimage",
    kinds: ["Pod"],
    violations: (pod) =>
      containersOf(pod).flatMap(({ name, image }) => {
        if (image.endsWith(":latest")) return `Avoiding the latest tag for container: ${name} is a best practice`;
        return image.includes(":") ? [] : `Please specify an explicit version for container: ${name}`;
      }),
    cel: {
      expression: `${ALL_CONTAINERS}.all(c, c.image.contains(':') && !c.image.endsWith(':latest'))`,
      message: "Please specify an explicit version, other than latest, for each container",
    },
  },
  requests: {
    template: "k8sazurev1containerrequests",
    kinds: ["Pod"],
    violations: (pod) =>
      containersOf(pod)
        .filter(lacksRequests)
        .map(({ name }) => `container <${name}> has no resource requests`),
    cel: {
      expression: `${ALL_CONTAINERS}.all(c, ['cpu', 'memory'].all(r, r in c.?resources.?requests.orValue({})))`,
      message: "a container has no resource requests",
    },
  },
  probes: {
    template: "k8sazurev2containerenforceprobes",
    kinds: ["Pod"],
    violations: ({ metadata, spec }) =>
      (spec as PodSpec).containers.flatMap((container) =>
        PROBES.filter((probe) => !PROBE_TYPES.some((type) => type in (container[probe] ?? {}))).map(
          (probe) =>
            `Container <${container.name}> in your Pod <${metadata.name}> has no <${probe}>. ${REQUIRED_PROBES}`,
        ),
      ),
    cel: {
      expression: `object.spec.containers.all(c, ${PROBES.map((p) => `has(c.${p}) && !has(c.${p}.grpc)`).join(" && ")})`,
      message: `A container in your Pod lacks a probe. ${REQUIRED_PROBES}`,
    },
  },
  antiAffinity: {
    template: "k8sazurev1antiaffinityrules",
    // Azure lists ReplicationController too, but in the group `apps`, where it never matches.
    kinds: ["Deployment", "StatefulSet", "ReplicaSet"],
    violations: ({ kind, spec }) => {
      const { replicas = 1, template } = spec as Workload["spec"];
      if (replicas <= 1 || isSpread(template.spec)) return [];
      return [`${kind} with ${replicas} replicas should have podAntiAffinity or topologySpreadConstraints set`];
    },
    cel: {
      expression: `object.spec.replicas <= 1 || has(object.spec.template.spec.topologySpreadConstraints) ||
        object.spec.template.spec.?affinity.?podAntiAffinity.hasValue()`,
      message: "More than one replica should have podAntiAffinity or topologySpreadConstraints set",
    },
  },
  uniqueSelectors: {
    template: "k8sazurev1uniqueserviceselector",
    kinds: ["Service"],
    violations: (object, services) =>
      duplicatesOf(object as Service, services, true).map(
        ({ metadata }) => `same selector as service <${metadata.name}> in namespace <${metadata.namespace}>`,
      ),
  },
  restrictedLabels: {
    template: "k8sazurev1restrictedlabels",
    kinds: ["Pod", "Service", "Deployment", "StatefulSet", "ReplicaSet"],
    violations: ({ metadata: { labels = {} } }) =>
      RESERVED_LABEL in labels ? [`Label <{"${RESERVED_LABEL}"}> is reserved for AKS use only`] : [],
    cel: {
      expression: `!('${RESERVED_LABEL}' in object.metadata.?labels.orValue({}))`,
      message: `Label <${RESERVED_LABEL}> is reserved for AKS use only`,
    },
  },
  csiDriver: {
    template: "k8sazurev1enforcecsidriver",
    kinds: ["StorageClass"],
    violations: ({ metadata, provisioner = "" }: Resource & { provisioner?: string }) =>
      IN_TREE_DRIVERS.includes(provisioner)
        ? [`Storage class ${metadata.name} use intree provisioner ${provisioner} is not allowed`]
        : [],
    cel: {
      expression: `!(object.provisioner in ${JSON.stringify(IN_TREE_DRIVERS)})`,
      message: "The storage class uses an in-tree provisioner in place of a CSI driver",
    },
  },
} satisfies Record<string, Rule>;

export type RuleName = keyof typeof RULES;
/** The rules that are loaded, and what each does. */
export type Effects = Partial<Record<RuleName, Effect>>;

export const RULE_NAMES = Object.keys(RULES) as RuleName[];
export const ENFORCED: Effects = Object.fromEntries(RULE_NAMES.map((name) => [name, "deny"]));

export function ruleNamed(name: RuleName): Rule & { constraint: string } {
  const hash = createHash("sha256").update(name).digest("hex").slice(0, 20);
  return { ...RULES[name], constraint: `azurepolicy-${RULES[name].template.slice(0, 30)}-${hash}` };
}

/**
 * Gatekeeper's lines for an object and, if it is a workload, for the Pod that it would make. With `inCel`, a rule
 * that has CEL gives that one message.
 */
export function judge(
  object: Resource,
  effects: Effects,
  services: readonly Service[] = [],
  inCel = false,
): Record<Effect, string[]> {
  const lines: Record<Effect, string[]> = { deny: [], warn: [] };
  const pod = impliedPod(object);
  for (const name of RULE_NAMES) {
    const effect = effects[name];
    if (!effect) continue;
    const { kinds, violations, constraint, cel } = ruleNamed(name);
    const textsFor = (judged: Resource | undefined): string[] => {
      const found = judged && kinds.includes(judged.kind) ? violations(judged, services) : [];
      return inCel && cel && found.length > 0 ? [cel.message] : found;
    };
    const implied = textsFor(pod).map((text) => `[Implied by gatekeeper-expand-workloads] ${text}`);
    for (const text of [...textsFor(object), ...implied]) lines[effect].push(`[${constraint}] ${text}`);
  }
  return lines;
}

/** AKS's one known expansion has one source, `spec.template`, which a CronJob lacks: only its Jobs are judged. */
function impliedPod({ metadata, spec }: Resource): Resource | undefined {
  const { template } = (spec ?? {}) as Partial<Workload["spec"]>;
  const name = `${metadata.name}-pod`;
  return template && { apiVersion: "v1", kind: "Pod", metadata: { ...template.metadata, name }, spec: template.spec };
}
