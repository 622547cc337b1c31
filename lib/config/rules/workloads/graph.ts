import { sortGraph } from "../../../model/graph";
import { suggest } from "../../nearest";
import type { Context } from "../context";

export function checkDependencies({ settings, report, cite }: Context): void {
  const databases = new Map(Object.entries(settings.databases));
  const entries = new Set([...Object.keys(settings.apps), ...databases.keys()]);
  for (const [name, { dependsOn, database, namespace }] of Object.entries(settings.apps)) {
    dependsOn.forEach((other, index) => {
      if (entries.has(other)) return;
      const fix = suggest(
        other,
        [...entries].filter((entry) => entry !== name),
      );
      report("unknown-name", ["apps", name, "dependsOn", index], `there is no app or database called ${other}`, fix, [
        "databases",
      ]);
    });
    if (!database) continue;
    const home = databases.get(database)?.namespace;
    if (home === undefined) {
      const fix = suggest(database, [...databases.keys()], "declare it under databases");
      report("unknown-name", ["apps", name, "database"], `there is no database called ${database}`, fix, ["databases"]);
    } else if (home && namespace && home !== namespace) {
      const where = cite(["databases", database, "namespace"]);
      const message = `the app is in ${namespace} and ${where} is ${home}; its credentials stay in that namespace`;
      report("conflict", ["apps", name, "database"], message, "remove the app's namespace, to share the database's");
    }
  }
}

export function checkCycles({ model, report }: Context): void {
  for (const cycle of sortGraph(model.graph).cycles) {
    const message = `these wait for each other: ${[...cycle, cycle[0]].join(" -> ")}`;
    report("cycle", ["apps", cycle.at(-1) ?? "", "dependsOn"], message, "remove one of those dependencies");
  }
}
