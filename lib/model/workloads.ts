import { DEFAULTS } from "./defaults";
import type { ChartAppSettings, DatabaseSettings, ImageAppSettings } from "./environment";
import { MOST_ZONES, type Pods, requestsOf, SIDECARS } from "./pods";

interface Entry<Kind, Settings> {
  readonly kind: Kind;
  readonly name: string;
  /** Where the file has it. */
  readonly path: readonly ["databases" | "apps", string];
  readonly namespace: string;
  /** The workloads that must be healthy before it starts. */
  readonly after: readonly string[];
  readonly pods?: Pods;
  readonly settings: Settings;
}

/** The Service and port that a host leads to. An app with `port: none` has no port. */
export interface Route {
  readonly host: string;
  readonly service: string;
  readonly port?: number;
}

export type DatabaseWorkload = Entry<"database", DatabaseSettings>;
export type AppWorkload = (Entry<"image", ImageAppSettings> | Entry<"chart", ChartAppSettings>) & {
  readonly route?: Route;
};
export type Workload = DatabaseWorkload | AppWorkload;

export function databaseOf(name: string, settings: DatabaseSettings): DatabaseWorkload {
  const usual = DEFAULTS.database;
  const { namespace, pool, backup, restore } = settings;
  const { instances: count = usual.instances, cpu = usual.cpu, memory = usual.memory } = settings;
  const path = ["databases", name] as const;
  const requests = requestsOf(cpu, memory, (backup ?? restore) && SIDECARS.backup);
  const pods = { path, pool, count, zones: Math.min(count, MOST_ZONES.database), ...requests };
  return { kind: "database", name, path, namespace, after: [], pods, settings };
}

export function appOf(name: string, settings: ImageAppSettings | ChartAppSettings): AppWorkload {
  const { namespace, dependsOn, database, host } = settings;
  const path = ["apps", name] as const;
  const common = { name, path, namespace, after: [...new Set([...dependsOn, ...(database ? [database] : [])])] };
  const route = (service: string, port?: number): Route | undefined =>
    host === undefined ? host : { host, service, port };
  if ("chart" in settings) {
    const { service = name, port = DEFAULTS.chart.port } = settings;
    return { ...common, kind: "chart", settings, route: route(service, port) };
  }
  const { pool, replicas: count = DEFAULTS.image.replicas, port = DEFAULTS.image.port } = settings;
  const { cpu = DEFAULTS.image.cpu, memory = DEFAULTS.image.memory } = settings;
  const requests = requestsOf(cpu, memory, SIDECARS.istio);
  const pods = { path, pool, count, zones: Math.min(count, MOST_ZONES.app), ...requests };
  return { ...common, kind: "image", settings, pods, route: route(name, port === "none" ? undefined : port) };
}
