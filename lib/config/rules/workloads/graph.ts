import { sortGraph } from "../../../model/graph";
import { suggest } from "../../nearest";
import type { Context } from "../context";

export function checkDependencies({ settings, report }: Context): void {
  const databases = new Map(Object.entries(settings.databases));
  const entries = new Set([...Object.keys(settings.apps), ...databases.keys()]);
  for (const [name, { dependsOn, database }] of Object.entries(settings.apps)) {
    dependsOn.forEach((other, index) => {
      if (entries.has(other)) return;
      const others = [...entries].filter((entry) => entry !== name);
      const isSecret = Object.hasOwn(settings.secrets ?? {}, other);
      const fix = isSecret ? `write \`secrets: [${other}]\`, which also waits for it` : suggest(other, others);
      report("unknown-name", ["apps", name, "dependsOn", index], `there is no app or database called ${other}`, fix, [
        "databases",
      ]);
    });
    const [cluster] = database?.split("/") ?? [];
    if (!cluster || databases.has(cluster)) continue;
    const holder = [...databases].find(([, entry]) => entry.databases?.includes(cluster))?.[0];
    const fix = holder
      ? `write ${holder}/${cluster}`
      : suggest(cluster, [...databases.keys()], "declare it under databases");
    report("unknown-name", ["apps", name, "database"], `there is no database called ${cluster}`, fix, ["databases"]);
  }
}

export function checkCycles({ model, report }: Context): void {
  for (const cycle of sortGraph(model.graph).cycles) {
    const message = `these wait for each other: ${[...cycle, cycle[0]].join(" -> ")}`;
    report("cycle", ["apps", cycle.at(-1) ?? "", "dependsOn"], message, "remove one of those dependencies");
  }
}
