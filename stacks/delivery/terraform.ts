import type { ITerraformDependable } from "cdktf";
import { resolve } from "node:path";
import { Chart } from "../../constructs/kubernetes/chart";
import { ImageApp } from "../../constructs/kubernetes/image-app";
import { describeAs } from "../../constructs/terraform/describe";
import { sortGraph } from "../../lib/model/graph";
import { istioRevisionOf, named } from "../../lib/model/model";
import type { AppWorkload } from "../../lib/model/workloads";
import type { Delivery } from "./delivery";

/** Each app is a Helm release with a wait after it, and Terraform's own graph orders them. */
export const terraformDelivery: Delivery = (stack, model, { gated, mesh, pools, databases, projectDirectory }) => {
  const healthy = new Map<string, ITerraformDependable>();
  const healthOf = (name: string): ITerraformDependable =>
    databases.get(name)?.healthy ?? named(model, "app or database", healthy, name);

  const add = ({ kind, name, path, namespace, after, settings }: AppWorkload): ITerraformDependable => {
    const id = `app-${name}`;
    const description = { kind: "app", name, path } as const;
    const dependsOn = [...gated.dependsOn, mesh.enforced, ...after.toSorted().map(healthOf)];
    const common = { cluster: gated.cluster, name, timeoutSeconds: settings.timeout, dependsOn };
    switch (kind) {
      case "image": {
        const pool = named(model, "pool", pools, settings.pool);
        const database = databases.get(settings.database ?? "");
        const props = { ...settings, ...common, pool, database, istioRevision: istioRevisionOf(model, namespace) };
        return describeAs(new ImageApp(stack, id, props), description).healthy;
      }
      case "chart": {
        const chart = settings.chart.startsWith(".") ? resolve(projectDirectory, settings.chart) : settings.chart;
        // A chart's values may put it on any pool, so it must come after them all, and go before them.
        dependsOn.push(...[...pools.values()].map(({ ready }) => ready));
        return describeAs(new Chart(stack, id, { ...settings, ...common, chart }), description).waitUntil();
      }
    }
  };
  const apps = new Map(model.apps.map((app) => [app.name, app]));
  for (const app of sortGraph(model.graph).order.flatMap((name) => apps.get(name) ?? []))
    healthy.set(app.name, add(app));
  return healthy;
};
