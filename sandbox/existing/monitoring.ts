import type { Json } from "../arm/protocol";
import { LOG_WORKSPACE, METRICS_WORKSPACE } from "../arm/types/monitor";
import { clusterIdOf, type ExistingCluster, groupIdOf } from "./cluster";

export type Entry = readonly [id: string, body: Json];

/** az has a code for every region. Where the sandbox knows none, the region's name takes its place. */
const REGION_CODES: Readonly<Record<string, string>> = { eastus: "EUS", eastus2: "EUS2", westus2: "WUS2" };

function defaultGroups(cluster: ExistingCluster): Record<"logs" | "metrics", string> {
  const group = (suffix: string): string => groupIdOf(cluster, `DefaultResourceGroup-${suffix}`);
  return { logs: group(codeOf(cluster)), metrics: group(cluster.location) };
}

function codeOf({ location }: ExistingCluster): string {
  return REGION_CODES[location] ?? location.toUpperCase();
}

export function logWorkspaceOf(cluster: ExistingCluster): string {
  const name = `DefaultWorkspace-${cluster.subscriptionId}-${codeOf(cluster)}`;
  return `${defaultGroups(cluster).logs}/providers/${LOG_WORKSPACE}/${name}`;
}

/** The workspaces that az shares among a region's clusters, and the rules with which it sends this one's data there. */
export function monitoringOf(cluster: ExistingCluster): Entry[] {
  const { location, name } = cluster;
  const groups = defaultGroups(cluster);
  const beside = (type: string, named: string): string => `${groupIdOf(cluster)}/providers/Microsoft.${type}/${named}`;
  const logs = logWorkspaceOf(cluster);
  const metrics = `${groups.metrics}/providers/${METRICS_WORKSPACE}/DefaultAzureMonitorWorkspace-${location}`;
  const prometheus = `MSProm-${location}-${name}`;
  const endpoint = beside("Insights/dataCollectionEndpoints", prometheus.slice(0, 44).replaceAll("_", ""));

  const collect = (rule: string, association: string, properties: Json): Entry[] => {
    const dataCollectionRuleId = beside("Insights/dataCollectionRules", rule.slice(0, 64));
    const id = `${clusterIdOf(cluster)}/providers/Microsoft.Insights/dataCollectionRuleAssociations/${association}`;
    return [
      [dataCollectionRuleId, { location, kind: "Linux", properties }],
      [id, { properties: { dataCollectionRuleId } }],
    ];
  };
  const record = (group: string, rule: Json): Entry => [
    beside("AlertsManagement/prometheusRuleGroups", `${group}RecordingRulesRuleGroup-${name}`),
    {
      location,
      properties: { scopes: [metrics, clusterIdOf(cluster)], enabled: true, clusterName: name, rules: [rule] },
    },
  ];
  const [logStreams, metricStreams] = [["Microsoft-ContainerInsights-Group-Default"], ["Microsoft-PrometheusMetrics"]];
  return [
    [groups.logs, { location }],
    [logs, { location, properties: { sku: { name: "PerGB2018" }, retentionInDays: 30 } }],
    ...collect(`MSCI-${location}-${name}`, "ContainerInsightsExtension", {
      dataSources: {
        extensions: [{ name: "ContainerInsightsExtension", extensionName: "ContainerInsights", streams: logStreams }],
      },
      destinations: { logAnalytics: [{ name: "la-workspace", workspaceResourceId: logs }] },
      dataFlows: [{ streams: logStreams, destinations: ["la-workspace"] }],
    }),
    [groups.metrics, { location }],
    [metrics, { location }],
    [endpoint, { location, kind: "Linux" }],
    ...collect(prometheus, "ContainerInsightsMetricsExtension", {
      dataCollectionEndpointId: endpoint,
      dataSources: { prometheusForwarder: [{ name: "PrometheusDataSource", streams: metricStreams }] },
      destinations: { monitoringAccounts: [{ name: "MonitoringAccount1", accountResourceId: metrics }] },
      dataFlows: [{ streams: metricStreams, destinations: ["MonitoringAccount1"] }],
    }),
    // az makes more groups, with dozens of rules.
    record("Node", { record: "instance:node_load1:max", expression: "max by (instance) (node_load1)" }),
    record("Kubernetes", {
      record: "namespace:kube_pod_info:count",
      expression: "count by (namespace) (kube_pod_info)",
    }),
  ];
}
