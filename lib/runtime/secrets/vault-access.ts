import { randomBytes } from "node:crypto";
import { DrydockError } from "../../errors";
import { unique } from "../../records";
import { collection, pathOf } from "../collections";
import { conditionOf, lastWarning, type Live } from "../health/objects";
import { type Verdict, waiting } from "../health/verdict";
import type { Wait } from "../wait";
import { externalSecret, VAULT_STORE, vaultNamesOf, type VaultSecretTask } from "./contract";

const MISSING = /\(key: ([-\w]+)\), err: Secret does not exist$/;
const LONGEST_PAUSE_SECONDS = 15;
export const OPERATOR_NEXT = "check that the pods in the namespace external-secrets are running";

/** Any change of an annotation ends the operator's back-off, which grows to seven minutes. */
export function nudge<Kind extends Live>({ client }: Wait, path: string): Promise<Kind> {
  return client.patch<Kind>(path, { metadata: { annotations: { "force-sync": new Date().toISOString() } } });
}

/** A condition says only that something failed. The cause is in an event. */
async function causeOf({ client }: Wait, object: Live): Promise<string | undefined> {
  const { namespace, name } = object.metadata;
  const events = collection("Event", namespace, { fieldSelector: `involvedObject.name=${name}` });
  return lastWarning(await client.list<Live>(events), object)?.message;
}

/**
 * Has the operator read these values and write nothing, and returns why it could not. A new object is used each time:
 * the real one's events may be old, and Kubernetes drops most of an object's events after the first 25.
 */
async function tryToRead(wait: Wait, owner: Live, names: string[], meanwhile: Verdict): Promise<string | undefined> {
  const { namespace, name, uid } = owner.metadata;
  const ownerReferences = [{ apiVersion: "external-secrets.io/v1", kind: "ExternalSecret", name, uid }];
  const metadata = { name: `drydock-read-${randomBytes(5).toString("hex")}`, namespace, ownerReferences };
  const path = pathOf("ExternalSecret", { name: metadata.name, namespace });
  await wait.client.create(
    collection("ExternalSecret", namespace),
    externalSecret(metadata, names, { creationPolicy: "None" }),
  );
  let cause: string | undefined;
  await wait.poll(async () => {
    const live = await wait.client.get<Live>(path);
    const status = live && conditionOf(live, "Ready")?.status;
    if (live && status === "False") cause = await causeOf(wait, live);
    return status === "True" || cause ? undefined : meanwhile;
  });
  await wait.retry(() => wait.client.delete(path));
  return cause;
}

async function explain(wait: Wait, vault: string, namespace: string | undefined, cause: string): Promise<Verdict> {
  const brief = (text: string): string => text.replace(/\s+/g, " ").slice(0, 600);
  if (/StatusCode=403/.test(cause)) {
    return waiting(
      `the vault ${vault} refuses the namespace ${namespace}: ${brief(cause.replace(/^.*?(?=Code=")/s, ""))}`,
      "have infra-access deployed, which grants Key Vault Secrets User; a new grant takes minutes to spread. " +
        "The vault must also use Azure RBAC, let the cluster through its firewall, and have the value enabled",
    );
  }
  if (!/SecretStore .* is not ready|AADSTS/.test(cause)) {
    const next = `check that the vault ${vault} exists, and that the cluster can reach it`;
    return waiting(`the namespace ${namespace} cannot read the vault ${vault}: ${brief(cause)}`, next);
  }
  const store = await nudge(wait, pathOf("SecretStore", { namespace, name: VAULT_STORE }));
  return waiting(
    `the namespace ${namespace} cannot sign in to Azure: ${brief((await causeOf(wait, store)) ?? cause)}`,
    `have infra deployed, which makes the identity of the service account ${VAULT_STORE}; a new one takes minutes to spread`,
  );
}

/** The operator stops at the first value that is missing, so it is asked again without that one. */
async function survey(
  wait: Wait,
  task: VaultSecretTask,
  owner: Live,
  meanwhile: Verdict,
): Promise<{ missing: string[]; obstacle?: Verdict }> {
  const missing: string[] = [];
  for (let names = vaultNamesOf(task); names.length > 0; names = names.filter((name) => !missing.includes(name))) {
    const cause = await tryToRead(wait, owner, names, meanwhile);
    if (!cause) break;
    const name = MISSING.exec(cause)?.[1];
    if (!name) return { missing, obstacle: await explain(wait, task.vault, owner.metadata.namespace, cause) };
    missing.push(name);
  }
  return { missing };
}

function missingValues({ name, vault }: VaultSecretTask, missing: readonly string[]): DrydockError {
  const commands = missing.map((each) => `az keyvault secret set --vault-name ${vault} --name ${each} --value ...`);
  return new DrydockError(`secret ${name}: the vault ${vault} has no value for ${missing.join(", ")}`, {
    next: [...commands, "then deploy again"],
  });
}

/** Rides out refusals, and fails at once on values that the vault does not have. */
export async function untilReadable(wait: Wait, task: VaultSecretTask, owners: readonly Live[]): Promise<void> {
  let last = waiting(`External Secrets is reading the vault ${task.vault}`, OPERATOR_NEXT);
  let pause = 1;
  let due = 0;
  await wait.poll(async () => {
    if (wait.elapsed < due) return last;
    const answers = await Promise.all(owners.map((owner) => survey(wait, task, owner, last)));
    const missing = unique(answers.flatMap((answer) => answer.missing));
    if (missing.length > 0) throw missingValues(task, missing);
    const obstacle = answers.find((answer) => answer.obstacle)?.obstacle;
    due = wait.elapsed + pause;
    pause = Math.min(pause * 2, LONGEST_PAUSE_SECONDS);
    return obstacle && (last = obstacle);
  });
}
