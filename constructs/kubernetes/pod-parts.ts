export const WORKLOAD_IDENTITY_LABEL = { "azure.workload.identity/use": "true" } as const;

export function workloadIdentityAnnotation(clientId: string): Record<string, string> {
  return { "azure.workload.identity/client-id": clientId };
}

/** Keeps pods in different zones. Without `minDomains`, a cluster with nodes in one zone would put them all there. */
export function zoneSpread(matchLabels: Readonly<Record<string, string>>, zones: number): object {
  return {
    topologyKey: "topology.kubernetes.io/zone",
    maxSkew: 1,
    minDomains: zones,
    whenUnsatisfiable: "DoNotSchedule",
    labelSelector: { matchLabels },
  };
}
