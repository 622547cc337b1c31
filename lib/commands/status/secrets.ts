import type { KubeClient } from "../../clients/kube/client";
import type { Deployed } from "../../inventory/deployed";
import type { Environment } from "../../model/environment";
import { databaseSecretsOf } from "../../model/secrets";
import { unique } from "../../records";
import { collection } from "../../runtime/collections";
import { labelOf, SECRET_LABEL } from "../../runtime/secrets/contract";
import type { Item } from "./item";

/** A note on each secret that has left the stack, and not the cluster. Someone who may not list Secrets gets none. */
export async function leftOverSecrets(
  client: KubeClient,
  environment: Environment,
  { waits }: Deployed,
): Promise<Item[]> {
  const deployed = waits.flatMap(({ task }) => (task.kind === "secret" ? task.secrets.map(({ name }) => name) : []));
  const declared = [...Object.keys(environment.secrets ?? {}), ...databaseSecretsOf(environment).keys(), ...deployed];
  const wanted = declared.map((name) => labelOf(name)[SECRET_LABEL]);
  const live = await client.list(collection("Secret", undefined, { labelSelector: SECRET_LABEL })).catch(() => []);
  const copies = live.map(({ metadata }) => ({
    name: metadata.labels?.[SECRET_LABEL] ?? "",
    namespace: metadata.namespace,
  }));
  return unique(copies.map(({ name }) => name))
    .filter((name) => !wanted.includes(name))
    .map((name) => {
      const namespaces = unique(copies.filter((copy) => copy.name === name).map(({ namespace }) => namespace));
      const detail = `not in the file, and kept in ${namespaces.join(", ")}`;
      const next = `to delete it, with any value that was generated: kubectl delete secret -A -l ${SECRET_LABEL}=${name}`;
      return { section: "secrets", name, state: "note", detail, next };
    });
}
