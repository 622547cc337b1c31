import { parseDuration } from "../../../../lib/duration";
import { mapValues } from "../../../../lib/records";
import type { Azure } from "../../azure";
import { condition, conditionOf, type Labels, type Resource, timestamp } from "../../objects";
import type { Kind, Requeue, World } from "../../world";
import { isRunning } from "../presence";
import { clientOf, fetchData } from "./provider";
import { hashOf, isIntact, type Secret, targetName, targetOf } from "./target";
import { type ExternalSecret, OPERATOR, type SecretStore, within } from "./types";

const STORES = ["SecretStore", "ClusterSecretStore"] as const;
const WATCHED: Kind[] = [...STORES, "ExternalSecret", "Secret", "ConfigMap", "ServiceAccount", "Pod"];
const FINALIZER = "externalsecrets.external-secrets.io/externalsecret-cleanup";
const STORE_REFRESH_MS = 5 * 60_000;
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 7 * 60_000;

/** Changes with the spec, a label or an annotation, which is how a sync is forced. */
function versionOf({ metadata: { generation, labels, annotations } }: Resource): string {
  return `${generation}-${hashOf(labels, annotations)}`;
}

function refreshMs({ spec: { refreshPolicy = "Periodic", refreshInterval = "1h" } }: ExternalSecret): number {
  return (refreshPolicy === "Periodic" && (parseDuration(refreshInterval) ?? 0) * 1000) || Infinity;
}

/** External Secrets, for Azure Key Vault through workload identity. */
export function runExternalSecrets(world: World, azure: Azure): void {
  const turns = new Map<string | undefined, { version: string; due: number; failures: number }>();

  /** Works on an object when it has changed or is due. After a failure, each wait is twice as long as the last. */
  const takeTurn = async (
    object: Resource,
    everyMs: number,
    requeue: Requeue,
    work: () => Promise<boolean>,
  ): Promise<void> => {
    const version = versionOf(object);
    let turn = turns.get(object.metadata.uid);
    if (turn?.version !== version || turn.due <= Date.now()) {
      const failures = (await work()) ? 0 : (turn?.failures ?? 0) + 1;
      const wait = failures ? Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), LONGEST_RETRY_MS) : everyMs;
      turns.set(object.metadata.uid, (turn = { version, due: Date.now() + wait, failures }));
    }
    requeue(Math.min(turn.due - Date.now(), LONGEST_RETRY_MS));
  };

  const reconcile = async (external: ExternalSecret, requeue: Requeue): Promise<void> => {
    const { uid, namespace, deletionTimestamp, finalizers = [], resourceVersion } = external.metadata;
    const others = finalizers.filter((name) => name !== FINALIZER);
    if (deletionTimestamp) return world.patch(external, { metadata: { resourceVersion, finalizers: others } });
    if (!finalizers.includes(FINALIZER)) {
      return world.patch(external, { metadata: { resourceVersion, finalizers: [...others, FINALIZER] } });
    }
    const owns = ["Owner", "CreateOrMerge"].includes(external.spec.target?.creationPolicy ?? "Owner");
    if (
      owns &&
      conditionOf(external, "Ready")?.reason === "SecretSynced" &&
      !isIntact(world.find("Secret", targetName(external), namespace))
    )
      turns.delete(uid);
    await takeTurn(external, refreshMs(external), requeue, () => sync(world, azure, external));
  };

  world.control(WATCHED, (requeue) => {
    if (!isRunning(world, OPERATOR)) return [];
    const stores = STORES.flatMap((kind) => world.all<SecretStore>(kind));
    return [
      ...stores.map((store) => takeTurn(store, STORE_REFRESH_MS, requeue, () => validate(world, azure, store))),
      ...world.all<ExternalSecret>("ExternalSecret").map((external) => reconcile(external, requeue)),
    ];
  });
}

/** A store is valid once it can sign in. Whether it may read its vault shows only in an ExternalSecret. */
async function validate(world: World, azure: Azure, store: SecretStore): Promise<boolean> {
  const home = store.metadata.namespace ?? store.spec.provider?.azurekv?.serviceAccountRef?.namespace;
  try {
    if (home) clientOf(world, azure, store, home);
  } catch (error) {
    const reason = "InvalidProviderConfig";
    await world.record(store, "Warning", reason, (error as Error).message);
    await world.setStatus(store, { conditions: [condition(store, "Ready", false, reason, "unable to create client")] });
    return false;
  }
  const conditions = [condition(store, "Ready", true, "Valid", "store validated")];
  await world.setStatus(store, { capabilities: "ReadWrite", conditions });
  return true;
}

/** The condition names only the step that failed. The cause is in an event. */
async function sync(world: World, azure: Azure, external: ExternalSecret): Promise<boolean> {
  let step = "could not get secret data from provider";
  let outcome: [reason: string, message: string];
  try {
    const values = fetchData(world, azure, external);
    step = "could not update secret";
    outcome = await write(world, external, values);
  } catch (error) {
    await world.record(external, "Warning", "UpdateFailed", (error as Error).message);
    await world.setStatus(external, { conditions: [condition(external, "Ready", false, "SecretSyncedError", step)] });
    return false;
  }
  await world.setStatus(external, {
    refreshTime: timestamp(),
    syncedResourceVersion: versionOf(external),
    binding: { name: targetName(external) },
    conditions: [condition(external, "Ready", true, ...outcome)],
  });
  return true;
}

async function write(world: World, external: ExternalSecret, values: Labels): Promise<[string, string]> {
  const { creationPolicy, deletionPolicy } = external.spec.target ?? {};
  const existing = world.find<Secret>("Secret", targetName(external), external.metadata.namespace);
  if (deletionPolicy === "Delete" && Object.keys(values).length === 0) {
    await world.remove(existing);
    return ["SecretDeleted", "secret deleted due to DeletionPolicy=Delete"];
  }
  if (creationPolicy === "Merge" && !existing) {
    return ["SecretMissing", "secret will not be created due to CreationPolicy=Merge"];
  }
  const owner = existing?.metadata.ownerReferences?.find(({ controller }) => controller);
  if (owner?.kind === external.kind && owner.name !== external.metadata.name) {
    throw new Error(`secret is owned by another ExternalSecret: ${owner.name}`);
  }
  if (creationPolicy !== "None") {
    const target = within("could not apply template: ", () => targetOf(world, external, values));
    const dropped = mapValues(existing?.data ?? {}, () => null);
    await world.converge({ ...target, data: { ...dropped, ...target.data } });
    if (!existing) await world.record(external, "Normal", "Created", "secret created");
  }
  return ["SecretSynced", "secret synced"];
}
