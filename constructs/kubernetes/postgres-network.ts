import type { KubeObject } from "../../lib/clients/kube/contract";
import { byName } from "../../lib/records";
import { CnpgOperator } from "../operators/cnpg";

export const PORTS = { postgres: 5432, status: 8000, metrics: 9187 };

/** An app that may connect: the pods in its namespace whose `app.kubernetes.io/instance` is its name. */
export interface PostgresClient {
  readonly name: string;
  readonly namespace: string;
  /** The one of `databases` whose Secret its namespace gets. @default app */
  readonly database?: string;
}

function pods(matchLabels: Record<string, string>, namespace?: string): object {
  return {
    podSelector: { matchLabels },
    namespaceSelector: namespace && { matchLabels: { "kubernetes.io/metadata.name": namespace } },
  };
}

/** Who may reach a database. It is outside the mesh, so nothing else keeps other pods away. */
export function postgresNetworkPolicy(
  metadata: KubeObject["metadata"],
  clients: readonly PostgresClient[],
): KubeObject {
  // Instances and Jobs both carry this label.
  const own = { "cnpg.io/cluster": metadata.name };
  const operator = pods({ "app.kubernetes.io/name": "cloudnative-pg" }, CnpgOperator.namespace);
  const scrapers = [
    pods({ rsName: "ama-metrics" }, "kube-system"),
    pods({ dsName: "ama-metrics-node" }, "kube-system"),
  ];
  const apps = clients
    .toSorted(byName)
    .map(({ name, namespace }) =>
      pods({ "app.kubernetes.io/instance": name }, namespace === metadata.namespace ? undefined : namespace),
    );
  const rules = [
    { from: [pods(own), operator], ports: [PORTS.postgres, PORTS.status] },
    { from: scrapers, ports: [PORTS.metrics] },
    { from: apps, ports: [PORTS.postgres] },
  ];
  return {
    apiVersion: "networking.k8s.io/v1",
    kind: "NetworkPolicy",
    metadata,
    spec: {
      podSelector: { matchLabels: own },
      policyTypes: ["Ingress"],
      ingress: rules
        // A rule with no sources would admit everyone.
        .filter(({ from }) => from.length > 0)
        .map(({ from, ports }) => ({ from, ports: ports.map((port) => ({ port, protocol: "TCP" })) })),
    },
  };
}
