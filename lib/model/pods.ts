import { quantity } from "../quantity";

export interface Amounts {
  readonly cpu: number;
  /** In bytes. */
  readonly memory: number;
}

/** The pods of a database or of an image app. A chart's are its own affair. */
export interface Pods {
  /** Of their entry in the file. */
  readonly path: readonly string[];
  readonly pool: string;
  readonly count: number;
  /** Their spread takes at least this many zones, and so as many nodes. */
  readonly zones: number;
  /** Each takes a node that none of the others is on. */
  readonly apart?: boolean;
  /** What each requests, with its sidecar. */
  readonly needs: Amounts;
  readonly sidecar?: string;
}

export const SIDECARS = {
  istio: { name: "Istio's sidecar", cpu: "100m", memory: "128Mi" },
  backup: { name: "the backup sidecar", cpu: "250m", memory: "512Mi" },
};

type Sidecar = typeof SIDECARS.istio;

/** The most zones that pods are spread over. An app takes two, so that it can still be placed while one is down. */
export const MOST_ZONES = { database: 3, app: 2 };

/** What AKS raises a smaller request or limit to. */
export const LEAST_RESOURCES: Readonly<Record<string, string>> = { cpu: "100m", memory: "100Mi" };

/** Requests equal to limits. AKS's mutators would fill in anything left out. */
export function guaranteed(cpu: string, memory: string): object {
  return { requests: { cpu, memory }, limits: { cpu, memory } };
}

export function requestsOf(cpu: string, memory: string, sidecar?: Sidecar): Pick<Pods, "needs" | "sidecar"> {
  const total = (own: string, added = "0"): number => (quantity(own) || 0) + quantity(added);
  return { needs: { cpu: total(cpu, sidecar?.cpu), memory: total(memory, sidecar?.memory) }, sidecar: sidecar?.name };
}
