import { type KubeClient, unlessMissing } from "../clients/kube/client";
import type { KubeObject } from "../clients/kube/contract";
import { messageOf } from "../clients/kube/errors";
import { refuseWhileBackingUp } from "./base-backup";
import { type Database, isDatabase } from "./cnpg";
import { collection } from "./collections";
import { refuseChange } from "./health/database-change";
import { ofKind } from "./health/objects";
import { about, failed, type Verdict, waiting } from "./health/verdict";
import { type HelmRecord, unpackRecord } from "./release";
import type { Wait } from "./wait";

/** The parameters that Helm last gave a database. The live ones are mixed with the operator's own. */
async function deployedParameters(client: KubeClient, { metadata }: Database): Promise<object> {
  const labelSelector = `owner=helm,status=deployed,name=${metadata.annotations?.["meta.helm.sh/release-name"]}`;
  const [record] = await client.list<HelmRecord>(collection("Secret", metadata.namespace, { labelSelector }));
  if (!record) return {};
  const clusters = ofKind<Database>(unpackRecord(record).config?.objects ?? [], "Cluster");
  return clusters.find((cluster) => cluster.metadata.name === metadata.name)?.spec?.postgresql?.parameters ?? {};
}

/** CloudNativePG refuses a new image beside any change of parameters, a removal too, which an apply would not show it. */
async function dryRunNewImage(
  client: KubeClient,
  path: string,
  live: Database,
  desired: Database,
): Promise<Verdict | undefined> {
  const image = live.spec?.imageName;
  if (image === desired.spec?.imageName) return undefined;
  const dropped = Object.keys(await deployedParameters(client, live)).map((key) => [key, null]);
  const parameters = { ...Object.fromEntries(dropped), ...desired.spec?.postgresql?.parameters };
  const response = await client.request("PATCH", `${path}?dryRun=All`, {
    body: { spec: { ...desired.spec, postgresql: { parameters } } },
    contentType: "application/merge-patch+json",
  });
  const message = messageOf(response);
  if (!/is invalid: spec.imageName: .*image name and configuration at the same time/.test(message)) {
    return judgeAdmission(response.status, message);
  }
  return failed(
    "its image and its parameters would change together, which CloudNativePG refuses; it has not been changed",
    `deploy one and then the other: first with \`image: ${image}\`, or first with \`parameters\` as they were`,
  );
}

async function dryRun(client: KubeClient, object: KubeObject): Promise<Verdict | undefined> {
  const path = await unlessMissing(client.pathOf(object));
  if (!path) {
    const reason = `the cluster does not serve ${object.apiVersion} yet`;
    return waiting(reason, "check that its operator or add-on is installed");
  }
  if (isDatabase(object)) {
    const live = await client.get<Database>(path);
    const refusal =
      live &&
      (refuseChange(live, object) ??
        (await refuseWhileBackingUp(client, live, object)) ??
        (await dryRunNewImage(client, path, live, object)));
    if (refusal) return refusal;
  }
  // Helm drops a field that the schema does not know, in silence. A strict dry run names it.
  const url = `${path}?dryRun=All&fieldManager=drydock&force=true&fieldValidation=Strict`;
  const response = await client.request("PATCH", url, { body: object, contentType: "application/apply-patch+yaml" });
  if (response.status !== 422 || /denied|immutable/.test(messageOf(response))) {
    return judgeAdmission(response.status, messageOf(response));
  }
  // An apply keeps what Helm is about to remove, such as an old port, and that may clash with what replaces it.
  // A create is validated on its own, before its name is found to be taken.
  const create = `${await client.collectionOf(object)}?dryRun=All&fieldValidation=Strict`;
  const alone = await client.request("POST", create, { body: object });
  return alone.status === 409 ? undefined : judgeAdmission(alone.status, messageOf(alone));
}

/** Nothing to say when the object was admitted. */
export function judgeAdmission(status: number, message: string): Verdict | undefined {
  if (status < 300) return undefined;
  // An apply reports a schema error, and a webhook may report its denial, with status 500.
  const refused = /failed to create typed patch object|denied (the )?request/.test(message);
  const unserved = status === 404 && !message.startsWith("namespaces ");
  const restarting = status === 403 && /not yet ready to handle request/.test(message);
  if (!refused && (status >= 500 || [408, 409, 429].includes(status) || unserved || restarting)) {
    return waiting(message, "check that the pods behind this API or webhook are running");
  }
  return failed(`refused: ${message}`, "correct the setting that it names; this object has not been changed");
}

/** What a dry run of a Pod looks up, and so cannot find while it has only been tried itself. */
const NOT_MADE_YET = /serviceaccount "([^"]+)" not found|no PriorityClass with name (\S+) was found/;

function needsOneOf(objects: readonly KubeObject[], { reason }: Verdict): boolean {
  const [, account, priority] = NOT_MADE_YET.exec(reason) ?? [];
  const [kind, name] = account ? ["ServiceAccount", account] : ["PriorityClass", priority];
  return objects.some((object) => object.kind === kind && object.metadata.name === name);
}

/** The API server has no certificate of the mesh, so a sidecar under strict mTLS hangs up on it. */
async function explainWebhook(client: KubeClient, verdict: Verdict): Promise<Verdict> {
  const [, namespace] = /failed calling webhook .*"https:\/\/[^."]+\.([^."]+)\.svc\b/.exec(verdict.reason) ?? [];
  const live = namespace && (await client.get(`/api/v1/namespaces/${namespace}`).catch(() => undefined));
  if (!live || !live.metadata.labels?.["istio.io/rev"]) return verdict;
  return {
    ...verdict,
    reason: `${verdict.reason}; its namespace ${namespace} is in the mesh, whose strict mTLS refuses the API server`,
    next: `set \`namespaces: { ${namespace}: { mesh: false } }\`, run \`up\`, and restart the webhook's pods. If they have no sidecar, ${verdict.next}`,
  };
}

export async function waitForAdmission(wait: Wait, objects: readonly KubeObject[]): Promise<string> {
  for (const object of objects) {
    await wait.poll(async () => {
      const verdict = await dryRun(wait.client, object);
      if (!verdict || needsOneOf(objects, verdict)) return undefined;
      return about(object, await explainWebhook(wait.client, verdict));
    });
  }
  return `${objects.map(({ kind, metadata }) => `${kind} ${metadata.name}`).join(", ")} would be admitted`;
}
