import { sourceOf } from "./backups";
import type { Environment, Principal } from "./environment";
import { resourceGroupId, resourceId } from "./ids";
import type { Model } from "./model";
import { azureNames, backupContainerId, groupId, type EnvironmentKey } from "./names";
import { DNS_SERVICE_ACCOUNT } from "./operators";
import type { DatabaseWorkload } from "./workloads";

/** A managed identity that infra makes, and the service account that signs in as it. */
export interface Identity {
  /** Of its construct, in each layer. */
  readonly id: string;
  readonly name: string;
  readonly serviceAccount: { readonly namespace: string; readonly name: string };
}

/** A role assignment of infra-access. Those on the cluster itself are `ClusterRoles`. */
export interface Grant {
  /** Of its construct. */
  readonly id: string;
  readonly to: Principal | Identity | typeof GRAFANA;
  readonly role: string;
  /** A resource's id, or `GRAFANA`. */
  readonly on: string;
  readonly reason: string;
  /** It is on backups that another entry or environment made, which may be gone. */
  readonly restores?: boolean;
}

/** Stands for the environment's Grafana, whose id and principal only Azure can tell. */
export const GRAFANA = "grafana";

export function dnsIdentity(environment: EnvironmentKey): Identity {
  return { id: "identity-dns", name: azureNames(environment).dnsIdentity, serviceAccount: DNS_SERVICE_ACCOUNT };
}

/** Only a database that reaches Blob storage has one. */
export function databaseIdentity(
  environment: EnvironmentKey,
  { name, namespace, settings }: DatabaseWorkload,
): Identity | undefined {
  const identity = { id: `identity-database-${name}`, name: azureNames(environment).databaseIdentity(name) };
  return (settings.backup ?? settings.restore) && { ...identity, serviceAccount: { namespace, name } };
}

export function accessOf(
  environment: Environment,
  databases: readonly DatabaseWorkload[],
): Pick<Model, "identities" | "grants"> {
  const { access, dns } = environment;
  const group = groupId(environment);

  const grants: Grant[] = [];
  const grant = (id: string, to: Grant["to"], role: string, on: string, reason: string, restores?: boolean): void =>
    void grants.push({ id, to, role, on, reason, restores });

  if (environment.grafana) {
    const workspace = resourceId(group, "Microsoft.Monitor/accounts", azureNames(environment).monitorWorkspace);
    grant("grafana-metrics", GRAFANA, "Monitoring Data Reader", workspace, "Grafana queries Prometheus");
    grant("grafana-monitor", GRAFANA, "Monitoring Reader", group, "Grafana reads Azure metrics and logs");
    for (const admin of access.grafanaAdmins) {
      grant(`grafana-admin-${admin.id}`, admin, "Grafana Admin", GRAFANA, "Manages dashboards");
    }
  }
  const withIdentity = databases.flatMap((database) => {
    const identity = databaseIdentity(environment, database);
    return identity ? { ...database.settings, name: database.name, identity } : [];
  });
  const identities = withIdentity.map(({ identity }) => identity);
  for (const { name, identity } of withIdentity.filter(({ backup }) => backup)) {
    const container = backupContainerId(environment, name);
    grant(`backup-${name}`, identity, "Storage Blob Data Contributor", container, `${name} writes its backups`);
  }
  for (const { name, identity, restore } of withIdentity) {
    if (!restore) continue;
    const source = backupContainerId(sourceOf(environment, restore), restore.database);
    const reason = `${name} is restored from the backups of ${restore.database} in ${restore.environment}`;
    grant(`restore-${name}`, identity, "Storage Blob Data Reader", source, reason, true);
  }
  if (dns) {
    const identity = dnsIdentity(environment);
    const zones = resourceGroupId(dns.subscriptionId, dns.resourceGroup);
    const zone = resourceId(zones, "Microsoft.Network/dnsZones", dns.zone);
    identities.push(identity);
    grant("dns-records", identity, "DNS Zone Contributor", zone, "ExternalDNS writes the apps' records");
    grant("dns-zones", identity, "Reader", zones, "ExternalDNS lists the zones in this group");
  }
  for (const admin of identities.length > 0 ? access.clusterAdmins : []) {
    const reason = "The software layer looks up the workload identities in this group";
    grant(`identity-reader-${admin.id}`, admin, "Reader", group, reason);
  }
  return { identities, grants };
}
