import { HOSTNAME, quantity, type Container, type Resource, type ResourceRequirements } from "../objects";
import { isSpread, type Effects, type Workload } from "./rules";

const DEFAULT = { cpu: "500m", memory: "2Gi" };
const MINIMUM = { cpu: "100m", memory: "100Mi" };

const GIVEN_REQUESTS = ["Deployment", "StatefulSet", "DaemonSet", "Job"];
const GIVEN_SPREAD = ["Deployment", "StatefulSet", "ReplicaSet"];

/** Whether a mutator may rewrite it. A Deployment whose ReplicaSet was rewritten would make new ones without end. */
export function isMutable({ kind, metadata }: Resource): boolean {
  return GIVEN_REQUESTS.includes(kind) || (GIVEN_SPREAD.includes(kind) && !metadata.ownerReferences);
}

/** A workload's spec as AKS rewrites it. A rule that only warns has no mutator. */
export function mutate({ kind, spec }: Workload, effects: Effects): Workload["spec"] {
  const pod = { ...spec.template.spec };
  if (effects.requests === "deny" && GIVEN_REQUESTS.includes(kind)) {
    const repair = (container: Container): Container => ({ ...container, resources: repaired(container.resources) });
    pod.containers = pod.containers?.map(repair);
    pod.initContainers = pod.initContainers?.map(repair);
  }
  if (effects.antiAffinity === "deny" && GIVEN_SPREAD.includes(kind) && !isSpread(pod)) {
    const podAffinityTerm = { topologyKey: HOSTNAME, labelSelector: spec.selector };
    const podAntiAffinity = { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm }] };
    pod.affinity = { ...pod.affinity, podAntiAffinity };
    pod.topologySpreadConstraints = [{ ...podAffinityTerm, maxSkew: 1, whenUnsatisfiable: "ScheduleAnyway" }];
  }
  return { ...spec, template: { ...spec.template, spec: pod } };
}

function repaired(resources: ResourceRequirements = {}): ResourceRequirements {
  const requests = { ...resources.requests };
  const limits = { ...resources.limits };
  for (const name of ["cpu", "memory"] as const) {
    const raised = (value: string): string => (quantity(value) < quantity(MINIMUM[name]) ? MINIMUM[name] : value);
    const request = raised(requests[name] ?? limits[name] ?? DEFAULT[name]);
    const limit = raised(limits[name] ?? request);
    requests[name] = quantity(request) > quantity(limit) ? limit : request;
    // A lone memory request is given no limit.
    if (name === "cpu" || limits.memory || !resources.requests?.memory) limits[name] = limit;
  }
  return { ...resources, requests, limits };
}
