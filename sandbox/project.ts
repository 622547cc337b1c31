import { listEnvironments, readEnvironments } from "../lib/config/folder";
import { DEFAULTS } from "../lib/model/defaults";
import type { Environment } from "../lib/model/environment";

/** The project's environments as they are now, for what only their files can tell the sandbox. */
function environmentsIn(projectDirectory: string): Environment[] {
  if (listEnvironments(projectDirectory).size === 0) return [];
  return readEnvironments([], projectDirectory).flatMap(({ environment }) => environment ?? []);
}

/** Whoever deploys is taken to be among the admins that the files name when a cluster is created. */
export function adminsIn(projectDirectory: string): string[] {
  return environmentsIn(projectDirectory).flatMap(({ access }) => access.clusterAdmins.map(({ id }) => id));
}

/** By release, the Service and port that the files say a chart has. A stand-in cannot know better. */
export function servicesIn(projectDirectory: string): Record<string, { name: string; port: number }> {
  const apps = environmentsIn(projectDirectory).flatMap(({ apps }) => Object.entries(apps));
  const services = apps.flatMap(([name, app]) => {
    if (!("chart" in app)) return [];
    return [[`${app.namespace}/${name}`, { name: app.service ?? name, port: app.port ?? DEFAULTS.chart.port }]];
  });
  return Object.fromEntries(services);
}
