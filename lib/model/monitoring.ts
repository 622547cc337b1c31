import type { Environment } from "./environment";
import type { Model } from "./model";

/** The lowest daily cap that Log Analytics takes. */
export const LEAST_DAILY_CAP_GB = 0.023;

/** The longest address that an action group takes. */
export const LONGEST_EMAIL = 64;

/** The label that names a series' entry under `databases`. CloudNativePG has other uses for `cluster` and `database`. */
export const POSTGRES_LABEL = "postgres";

export interface MonitoredDatabase {
  readonly name: string;
  readonly namespace: string;
  /** `schedule` is a five-field cron, by default `0 2 * * *`. @default it has no backups */
  readonly backup?: { readonly schedule?: string };
}

/** What is scraped and has alerts, beside the pods and volumes that Azure scrapes by itself. */
export interface Monitored {
  /** @default none */
  readonly databases?: readonly MonitoredDatabase[];
  /** @default false */
  readonly certManager?: boolean;
}

export function monitoredOf({ databases, operators }: Model): Required<Monitored> {
  return {
    databases: databases.map(({ name, namespace, settings: { backup } }) => ({ name, namespace, backup })),
    certManager: operators.includes("cert-manager"),
  };
}

/** Whether anything of the file's reads the cluster's metrics. */
export function usesMetrics({ alerts, grafana }: Environment): boolean {
  return grafana || alerts !== undefined;
}
