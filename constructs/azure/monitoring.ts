import { LogAnalyticsWorkspace } from "@cdktf/provider-azurerm/lib/log-analytics-workspace";
import { MonitorDataCollectionEndpoint } from "@cdktf/provider-azurerm/lib/monitor-data-collection-endpoint";
import { MonitorDataCollectionRule } from "@cdktf/provider-azurerm/lib/monitor-data-collection-rule";
import { MonitorDataCollectionRuleAssociation } from "@cdktf/provider-azurerm/lib/monitor-data-collection-rule-association";
import { MonitorDiagnosticSetting } from "@cdktf/provider-azurerm/lib/monitor-diagnostic-setting";
import { MonitorWorkspace } from "@cdktf/provider-azurerm/lib/monitor-workspace";
import { dependable } from "cdktf";
import type { Construct } from "constructs";
import { UserError } from "../../lib/errors";
import type { LogSettings } from "../../lib/model/environment";
import { AUDIT_SETTING } from "../../lib/model/marks";
import { LEAST_DAILY_CAP_GB } from "../../lib/model/monitoring";
import { Component } from "../terraform/component";
import { json } from "../terraform/text";
import type { AksAutomatic } from "./aks-automatic";
import { inGroup, type InGroupProps } from "./in-group";

const METRIC_STREAMS = ["Microsoft-PrometheusMetrics"];
const LOG_STREAMS = ["Microsoft-ContainerLogV2", "Microsoft-KubeEvents", "Microsoft-KubePodInventory"];

const dataCollectionSettings = { interval: "1m", namespaceFilteringMode: "Off", enableContainerLogV2: true };
const CONTAINER_INSIGHTS = {
  name: "ContainerInsightsExtension",
  extensionName: "ContainerInsights",
  extensionJson: json({ dataCollectionSettings }),
  streams: LOG_STREAMS,
};

export interface MonitoringProps extends InGroupProps, LogSettings {
  readonly names: Readonly<
    Record<"logAnalytics" | "monitorWorkspace" | "collectionEndpoint" | "metricsRule" | "logsRule", string>
  >;
  /** @internal The cluster is somebody else's. Its logs stay its owner's, and what is attached has a name of our own. */
  readonly shared?: { readonly metrics: boolean; readonly auditSetting: string };
}

/** Log Analytics and Managed Prometheus. The cluster's own switches send nothing without these collection rules. */
export class Monitoring extends Component {
  readonly logAnalyticsWorkspaceId: string;
  readonly monitorWorkspaceId: string;
  private readonly rules: Record<string, MonitorDataCollectionRule> = {};
  private readonly audit: boolean;
  private readonly shared: MonitoringProps["shared"];

  constructor(scope: Construct, id: string, props: MonitoringProps) {
    super(scope, id);
    const { names, dailyCapGb, audit = false, shared } = props;
    if (dailyCapGb !== undefined && !(dailyCapGb >= LEAST_DAILY_CAP_GB)) {
      throw new UserError(`${this.node.path}: dailyCapGb must be at least ${LEAST_DAILY_CAP_GB}, not ${dailyCapGb}`, {
        next: "raise it, or leave it out to have no cap",
      });
    }
    const common = inGroup(props);
    const logs = new LogAnalyticsWorkspace(this, "logs", {
      ...common,
      name: names.logAnalytics,
      retentionInDays: 30,
      dailyQuotaGb: dailyCapGb,
    });
    const metrics = new MonitorWorkspace(this, "metrics", { ...common, name: names.monitorWorkspace });
    this.audit = audit;
    this.shared = shared;
    this.logAnalyticsWorkspaceId = logs.id;
    this.monitorWorkspaceId = metrics.id;
    if (shared && !shared.metrics) return;

    const endpoint = new MonitorDataCollectionEndpoint(this, "endpoint", {
      ...common,
      name: names.collectionEndpoint,
      kind: "Linux",
    });
    this.rules.metrics = new MonitorDataCollectionRule(this, "metrics-rule", {
      ...common,
      name: names.metricsRule,
      kind: "Linux",
      dataCollectionEndpointId: endpoint.id,
      dataSources: { prometheusForwarder: [{ name: "PrometheusDataSource", streams: METRIC_STREAMS }] },
      destinations: { monitorAccount: [{ name: "metrics", monitorAccountId: metrics.id }] },
      dataFlow: [{ streams: METRIC_STREAMS, destinations: ["metrics"] }],
    });
    if (shared) return;
    this.rules.logs = new MonitorDataCollectionRule(this, "logs-rule", {
      ...common,
      name: names.logsRule,
      dataSources: { extension: [CONTAINER_INSIGHTS] },
      destinations: { logAnalytics: [{ name: "logs", workspaceResourceId: logs.id }] },
      dataFlow: [{ streams: LOG_STREAMS, destinations: ["logs"] }],
    });
  }

  /** Collects the cluster's metrics and logs. */
  collectFrom(cluster: AksAutomatic): void {
    const { shared } = this;
    for (const [kind, rule] of Object.entries(this.rules)) {
      // The portal looks for Container Insights under this name.
      const usualName = kind === "logs" ? CONTAINER_INSIGHTS.name : "ContainerInsightsMetricsExtension";
      // Azure refuses the rule until a new workspace has its tables, and the cluster takes longer than they do.
      if (kind === "logs") rule.dependsOn = [...(rule.dependsOn ?? []), dependable(cluster.created)];
      new MonitorDataCollectionRuleAssociation(this, `${kind}-of-${cluster.node.id}`, {
        name: shared ? rule.nameInput : usualName,
        targetResourceId: cluster.id,
        dataCollectionRuleId: rule.id,
        dependsOn: [cluster.created],
      });
    }
    if (!this.audit) return;
    new MonitorDiagnosticSetting(this, `audit-of-${cluster.node.id}`, {
      name: shared?.auditSetting ?? AUDIT_SETTING,
      targetResourceId: cluster.id,
      logAnalyticsWorkspaceId: this.logAnalyticsWorkspaceId,
      // A table of its own, with a column for each field, in place of text in AzureDiagnostics.
      logAnalyticsDestinationType: "Dedicated",
      // kube-audit adds every get and list, which would use up the daily cap.
      enabledLog: [{ category: "kube-audit-admin" }],
      dependsOn: [cluster.created],
    });
  }
}
