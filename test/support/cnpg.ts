import { readFileSync } from "node:fs";
import { join } from "node:path";
import { VERSIONS } from "../../lib/model/versions";
import { read } from "../config/support";
import { synth } from "./synth";

/** What the real programs answered: see test/upstream/cnpg.test.ts. */
export const recorded = (name) => JSON.parse(readFileSync(join(__dirname, "..", "fixtures", `${name}.json`), "utf8"));

/** What `check` finds in a database `main` with these settings. */
export const findingsOn = (settings) =>
  read(`databases: ${JSON.stringify({ main: { namespace: "shop", ...settings } })}`).findings;

export const errorsOn = (settings) => findingsOn(settings).filter(({ severity }) => severity === "error");

/** The objects of each one's Helm releases, the Cluster first, from one synth. The databases are called `db0`, `db1` and so on. */
export function releasesFor(list) {
  const databases = Object.fromEntries(list.map((settings, n) => [`db${n}`, { namespace: "shop", ...settings }]));
  const { software } = synth({ databases });
  const schedules = software.objects.filter(({ kind }) => kind === "ScheduledBackup");
  return Object.keys(databases).map((name) => [
    ...software.values(`database-${name}`).objects,
    ...schedules.filter(({ spec }) => spec.cluster.name === name),
  ]);
}

/** Our Cluster with these settings, even if `check` would never let them reach a stack. */
export function clusterWith([cluster], { instances = 3, image, memory = "1Gi", storage = "8Gi", parameters }) {
  const resources = { requests: { cpu: "500m", memory }, limits: { cpu: "500m", memory } };
  const imageName = image ?? VERSIONS.postgresImage;
  const changed = { instances, imageName, resources, storage: { size: storage }, postgresql: { parameters } };
  return { ...cluster, spec: { ...cluster.spec, ...changed } };
}

/** A Cluster as it was made before we chose an update method. */
export const withoutUpdateMethod = ([cluster, ...rest]) => [
  { ...cluster, spec: { ...cluster.spec, primaryUpdateMethod: undefined } },
  ...rest,
];
