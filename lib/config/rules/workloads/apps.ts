import type { ImageAppSettings } from "../../../model/environment";
import { unpinned } from "../../../model/image";
import { RELEASE_NAMES } from "../../../model/names";
import { VAULT_ACCOUNT } from "../../../model/secrets";
import { runsImage } from "../../../model/workloads";
import { quote } from "../../finding";
import { ONLY_FOR } from "../../schema/apps";
import type { Context } from "../context";

const SOURCES = ["image", "chart", "manifests"] as const;
/** Where an image's setting goes instead. */
const ELSEWHERE = { chart: "set it through the chart's values, or with `patch`", manifests: "set it in the manifests" };

export function checkKinds({ settings, environment, report }: Context): void {
  for (const [name, app] of Object.entries(settings.apps)) {
    const at = (key: string): string[] => ["apps", name, key];
    if (app.namespace === undefined && app.database === undefined) {
      const fix = "set it, or set database to share that one's";
      report("missing-key", at("namespace"), "is required", fix, at("database"));
    }
    const [source, second] = SOURCES.filter((key) => app[key] !== undefined);
    if (second) {
      const message = `an app is an image, a chart or manifests, and this one has both ${source} and ${second}`;
      report("conflict", at(second), message, "remove one of the two");
      continue;
    }
    if (!source) {
      report("missing-key", ["apps", name], "needs image, chart or manifests", "set one of them", ...SOURCES.map(at));
      continue;
    }
    for (const other of SOURCES.filter((each) => each !== source)) {
      for (const key of Object.keys(ONLY_FOR[other]).filter((key) => key in app)) {
        const fix = other === "image" && source !== "image" ? ELSEWHERE[source] : "remove it";
        report("no-effect", at(key), `only an app with \`${other}\` uses this`, fix);
      }
    }
    if (source === "image" && app.service !== undefined) {
      report("no-effect", at("service"), "an image's Service has the app's name", "remove it");
    }
    const problem = app.image && unpinned(app.image);
    if (problem && !settings.safeguards.excludedNamespaces.includes(environment.apps[name]?.namespace ?? "")) {
      const message = `${quote(app.image ?? "")} ${problem}, which Deployment Safeguards denies`;
      report("image-tag", at("image"), message, "name a version, such as :1.4.2, or a digest");
    }
  }
}

export function checkPorts({ settings, report, cite }: Context): void {
  for (const [name, app] of Object.entries(settings.apps)) {
    const at = (key: string): string[] => ["apps", name, key];
    for (const key of (["host", "healthPath"] as const).filter((key) => app.port === "none" && app[key])) {
      const message = `this needs a port, and ${cite(at("port"))} is none`;
      report("conflict", at(key), message, "give the port, or remove this");
    }
    if (app.healthPath && app.healthCommand) {
      const message = `the probes already use ${cite(at("healthPath"))}`;
      report("conflict", at("healthCommand"), message, "keep one of the two");
    }
  }
}

/** The names that Helm releases and Services already have, by `namespace/name`. */
function takenNames({ environment, model, cite }: Context): Map<string, string> {
  const taken = new Map(
    ["namespaces", "mesh"].map((name) => [`default/${name}`, "one of the platform's Helm releases"]),
  );
  for (const pool of Object.keys(environment.pools)) {
    for (const release of [RELEASE_NAMES.nodeClass, RELEASE_NAMES.nodePool])
      taken.set(`default/${release(pool)}`, `a Helm release of the pool ${pool}`);
  }
  for (const [name, { namespace }] of Object.entries(environment.databases)) {
    const database = cite(["databases", name]);
    taken.set(`${namespace}/${RELEASE_NAMES.database(name)}`, `the Helm release of ${database}`);
    taken.set(`${namespace}/${name}-primary`, `a disruption budget of ${database}`);
    for (const suffix of ["rw", "ro", "r", "any"])
      taken.set(`${namespace}/${name}-${suffix}`, `a Service of ${database}`);
  }
  for (const { namespace, name } of model.identities.map(({ serviceAccount }) => serviceAccount)) {
    if (name === VAULT_ACCOUNT) taken.set(`${namespace}/${name}`, "the service account that reads the vault");
  }
  return taken;
}

/** An image's service account, Service and container all take the app's name. */
function builtIn(name: string, { namespace, port }: ImageAppSettings): string | undefined {
  if (name === "default") return "the service account that every namespace has";
  if (name === "istio-proxy") return "Istio's container in each pod";
  return name === "kubernetes" && namespace === "default" && port !== "none" ? "the API server's Service" : undefined;
}

export function checkAppNames(context: Context): void {
  const { environment, model, report, cite } = context;
  const taken = takenNames(context);
  for (const app of model.apps) {
    const { name } = app;
    const owner = Object.hasOwn(environment.databases, name)
      ? cite(["databases", name])
      : (taken.get(`${app.namespace}/${name}`) ?? (runsImage(app) && builtIn(name, app.settings)));
    if (owner) report("conflict", ["apps", name], `this is also the name of ${owner}`, "rename the app");
  }
}
