import { DataAzurermDashboardGrafana } from "@cdktf/provider-azurerm/lib/data-azurerm-dashboard-grafana";
import type { Construct } from "constructs";
import { ClusterRoles } from "../constructs/azure/cluster-roles";
import type { ExistingCluster } from "../constructs/azure/existing-cluster";
import { ProbeExemption } from "../constructs/azure/probe-exemption";
import { type Principal, RoleGrant } from "../constructs/azure/role-grant";
import { SafeguardsExclusions } from "../constructs/azure/safeguards-exclusions";
import { address } from "../constructs/terraform/terraform-data";
import type { DatabaseSettings, Environment } from "../lib/model/environment";
import { azureNames, backupContainerId, resourceGroupId } from "../lib/model/names";
import { LayerStack } from "./layer-stack";
import { databasesWithIdentity, findCluster, findIdentity, restoreSource } from "./needs";

function machine({ principalId }: { principalId: string }): Principal {
  return { id: principalId, type: "ServicePrincipal" };
}

/** Every role assignment and every exception to policy. */
export class InfraAccessStack extends LayerStack {
  readonly cluster: ExistingCluster;
  private readonly groupId: string;

  constructor(
    scope: Construct,
    private readonly environment: Environment,
  ) {
    super(scope, environment, "infra-access");
    const { access, safeguards, dns } = environment;
    const { resourceGroup: resourceGroupName } = azureNames(environment);
    this.groupId = resourceGroupId(environment.subscriptionId, resourceGroupName);
    this.cluster = findCluster(this, environment);
    const clusterId = this.cluster.id;

    new ClusterRoles(this, "cluster-roles", { ...access, admins: access.clusterAdmins, clusterId });
    // Here even when the list is empty, since only a write can end the last exclusion.
    const exclusions = new SafeguardsExclusions(this, "safeguards", {
      cluster: this.cluster,
      resourceGroupName,
      namespaces: safeguards.excludedNamespaces,
      tags: this.tags,
    });
    if (safeguards.probeExemption) {
      const expiry = safeguards.probeExemption === true ? {} : safeguards.probeExemption;
      new ProbeExemption(this, "probe-exemption", { ...expiry, clusterId, dependsOn: [exclusions.written] });
    }

    if (environment.grafana) this.grantGrafana();
    if (dns) this.grantDns(dns);
    const databases = databasesWithIdentity(environment);
    for (const [name, database] of databases) this.grantBackups(name, database);
    for (const admin of dns || databases.length > 0 ? access.clusterAdmins : []) {
      const reason = "The software layer looks up the workload identities in this group";
      this.grant(`identity-reader-${admin.id}`, admin, "Reader", this.groupId, reason);
    }
  }

  private grant(id: string, principal: Principal, role: string, on: string, reason: string): void {
    new RoleGrant(this, id, { principal, role, on, reason });
  }

  private grantGrafana(): void {
    const { grafana: name, resourceGroup: resourceGroupName, monitorWorkspace } = azureNames(this.environment);
    const grafana = new DataAzurermDashboardGrafana(this, "grafana", { name, resourceGroupName });
    const identity = machine({ principalId: `\${${address(grafana)}.identity[0].principal_id}` });
    const workspaceId = `${this.groupId}/providers/Microsoft.Monitor/accounts/${monitorWorkspace}`;
    this.grant("grafana-metrics", identity, "Monitoring Data Reader", workspaceId, "Grafana queries Prometheus");
    this.grant("grafana-monitor", identity, "Monitoring Reader", this.groupId, "Grafana reads Azure metrics and logs");
    for (const admin of this.environment.access.grafanaAdmins) {
      this.grant(`grafana-admin-${admin.id}`, admin, "Grafana Admin", grafana.id, "Manages dashboards");
    }
  }

  private grantDns({ zone, resourceGroup, subscriptionId }: NonNullable<Environment["dns"]>): void {
    const identity = machine(findIdentity(this, this.environment));
    const groupId = resourceGroupId(subscriptionId, resourceGroup);
    const zoneId = `${groupId}/providers/Microsoft.Network/dnsZones/${zone}`;
    this.grant("dns-records", identity, "DNS Zone Contributor", zoneId, "ExternalDNS writes the apps' records");
    this.grant("dns-zones", identity, "Reader", groupId, "ExternalDNS lists the zones in this group");
  }

  private grantBackups(name: string, { backup, restore }: DatabaseSettings): void {
    const identity = machine(findIdentity(this, this.environment, name));
    if (backup) {
      const container = backupContainerId(this.environment, name);
      this.grant(`backup-${name}`, identity, "Storage Blob Data Contributor", container, `${name} writes its backups`);
    }
    if (restore) {
      const container = backupContainerId(restoreSource(this.environment, restore), restore.database);
      const reason = `${name} is restored from the backups of ${restore.database} in ${restore.environment}`;
      this.grant(`restore-${name}`, identity, "Storage Blob Data Reader", container, reason);
    }
  }
}
