import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import { resolve } from "node:path";
import { Chart } from "../../constructs/kubernetes/chart";
import { ImageApp } from "../../constructs/kubernetes/image-app";
import { ImageJob } from "../../constructs/kubernetes/image-job";
import { ManifestsApp } from "../../constructs/kubernetes/manifests-app";
import { describeAs } from "../../constructs/terraform/describe";
import { appIdentity } from "../../lib/model/access";
import { sortGraph } from "../../lib/model/graph";
import { istioRevisionOf, type Model, named } from "../../lib/model/model";
import { type AppWorkload, runsImage } from "../../lib/model/workloads";
import { mapValues } from "../../lib/records";
import { findIdentity } from "../lookups";
import type { DeliveredApp, Delivery, Dependencies } from "./delivery";

function deliver(
  stack: Construct,
  model: Model,
  app: AppWorkload,
  { gated, mesh, pools, databases, keeper, projectDirectory, ...made }: Dependencies,
  earlier: readonly ITerraformDependable[],
): DeliveredApp {
  const { name, namespace, settings } = app;
  const id = `app-${name}`;
  const inProject = (path: string): string => resolve(projectDirectory, path);
  const database = databases.get(settings.database ?? "");
  const secrets = app.secrets.toSorted().flatMap((secret) => made.secrets.get(secret) ?? []);
  const signsInAs = appIdentity(model.environment, app);
  const identity = signsInAs && {
    clientId: findIdentity(stack, model, signsInAs).clientId,
    serviceAccount: signsInAs.serviceAccount.name,
  };
  const dependsOn = [...gated.dependsOn, mesh.enforced, ...earlier];
  const common = { cluster: gated.cluster, name, timeoutSeconds: settings.timeout, dependsOn, identity };

  if (runsImage(app)) {
    const { files, pool } = app.settings;
    const props = {
      ...app.settings,
      ...common,
      pool: named(model, "pool", pools, pool),
      files: files && mapValues(files, inProject),
      istioRevision: istioRevisionOf(model, namespace),
      database,
      secrets,
    };
    const construct =
      app.kind === "image" ? new ImageApp(stack, id, { ...props, keeper }) : new ImageJob(stack, id, props);
    return { construct, healthy: construct.healthy };
  }

  // Its own objects may put it on any pool, so it must come after them all, and go before them.
  dependsOn.push(...[...pools.values(), ...secrets].map(({ ready }) => ready));
  const credentials = database?.credentials(namespace, settings.databaseName).ready;
  if (credentials && !dependsOn.includes(credentials)) dependsOn.push(credentials);
  const pool = settings.pool === undefined ? undefined : named(model, "pool", pools, settings.pool);
  const packaged = { ...common, pool, database };
  if (app.kind === "manifests") {
    const manifests = inProject(app.settings.manifests);
    const construct = new ManifestsApp(stack, id, { ...app.settings, ...packaged, manifests });
    return { construct, healthy: construct.healthy };
  }
  const { chart, valuesFiles } = app.settings;
  const construct = new Chart(stack, id, {
    ...app.settings,
    ...packaged,
    chart: chart.startsWith(".") ? inProject(chart) : chart,
    valuesFiles: valuesFiles?.map(inProject),
  });
  return { construct, healthy: construct.waitUntil() };
}

/** Each app is a Helm release with a wait after it, and Terraform's own graph orders them. */
export const terraformDelivery: Delivery = (stack, model, dependencies) => {
  const delivered = new Map<string, DeliveredApp>();
  const healthOf = (name: string): ITerraformDependable =>
    (dependencies.databases.get(name) ?? named(model, "app or database", delivered, name)).healthy;
  const apps = new Map(model.apps.map((app) => [app.name, app]));
  for (const app of sortGraph(model.graph).order.flatMap((name) => apps.get(name) ?? [])) {
    const { name, path, after } = app;
    const made = deliver(stack, model, app, dependencies, after.toSorted().map(healthOf));
    describeAs(made.construct, { kind: "app", name, path });
    delivered.set(name, made);
  }
  return delivered;
};
