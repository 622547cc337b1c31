import { DEFAULT_DATABASE, OPERATOR_SECRETS, whyReserved } from "../../../model/databases";
import { databaseSecretName } from "../../../model/names";
import { suggest } from "../../nearest";
import type { Context } from "../context";

/** A template names a Secret without its namespace, and a client may be anywhere, so namespaces do not part two. */
export function checkDatabaseNames({ settings, report, cite }: Context): void {
  const clusters = Object.entries(settings.databases);
  const taken = new Map<string, string>();
  for (const [cluster] of clusters) {
    const owner = `CNPG, for ${cite(["databases", cluster])}`;
    for (const suffix of OPERATOR_SECRETS) taken.set(databaseSecretName(cluster, suffix), owner);
  }
  for (const [cluster, { databases = [] }] of clusters) {
    databases.forEach((name, index) => {
      if (!name) return;
      const path = ["databases", cluster, "databases", index];
      const [secret, reserved] = [databaseSecretName(cluster, name), whyReserved(name)];
      if (reserved) {
        const fix = name === DEFAULT_DATABASE ? `remove it; an app reaches it with database: ${cluster}` : "rename it";
        report("reserved", path, `${name} is reserved: ${reserved}`, fix);
      } else if (databases.indexOf(name) < index) {
        report("conflict", path, `${name} is listed twice`, "remove one of the two");
      } else if (taken.has(secret)) {
        report("conflict", path, `its Secret would be ${secret}, as is that of ${taken.get(secret)}`, "rename it");
      } else {
        taken.set(secret, cite(path));
      }
    });
  }
  for (const name of Object.keys(settings.secrets ?? {}).filter((each) => taken.has(each))) {
    report("conflict", ["secrets", name], `this is also the name of a Secret of ${taken.get(name)}`, "rename it");
  }
}

export function checkClients({ environment, model, report }: Context): void {
  const clusters = new Map(Object.entries(environment.databases));
  for (const { path, settings } of model.apps) {
    const { database: cluster = "", databaseName: name } = settings;
    const listed = clusters.get(cluster)?.databases ?? [];
    if (!name || !clusters.has(cluster) || listed.includes(name)) continue;
    const list = ["databases", cluster, "databases"];
    const holder = [...clusters].find(([, { databases }]) => databases?.includes(name))?.[0];
    const add = `add ${name} to ${list.join(".")}`;
    const fix = holder ? `write ${holder}/${name}; or ${add}` : suggest(name, listed, add);
    report(
      "unknown-name",
      [...path, "database"],
      `${cluster} has no database called ${name}`,
      fix,
      list,
      ...listed.map((_, index) => [...list, index]),
    );
  }
}
