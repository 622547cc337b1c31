import type { KubeClient } from "../../clients/kube/client";
import { type KubeResponse, KubeStatusError, messageOf } from "../../clients/kube/errors";
import { SECRETS_HOME } from "../../model/secrets";
import { collection, pathOf } from "../collections";
import type { Wait } from "../wait";
import type { Change, LiveSecret } from "./changes";

/** The parts of a refusal that are known to quote nothing of what was sent. */
const SAFE = [
  /admission webhook "[\w.-]+" denied the request/,
  /failed calling webhook "[\w.-]+"/,
  /ValidatingAdmissionPolicy '[\w.-]+'/,
  /cannot \w+ resource "secrets" in API group "" in the namespace "[\w-]+"/,
  /namespaces "[\w-]+" not found/,
  /namespace [\w-]+ because it is being terminated/,
  /exceeded quota: [\w.-]+/,
  /(data|type|metadata)[\w.[\]/-]*: (Required value|Invalid value|Too long|Forbidden)/,
];

/** The API server, a webhook or a proxy may echo the Secret in its answer, in any encoding. */
function withoutValues(response: KubeResponse): KubeResponse {
  const known = SAFE.flatMap((pattern) => pattern.exec(messageOf(response))?.[0] ?? []);
  const message = [...known, "(the full answer is withheld, since it may quote the Secret)"].join(" ");
  return { status: response.status, warnings: [], body: { message } };
}

async function send(client: KubeClient, method: string, path: string, body: object): Promise<void> {
  const response = await client.request(method, path, { body });
  if (response.status > 299) throw new KubeStatusError(`${method} ${path}`, withoutValues(response));
}

/** Whether somebody else wrote first. */
export function isConflict(error: unknown): boolean {
  return error instanceof KubeStatusError && error.status === 409;
}

function unlessThere(creation: Promise<unknown>): Promise<unknown> {
  return creation.catch((error: unknown) => isConflict(error) || Promise.reject(error));
}

async function create(client: KubeClient, { metadata, type, immutable, data }: LiveSecret): Promise<void> {
  const { name, namespace, labels, annotations } = metadata;
  if (namespace === SECRETS_HOME && !(await client.get(`/api/v1/namespaces/${namespace}`))) {
    await unlessThere(client.create("/api/v1/namespaces", { metadata: { name: namespace } }));
  }
  const secret = { metadata: { name, namespace, labels, annotations }, type, immutable, data };
  await send(client, "POST", collection("Secret", namespace), secret);
}

async function save({ client, reporter }: Wait, { metadata, data }: LiveSecret): Promise<void> {
  const { namespace, name, resourceVersion } = metadata;
  const saved = `${name}-before-${resourceVersion}`;
  await unlessThere(create(client, { kind: "Secret", metadata: { namespace, name: saved }, data }));
  reporter.say(`! the Secret ${namespace}/${name} had values that drydock did not write: they are kept in ${saved}`);
}

/** Every write holds only if the Secret is still as it was read, so two runs cannot undo each other. */
export async function apply(wait: Wait, { before, after, replaces, overwritesOthers }: Change): Promise<void> {
  const { client } = wait;
  if (before) {
    if (overwritesOthers) await save(wait, before);
    const path = pathOf("Secret", before.metadata);
    if (after && !replaces) return send(client, "PUT", path, after);
    const { uid, resourceVersion } = before.metadata;
    await send(client, "DELETE", path, { preconditions: { uid, resourceVersion } });
  }
  if (after) await create(client, after);
}
