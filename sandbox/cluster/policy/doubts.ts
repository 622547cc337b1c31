import type { PodSpec, Resource, Service } from "../objects";
import { containersOf, isSpread, lacksRequests, duplicatesOf, type Workload } from "./rules";

export const READABLE_HOST_PATHS = ["/var/log", "/hostfs"];
export const DOUBTED_SYSCTLS = ["net.ipv4.tcp_rmem", "net.ipv4.tcp_wmem"];

/** Warnings for what the sandbox lets through although AKS's sources disagree about it, or are silent. */
export function doubtsAbout(object: Resource, services: readonly Service[]): string[] {
  const { jobTemplate, template } = (object.spec ?? {}) as Partial<Workload["spec"]> & { jobTemplate?: Workload };
  const pod = object.kind === "Pod" ? object : (jobTemplate?.spec.template ?? template);
  const labels = Object.keys({ ...object.metadata.labels, ...pod?.metadata?.labels });
  const doubts = {
    "a label under kubernetes.azure.com/": labels.some((key) => key.startsWith("kubernetes.azure.com/")),
    "a second Service whose port differs only in its protocol":
      object.kind === "Service" && duplicatesOf(object as Service, services, false).length > 0,
    ...(pod && doubtsAboutPods(object as Workload, pod.spec as PodSpec)),
  };
  const seen = Object.entries(doubts).filter(([, applies]) => applies);
  return seen.map(([what]) => `the sandbox cannot tell whether AKS admits ${what}`);
}

function doubtsAboutPods({ kind, spec }: Workload, pod: PodSpec): Record<string, boolean | undefined> {
  const containers = containersOf({ spec: pod });
  const handlers = containers.flatMap(({ livenessProbe, readinessProbe, startupProbe, lifecycle }) => [
    ...[livenessProbe, readinessProbe, startupProbe],
    ...Object.values(lifecycle ?? {}),
  ]) as (Partial<Record<"httpGet" | "tcpSocket", { host?: string }>> | undefined)[];
  const sysctls = pod.securityContext?.sysctls ?? [];
  const writes = (volume: string): boolean =>
    containers.some(({ volumeMounts }) => volumeMounts?.some(({ name, readOnly }) => name === volume && !readOnly));
  return {
    "an image with a registry's port and no tag": containers.some(({ image }) => /:\d+\/[^:@]+$/.test(image)),
    "a CronJob without requests": kind === "CronJob" && containers.some(lacksRequests),
    "a memory limit without a request": containers.some(
      ({ resources }) => resources?.limits?.memory && !resources.requests?.memory,
    ),
    "a ReplicaSet that nothing spreads": kind === "ReplicaSet" && (spec.replicas ?? 1) > 1 && !isSpread(pod),
    "a probe or a hook with a host": handlers.some((handler) => handler?.httpGet?.host || handler?.tcpSocket?.host),
    [`the sysctls ${DOUBTED_SYSCTLS.join(" and ")}`]: sysctls.some(({ name }) => DOUBTED_SYSCTLS.includes(name)),
    "this hostPath volume": pod.volumes?.some(
      ({ name, hostPath }) => hostPath && (!READABLE_HOST_PATHS.includes(hostPath.path) || writes(name)),
    ),
  };
}
