import { PROTECTED_NAMESPACES } from "../../lib/model/reserved";
import { type AlertRule, anyOf } from "./alert-rule";

// Azure keeps only some of the series of kube-state-metrics and the kubelet. A rule on any other would never fire.

/** Leaves out the namespaces in which only AKS can fix anything. */
const NOT_OF_AKS = `{namespace!~"${PROTECTED_NAMESPACES.join("|")}"}`;

/** By kind, the series of the pods that are wanted, and of those that serve. Azure drops kube_statefulset_replicas. */
const REPLICAS = {
  deployment: ["spec_replicas", "status_replicas_available"],
  statefulset: ["status_replicas", "status_replicas_ready"],
  daemonset: ["status_desired_number_scheduled", "status_number_ready"],
};

/** The workloads for which a condition holds, with the label `workload` as kubectl takes it. */
function workloads(ours: string, condition: (wanted: string, serving: string) => string): string {
  const ofEachKind = Object.entries(REPLICAS).map(([kind, series]) => {
    const [wanted = "", serving = ""] = series.map((name) => `kube_${kind}_${name}`);
    return `label_replace(${condition(wanted + ours, serving)}, "workload", "${kind}/$1", "${kind}", "(.*)")`;
  });
  return `max by (namespace, workload) (${anyOf(ofEachKind)})`;
}

/** Counts restarts, since Azure drops the series that would show an init container or a sidecar in CrashLoopBackOff. */
function restarting(ours: string, kind: string): string {
  const restarts = `kube_pod_${kind}_status_restarts_total`;
  return `increase(${restarts}${ours}[30m]) >= 3 and increase(${restarts}[10m]) > 0`;
}

function volumesWithLessFreeThan(ours: string, share: number): string {
  const stats = "kubelet_volume_stats";
  const shares = [
    `${stats}_available_bytes${ours} / ${stats}_capacity_bytes`,
    `${stats}_inodes_free${ours} / ${stats}_inodes`,
  ];
  return `min by (namespace, persistentvolumeclaim) (${anyOf(shares.map((free) => `${free} < ${share}`))})`;
}

/** @param namespaces The only ones to watch, on a cluster that also runs what others own. */
export function appRules(environment: string, namespaces?: readonly string[]): AlertRule[] {
  const ours = namespaces ? `{namespace=~"${namespaces.toSorted().join("|")}"}` : NOT_OF_AKS;
  const workload = "{{ $labels.workload }} in {{ $labels.namespace }}";
  const inspect = `drydock status ${environment}; kubectl describe -n {{ $labels.namespace }} {{ $labels.workload }}`;
  const volume = "The volume {{ $labels.persistentvolumeclaim }} in {{ $labels.namespace }}";
  const grow = `raise the database's storage or the app's volumes in the file, then drydock up ${environment}`;
  const collector = "kubectl get pods -n kube-system | grep ama-metrics";
  return [
    {
      name: "CrashLoop",
      expression: `max by (namespace, pod, container) (${anyOf(["container", "init_container"].map((kind) => restarting(ours, kind)))})`,
      forMinutes: 15,
      severity: 2,
      summary: "The container {{ $labels.container }} of {{ $labels.pod }} in {{ $labels.namespace }} keeps restarting",
      next: "kubectl logs -n {{ $labels.namespace }} {{ $labels.pod }} -c {{ $labels.container }} --previous",
    },
    {
      name: "AppUnavailable",
      expression: workloads(ours, (wanted, serving) => `${wanted} > 0 and ${serving} == 0`),
      forMinutes: 10,
      severity: 1,
      summary: `${workload} has no pod that is ready`,
      next: inspect,
    },
    {
      name: "AppDegraded",
      expression: workloads(ours, (wanted, serving) => `${wanted} > ${serving} and ${serving} > 0`),
      forMinutes: 30,
      severity: 2,
      summary: `${workload} has fewer ready pods than it should`,
      next: inspect,
    },
    {
      name: "VolumeFilling",
      expression: volumesWithLessFreeThan(ours, 0.15),
      forMinutes: 15,
      severity: 2,
      summary: `${volume} has under 15% of its space or inodes left`,
      next: grow,
    },
    {
      name: "VolumeFull",
      expression: volumesWithLessFreeThan(ours, 0.05),
      forMinutes: 2,
      severity: 1,
      summary: `${volume} has under 5% of its space or inodes left`,
      next: grow,
    },
    {
      name: "ClusterMetricsMissing",
      expression: "absent(kube_namespace_status_phase)",
      forMinutes: 30,
      severity: 1,
      summary: "No metrics arrive from the cluster, so other alerts cannot fire",
      next: `drydock status ${environment}; ${collector}`,
    },
    {
      name: "VolumeMetricsMissing",
      // A cluster that runs nothing of ours may have no node whose kubelet is scraped.
      expression: `count(kube_pod_container_status_running${ours} == 1) unless on () kubelet_running_pods`,
      forMinutes: 30,
      severity: 2,
      summary: "No metrics arrive from the nodes, so a full volume would go unnoticed",
      next: collector,
    },
  ];
}
