import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import type { Manifest } from "./objects";

/** Each custom kind: its API version, its plural, and whether it lives outside namespaces. */
export const CUSTOM_KINDS = {
  NodePool: ["karpenter.sh/v1", "nodepools", "Cluster"],
  AKSNodeClass: ["karpenter.azure.com/v1beta1", "aksnodeclasses", "Cluster"],
  PeerAuthentication: ["security.istio.io/v1", "peerauthentications"],
  GatewayClass: ["gateway.networking.k8s.io/v1", "gatewayclasses", "Cluster"],
  Gateway: ["gateway.networking.k8s.io/v1", "gateways"],
  HTTPRoute: ["gateway.networking.k8s.io/v1", "httproutes"],
  ReferenceGrant: ["gateway.networking.k8s.io/v1beta1", "referencegrants"],
  Cluster: ["postgresql.cnpg.io/v1", "clusters"],
  Backup: ["postgresql.cnpg.io/v1", "backups"],
  ScheduledBackup: ["postgresql.cnpg.io/v1", "scheduledbackups"],
  Database: ["postgresql.cnpg.io/v1", "databases"],
  ObjectStore: ["barmancloud.cnpg.io/v1", "objectstores"],
  Certificate: ["cert-manager.io/v1", "certificates"],
  Issuer: ["cert-manager.io/v1", "issuers"],
  ClusterIssuer: ["cert-manager.io/v1", "clusterissuers", "Cluster"],
  DNSEndpoint: ["externaldns.k8s.io/v1alpha1", "dnsendpoints"],
  SecretStore: ["external-secrets.io/v1", "secretstores"],
  ClusterSecretStore: ["external-secrets.io/v1", "clustersecretstores", "Cluster"],
  ExternalSecret: ["external-secrets.io/v1", "externalsecrets"],
  Elasticsearch: ["elasticsearch.k8s.elastic.co/v1", "elasticsearches"],
  Kibana: ["kibana.k8s.elastic.co/v1", "kibanas"],
} satisfies Record<string, [apiVersion: string, plural: string, scope?: "Cluster"]>;

export type CustomKind = keyof typeof CUSTOM_KINDS;

/** One or more folders of upstream CRDs. */
export type CrdFolders = string | readonly string[];

export function definitionName(kind: CustomKind): string {
  const [apiVersion, plural] = CUSTOM_KINDS[kind];
  return `${plural}.${apiVersion.split("/")[0]}`;
}

/** Upstream's CRD where a folder has it, and otherwise one that accepts any field. */
export function definitions(kinds: readonly CustomKind[], folders: CrdFolders = []): Manifest[] {
  const documents = [folders].flat().flatMap(documentsIn);
  return kinds.map((kind) => {
    // Finding the document in the text spares parsing megabytes of other CRDs.
    const named = new RegExp(`^  name: "?${definitionName(kind)}"?$`, "m");
    const upstream = documents.find((document) => named.test(document));
    return upstream ? (parse(upstream) as Manifest) : minimalDefinition(kind);
  });
}

function documentsIn(directory: string): string[] {
  return readdirSync(directory)
    .filter((file) => /\.ya?ml$/.test(file))
    .flatMap((file) => readFileSync(join(directory, file), "utf8").split(/^---$/m));
}

function minimalDefinition(kind: CustomKind): Manifest {
  const [apiVersion, plural, scope = "Namespaced"] = CUSTOM_KINDS[kind];
  const [group = "", version] = apiVersion.split("/");
  const anything = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  const schema = { openAPIV3Schema: { type: "object", properties: { spec: anything, status: anything } } };
  const versions = [{ name: version, served: true, storage: true, subresources: { status: {} }, schema }];
  // The API server keeps *.k8s.io for definitions that carry this annotation.
  const approval = { "api-approved.kubernetes.io": "unapproved, a stand-in" };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: definitionName(kind), annotations: group.endsWith(".k8s.io") ? approval : undefined },
    spec: { group, scope, names: { kind, plural }, versions },
  };
}
