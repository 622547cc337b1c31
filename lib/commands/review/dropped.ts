import type { Inventory } from "../../inventory/inventory";
import { objectsOf } from "../../inventory/stack-json";
import { parseJson } from "../../records";
import type { Task } from "../../runtime/contract";
import type { StackChange } from "./changes";
import { code } from "./markdown";

function generatedValues({ blocks }: Inventory): string[] {
  const tasks = blocks.map(({ body }) =>
    parseJson<Task>((body.triggers_replace as { task?: unknown } | undefined)?.task),
  );
  const secrets = tasks.flatMap((task) => (task?.kind === "secret" ? task.secrets : []));
  return secrets.flatMap(({ name, generate }) => Object.keys(generate).map((key) => `${name}/${key}`));
}

function objects(apiVersion: string, kind: string, field: "name" | "namespace"): (stack: Inventory) => string[] {
  return ({ blocks }) =>
    blocks
      .flatMap(objectsOf)
      .flatMap((object) =>
        object.apiVersion === apiVersion && object.kind === kind ? (object.metadata[field] ?? []) : [],
      );
}

/** What leaves a stack without anything being deleted, and so is easily missed. */
export function droppedThings({ before, after }: StackChange): string[] {
  if (!before || !after) return [];
  const gone = (find: (stack: Inventory) => string[]): string[] => {
    const kept = find(after);
    return find(before)
      .filter((each) => !kept.includes(each))
      .sort();
  };
  const namespaces = objects("v1", "Namespace", "name")(after);
  return [
    ...gone(objects("security.istio.io/v1", "PeerAuthentication", "namespace"))
      .filter((name) => namespaces.includes(name))
      .map((name) => `**Privilege**: namespace ${code(name)} leaves the mesh, and no longer demands mTLS`),
    ...gone(objects("postgresql.cnpg.io/v1", "Database", "name")).map(
      (name) =>
        `**Data**: ${code(name)} leaves its cluster's \`databases\`. Its data stays, and a new name is an empty database`,
    ),
    ...gone(generatedValues).map(
      (name) => `**Secret**: ${code(name)} is no longer generated. Under another name it would have a new value`,
    ),
  ];
}
