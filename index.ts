// Everything exported here is kept working in later releases.

export { loadEnvironment } from "./lib/config/load";
export type { Environment } from "./lib/model/environment";
export { addEnvironment, type Platform, runApp } from "./stacks/app";

export { AksAutomatic, type AksAutomaticProps } from "./constructs/azure/aks-automatic";
export { BackupStorage, type BackupStorageProps } from "./constructs/azure/backup-storage";
export { ClusterRoles, type ClusterRolesProps } from "./constructs/azure/cluster-roles";
export { Grafana, type GrafanaProps } from "./constructs/azure/grafana";
export { Monitoring, type MonitoringProps } from "./constructs/azure/monitoring";
export { ProbeExemption, type ProbeExemptionProps } from "./constructs/azure/probe-exemption";
export { AzureProvider, type AzureProviderProps } from "./constructs/azure/provider";
export { RoleGrant, type RoleGrantProps } from "./constructs/azure/role-grant";
export { SafeguardsExclusions, type SafeguardsExclusionsProps } from "./constructs/azure/safeguards-exclusions";
export { WorkloadIdentity, type WorkloadIdentityProps } from "./constructs/azure/workload-identity";

export { CertManager } from "./constructs/operators/cert-manager";
export { Chart, type ChartProps } from "./constructs/kubernetes/chart";
export { BarmanPlugin, type BarmanPluginProps, CnpgOperator } from "./constructs/operators/cnpg";
export { DataKeeper, type DataKeeperProps } from "./constructs/kubernetes/data-keeper";
export { ExternalDns, type ExternalDnsProps } from "./constructs/operators/external-dns";
export { ImageApp, type ImageAppProps } from "./constructs/kubernetes/image-app";
export { Ingress, type IngressProps } from "./constructs/kubernetes/ingress";
export { Manifests, type ManifestsProps } from "./constructs/kubernetes/manifests";
export { Namespaces, type NamespacesProps } from "./constructs/kubernetes/namespaces";
export { NapPool, type NapPoolProps } from "./constructs/kubernetes/nap-pool";
export type { OperatorProps } from "./constructs/operators/operator";
export { PolicyGate, type PolicyGateProps } from "./constructs/kubernetes/policy-gate";
export { Postgres, type PostgresProps } from "./constructs/kubernetes/postgres";
export { StrictMtls, type StrictMtlsProps } from "./constructs/kubernetes/strict-mtls";
export type { ClusterAccess } from "./constructs/kubernetes/wait";
