import { posix } from "node:path";
import { listEnvironments, readEnvironments } from "../lib/config/folder";
import { readManifests } from "../lib/config/manifests";
import { DEFAULTS } from "../lib/model/defaults";
import type { ArgoSettings, Environment } from "../lib/model/environment";
import { upstreamOf } from "../lib/model/graph";
import { type Model, modelOf } from "../lib/model/model";
import { groupOf, isCustom } from "../lib/model/objects";
import type { AppWorkload } from "../lib/model/workloads";
import { field } from "./arm/protocol";
import type { Release } from "./cluster/charts/replaced";
import { type AssumedKind, isKnownGroup } from "./cluster/crds";
import { clusterNamedBy, type ExistingCluster } from "./existing/cluster";

/** The project's environments as they are now, for what only their files can tell the sandbox. */
function environmentsIn(projectDirectory: string): Environment[] {
  if (listEnvironments(projectDirectory).size === 0) return [];
  return readEnvironments([], projectDirectory).flatMap(({ environment }) => environment ?? []);
}

/** Whoever deploys is taken to be among the admins that the files name when an environment is first deployed. */
export function adminsIn(projectDirectory: string): string[] {
  return environmentsIn(projectDirectory).flatMap(({ access }) => access.clusterAdmins.map(({ id }) => id));
}

export function existingClustersIn(projectDirectory: string): ExistingCluster[] {
  return environmentsIn(projectDirectory).flatMap((environment) => clusterNamedBy(environment) ?? []);
}

export function deliveriesIn(projectDirectory: string): ArgoSettings[] {
  return environmentsIn(projectDirectory).flatMap(({ delivery }) => delivery ?? []);
}

/** The name under which an app's chart is fetched. A local one is not. */
function remoteChartOf(app: AppWorkload): string | undefined {
  return app.kind === "chart" && !/^[./]/.test(app.settings.chart) ? posix.basename(app.settings.chart) : undefined;
}

/** The custom kinds of the manifests that come after an app, where no chart that is really installed can define them. */
function kindsAfter(
  name: string,
  { apps, graph }: Model,
  projectDirectory: string,
  isReal: (chart: string) => boolean,
): AssumedKind[] {
  const mayDefine = (app: AppWorkload): boolean => {
    const chart = remoteChartOf(app);
    return app.kind === "chart" && (chart === undefined || isReal(chart));
  };
  const objectsOf = (app: AppWorkload): { apiVersion: string; kind: string }[] =>
    app.kind === "manifests"
      ? readManifests(app.settings.manifests, app.namespace, projectDirectory).manifests.map(({ object }) => object)
      : [];
  return apps.flatMap((app) => {
    if (app.kind !== "manifests") return [];
    const upstream = upstreamOf(graph, [app.name]);
    const before = apps.filter((other) => upstream.has(other.name));
    if (!upstream.has(name) || before.some(mayDefine)) return [];
    const defined = before.flatMap(objectsOf).map((object) => field(object, "spec.group"));
    return objectsOf(app)
      .filter((object) => isCustom(object) && !isKnownGroup(groupOf(object)) && !defined.includes(groupOf(object)))
      .map(({ apiVersion, kind }) => ({ apiVersion, kind, readyWhen: app.settings.readyWhen }));
  });
}

/** The releases of a remote chart. One that several environments have gets what each of them needs. */
export function releasesIn(projectDirectory: string, chart: string, isReal: (chart: string) => boolean): Release[] {
  const releases = new Map<string, Release>();
  for (const model of environmentsIn(projectDirectory).map(modelOf)) {
    for (const app of model.apps) {
      if (app.kind !== "chart" || remoteChartOf(app) !== chart) continue;
      const { name, namespace, settings } = app;
      const other = releases.get(`${namespace}/${name}`);
      releases.set(`${namespace}/${name}`, {
        namespace,
        name,
        service: { name: settings.service ?? name, port: settings.port ?? DEFAULTS.chart.port },
        patches: [...(other?.patches ?? []), ...(settings.patch ?? [])],
        serviceAccount: settings.identity ? (settings.identity.serviceAccount ?? name) : other?.serviceAccount,
        hasPool: settings.pool !== undefined || other?.hasPool === true,
        kinds: [...(other?.kinds ?? []), ...kindsAfter(name, model, projectDirectory, isReal)],
      });
    }
  }
  return [...releases.values()];
}
