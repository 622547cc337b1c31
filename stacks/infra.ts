import { ResourceGroup } from "@cdktf/provider-azurerm/lib/resource-group";
import { TerraformOutput } from "cdktf";
import type { Construct } from "constructs";
import { AksAutomatic } from "../constructs/azure/aks-automatic";
import { Alerts } from "../constructs/azure/alerts";
import { AttachedCluster } from "../constructs/azure/attached-cluster";
import { BackupStorage } from "../constructs/azure/backup-storage";
import { Grafana } from "../constructs/azure/grafana";
import { KeyVault } from "../constructs/azure/key-vault";
import { Monitoring } from "../constructs/azure/monitoring";
import { WorkloadIdentity } from "../constructs/azure/workload-identity";
import { describeAs } from "../constructs/terraform/describe";
import { literalMap } from "../constructs/terraform/text";
import { needsOf } from "../lib/model/cluster-needs";
import { AUDIT_SETTING } from "../lib/model/marks";
import type { Model } from "../lib/model/model";
import { monitoredOf, usesMetrics } from "../lib/model/monitoring";
import { nameOnCluster } from "../lib/model/names";
import { providersOf } from "../lib/model/rights";
import { LayerStack } from "./layer-stack";

/** Everything that a Contributor can make. */
export class InfraStack extends LayerStack {
  /** Whatever is in it is deleted with it. */
  readonly resourceGroup: ResourceGroup;
  /** With `cluster.existing` it makes nothing, and `created` is the check of that cluster. */
  readonly cluster: AksAutomatic;
  readonly monitoring: Monitoring;
  /** If the file has `alerts`. */
  readonly alerts?: Alerts;

  constructor(scope: Construct, model: Model) {
    super(scope, model, "infra", providersOf(model.environment));
    const { environment, names } = model;
    const { location, subscriptionId, tenantId, cluster, network } = environment;

    const { existing } = cluster;
    const { tags } = this;

    this.resourceGroup = new ResourceGroup(this, "group", {
      name: names.resourceGroup,
      location,
      tags: literalMap(tags),
      lifecycle: environment.protect ? { preventDestroy: true } : undefined,
    });
    const inGroup = { resourceGroup: this.resourceGroup, tags };
    const monitoring = (this.monitoring = new Monitoring(this, "monitoring", {
      ...inGroup,
      ...environment.logs,
      names,
      shared: existing && {
        metrics: usesMetrics(environment),
        auditSetting: nameOnCluster(environment, AUDIT_SETTING),
      },
    }));
    this.cluster = existing
      ? new AttachedCluster(this, "cluster", { ...inGroup, subscriptionId, existing, needs: needsOf(model) })
      : new AksAutomatic(this, "cluster", {
          ...inGroup,
          ...cluster,
          name: names.cluster,
          nodeResourceGroup: names.nodeResourceGroup,
          network,
          apiServer: cluster,
          logAnalyticsWorkspaceId: monitoring.logAnalyticsWorkspaceId,
        });
    monitoring.collectFrom(this.cluster);
    new TerraformOutput(this, "cluster_name", { value: names.cluster });
    new TerraformOutput(this, "resource_group", { value: this.resourceGroup.name });

    if (environment.alerts) {
      // Not "alerts", which a program is likely to have given to rules of its own.
      this.alerts = new Alerts(this, "monitoring-alerts", {
        ...inGroup,
        ...environment.alerts,
        ...monitoredOf(model),
        name: names.alerts,
        environment: environment.name,
        namespaces: existing && Object.values(model.namespaces).flat(),
        cluster: this.cluster,
        monitorWorkspaceId: monitoring.monitorWorkspaceId,
      });
      describeAs(this.alerts, { path: ["alerts"] });
    }

    if (environment.grafana) {
      const { monitorWorkspaceId } = monitoring;
      const grafana = new Grafana(this, "grafana", { ...inGroup, name: names.grafana, monitorWorkspaceId });
      new TerraformOutput(this, "grafana_url", { value: grafana.endpoint });
    }

    const federated = { ...inGroup, oidcIssuer: this.cluster.oidcIssuer };
    for (const { id, ...identity } of model.identities) new WorkloadIdentity(this, id, { ...federated, ...identity });

    if (model.vault?.isOurs) {
      const { vault: name, vaultResourceGroup: resourceGroupName } = names;
      new KeyVault(this, "vault", { subscriptionId, tenantId, location, resourceGroupName, name, tags });
      new TerraformOutput(this, "key_vault", { value: name });
    }

    const containers = model.backedUp.map(names.backupContainer);
    if (containers.length > 0) {
      new BackupStorage(this, "backups", {
        subscriptionId,
        location,
        resourceGroupName: names.backupResourceGroup,
        accountName: names.backupAccount,
        containers,
        tags,
      });
    }
  }
}
