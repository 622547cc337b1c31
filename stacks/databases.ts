import type { Construct } from "constructs";
import { Postgres } from "../constructs/kubernetes/postgres";
import { describeAs } from "../constructs/terraform/describe";
import { databaseIdentity } from "../lib/model/access";
import { sourceOf } from "../lib/model/backups";
import { type Model, named } from "../lib/model/model";
import { backupContainerUrl } from "../lib/model/names";
import type { DatabaseWorkload } from "../lib/model/workloads";
import { byName } from "../lib/records";
import type { Dependencies } from "./delivery/delivery";
import { findIdentity } from "./lookups";

type Base = Pick<Dependencies, "gated" | "pools" | "operators" | "keeper">;

export function addDatabases(stack: Construct, model: Model, base: Base): Map<string, Postgres> {
  const { gated, pools, operators, keeper } = base;
  const { environment } = model;
  const { protect } = environment;

  const add = (workload: DatabaseWorkload): [string, Postgres] => {
    const { name, path, settings } = workload;
    const { backup, restore } = settings;
    const identity = databaseIdentity(environment, workload);
    const database = new Postgres(stack, `database-${name}`, {
      ...settings,
      ...gated,
      name,
      operator: operators("cloudnative-pg"),
      pool: named(model, "pool", pools, settings.pool),
      keeper,
      clients: model.apps
        .filter((app) => app.settings.database === name)
        .map((app) => ({ name: app.name, namespace: app.namespace, database: app.settings.databaseName })),
      blobAccess: identity && {
        plugin: operators("plugin-barman-cloud"),
        clientId: findIdentity(stack, model, identity).clientId,
      },
      backup: backup && { ...backup, containerUrl: backupContainerUrl(environment, name) },
      restore: restore && {
        ...restore,
        containerUrl: backupContainerUrl(sourceOf(environment, restore), restore.database),
      },
      protect,
      timeoutSeconds: settings.timeout,
    });
    return [name, describeAs(database, { kind: "database", name, path })];
  };
  return new Map(model.databases.toSorted(byName).map(add));
}
