import { DrydockError } from "../errors";
import { type Database, keyOf } from "./cnpg";
import { collection, listIfServed } from "./collections";
import { DATABASE_LABEL } from "./contract";
import { allowedToDrop, waysOut } from "./replacement";
import type { Wait } from "./wait";

/** Terraform sees a rename or a move as one release that goes and another that comes. Only the cluster knows better. */
export async function keepDatabases(wait: Wait, wanted: readonly string[]): Promise<string> {
  const ours = collection("Cluster", undefined, { labelSelector: DATABASE_LABEL });
  const live = await wait.retry(() => listIfServed<Database>(wait.client, ours));
  const allowed = allowedToDrop();
  const dropped = live.filter((each) => !wanted.includes(keyOf(each)) && !allowed.includes(each.metadata.name));
  const added = wanted.filter((key) => !live.map(keyOf).includes(key));
  if (dropped.length === 0 || added.length === 0) return "none is replaced by an empty one";
  const names = dropped.map(({ metadata }) => metadata.name);
  const summary = `databases: ${added.join(", ")} would be made while ${dropped.map(keyOf).join(", ")} has left the stack`;
  throw new DrydockError(summary, {
    details: ["a new name or namespace is a new database, so none was made; the old one still has its data"],
    next: waysOut(names),
  });
}
