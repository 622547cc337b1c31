import type { Environment } from "../../../model/environment";
import { quantity } from "../../../quantity";
import type { Amounts } from "./machines";

/** The pods of a database or of an image app. A chart's are its own affair. */
export interface Pods {
  readonly path: string[];
  readonly pool: string;
  readonly count: number;
  /** Their spread takes at least this many zones, and so as many nodes. */
  readonly zones: number;
  /** What each requests, with its sidecar. */
  readonly needs: Amounts;
  readonly sidecar?: string;
}

const ISTIO = { name: "Istio's sidecar", cpu: "100m", memory: "128Mi" };
const BARMAN = { name: "the backup sidecar", cpu: "250m", memory: "512Mi" };

function requests(cpu: string, memory: string, sidecar?: typeof ISTIO): Pick<Pods, "needs" | "sidecar"> {
  const total = (own: string, added = "0"): number => (quantity(own) || 0) + quantity(added);
  return { needs: { cpu: total(cpu, sidecar?.cpu), memory: total(memory, sidecar?.memory) }, sidecar: sidecar?.name };
}

/** With the constructs' defaults, where the file is silent. */
export function podsOf({ databases, apps }: Environment): Pods[] {
  return [
    ...Object.entries(databases).map(([name, database]) => {
      const { pool, cpu = "500m", memory = "1Gi", instances: count = 3, backup, restore } = database;
      const sidecar = backup || restore ? BARMAN : undefined;
      return { path: ["databases", name], pool, count, zones: Math.min(count, 3), ...requests(cpu, memory, sidecar) };
    }),
    ...Object.entries(apps).flatMap(([name, app]) => {
      if ("chart" in app) return [];
      const { pool, cpu = "100m", memory = "128Mi", replicas: count = 2 } = app;
      return { path: ["apps", name], pool, count, zones: Math.min(count, 2), ...requests(cpu, memory, ISTIO) };
    }),
  ].filter(({ count }) => count > 0);
}
