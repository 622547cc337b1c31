import { type KubeClient, withKube } from "../../clients/kube/client";
import { DrydockError } from "../../errors";
import { findSpareDisks } from "../../inventory/data/spare-disks";
import type { Deployed } from "../../inventory/deployed";
import { recheck, survey, type Survey } from "../../inventory/drift/survey";
import type { Entry } from "../../inventory/entry";
import type { Environment } from "../../model/environment";
import { tenantOf } from "../../model/tenancy";
import type { Reporter } from "../../reporter";
import { type Database, isStopped } from "../../runtime/cnpg";
import { collection, listIfServed } from "../../runtime/collections";
import { POOL_LABEL } from "../../runtime/contract";
import { runGate } from "../../runtime/gate/run";
import { failed, healthy, type Verdict } from "../../runtime/health/verdict";
import { within, type Within } from "../../runtime/holdings";
import type { WaitOptions } from "../../runtime/wait";
import { inspectBackups } from "./backups";
import { driftItems, type Item, itemOf, type Section } from "./item";
import { leftOverSecrets } from "./secrets";

/** The cluster has had its time to converge, so the gate is asked for its opinion and not to wait. */
const BRIEFLY = { timeoutSeconds: 10, accessTimeoutSeconds: 1, settleSeconds: 1 };
const NOT_ASKED = ["unreachable", "azure-rbac", "forbidden", "credentials", "tls"];

function notDeployed({ name }: Environment): Verdict {
  return failed("not deployed", `run \`drydock up ${name}\``);
}

function sectionOf({ kind }: Entry): Section {
  return kind === "platform" || kind === "operator" || kind === "own" ? "platform" : `${kind}s`;
}

async function gateItems(options: WaitOptions, environment: Environment, { waits }: Deployed): Promise<Item[]> {
  const gates = waits.flatMap(({ task }) => (task.kind === "gate" ? [task] : []));
  if (gates.length === 0) return [itemOf("gate", "policy", notDeployed(environment))];
  return Promise.all(
    gates.map(async (settings) => {
      const { verdict, cause, message, details = [], next } = await runGate(options, { ...settings, ...BRIEFLY });
      if (verdict === "pass") return itemOf("gate", "policy", healthy(details.join("; ")));
      const item = itemOf("gate", "policy", new DrydockError(message, { details, next }));
      return NOT_ASKED.includes(cause) ? item : { ...item, state: "unhealthy" };
    }),
  );
}

/** Terraform drops the wait for health before it changes a release, so a failure there or upstream leaves none. */
async function unfinished(client: KubeClient, release: Deployed["releases"][number]): Promise<Verdict> {
  const task = { kind: "release", namespace: release.namespace, name: release.name, timeoutSeconds: 0 } as const;
  const objects = release.carried?.delivered ?? release.objects;
  const canAsk = release.entry.kind === "app" && !release.carried?.chart;
  const now = canAsk ? await recheck(client, task, [{ ...release, objects }]).catch(() => undefined) : undefined;
  const reason = `installed, but its last deployment did not finish${now ? `; what runs now is ${now.reason}` : ""}`;
  return failed(reason, "fix what `up` reported, and run it again");
}

function heldByArgo(item: Item): Item {
  return { ...item, detail: `${item.detail} (held by Argo CD)` };
}

async function healthItems(
  client: KubeClient,
  environment: Environment,
  { releases }: Deployed,
  { health }: Survey,
): Promise<Item[]> {
  const { pools, databases, secrets = {}, apps, manifestApps } = environment;
  const declared = { pools, databases, secrets, apps: { ...apps, ...manifestApps } };
  const pathsOf = (app: string): readonly string[] => declared.apps[app]?.paths ?? [];
  const fromVault = health.flatMap(({ task }) => (task.kind === "vault-secret" ? task.name : []));
  const items = health
    // The wait for the vault's values repeats this one's check.
    .filter(({ task }) => task.kind !== "secret" || !fromVault.includes(task.name))
    .filter(({ task }) => task.kind !== "condition" || task.object.kind !== "Certificate")
    .map(({ entry, task, verdict }) => {
      if (task.kind === "service")
        return itemOf("platform", `route to ${task.host}${pathsOf(task.release).join(", ")}`, verdict);
      if (task.kind === "application") return heldByArgo(itemOf(sectionOf(entry), entry.name, verdict));
      if (task.kind !== "secret") return itemOf(sectionOf(entry), entry.name, verdict);
      // A database's passwords are part of its entry, and say nothing of its health.
      return itemOf("secrets", task.secrets.length > 1 ? `owners in ${entry.name}` : task.name, verdict);
    });
  const absent = (["pools", "databases", "secrets", "apps"] as const).flatMap((section) =>
    Object.keys(declared[section])
      .filter((name) => !items.some((item) => item.section === section && item.name === name))
      .map(async (name) => {
        const release = releases.find(({ entry }) => sectionOf(entry) === section && entry.name === name);
        return itemOf(section, name, release ? await unfinished(client, release) : notDeployed(environment));
      }),
  );
  return [...items, ...(await Promise.all(absent))];
}

/** Backups of the file's databases, and a note on each database that has left the file but not the cluster. */
async function dataItems(
  client: KubeClient,
  { name: environment, databases }: Environment,
  isOurs: Within,
): Promise<Item[]> {
  const labelled = await listIfServed<Database>(
    client,
    collection("Cluster", undefined, { labelSelector: POOL_LABEL }),
  );
  const ours = labelled.filter(({ metadata }) => isOurs(metadata.namespace));
  const items = ours.map(async (database): Promise<Item> => {
    const { name, namespace } = database.metadata;
    const entry = databases[name];
    if (!entry || entry.namespace !== namespace) {
      const condition = isStopped(database) ? "stopped" : (database.status?.phase ?? "not started");
      const detail = `not in the file, and kept with its volumes (${condition})`;
      return { section: "databases", name: `${namespace}/${name}`, state: "note", detail };
    }
    if (!entry.backup) return { section: "backups", name, state: "note", detail: "the file asks for none" };
    return itemOf("backups", name, await inspectBackups(client, database, environment).catch((error: Error) => error));
  });
  return Promise.all(items);
}

/** Someone who may not list volumes is told nothing, since these count neither for nor against health. */
async function diskItems(client: KubeClient, isOurs: Within): Promise<Item[]> {
  const disks = await findSpareDisks(client).catch(() => []);
  const ours = disks.filter(({ namespace }) => isOurs(namespace));
  return ours.map(({ claim: name, app, detail, next }) => ({
    section: app ? "apps" : "databases",
    name,
    state: "note",
    detail,
    next,
  }));
}

async function certificateItems(client: KubeClient, { releases }: Deployed): Promise<Item[]> {
  const certificates = releases.flatMap(({ objects = [] }) => objects).filter(({ kind }) => kind === "Certificate");
  const items = certificates.map(async (certificate) => {
    const { dnsNames = [certificate.metadata.name] } = certificate.spec as { dnsNames?: string[] };
    const task = { kind: "condition", object: certificate, condition: "Ready", timeoutSeconds: 0 } as const;
    const verdict = await recheck(client, task).catch((error: Error) => error);
    return verdict ? [itemOf("certificates", dnsNames.join(), verdict)] : [];
  });
  return (await Promise.all(items)).flat();
}

/** All that is read from the cluster itself. */
export function clusterItems(environment: Environment, deployed: Deployed, reporter: Reporter): Promise<Item[]> {
  const read = async (client: KubeClient): Promise<Item[]> => {
    const found = await survey(client, deployed);
    const isOurs = await within(client, tenantOf(environment));
    const others = await Promise.all([
      gateItems({ client, reporter }, environment, deployed),
      dataItems(client, environment, isOurs).catch((error: Error) => [itemOf("backups", "all", error)]),
      diskItems(client, isOurs),
      leftOverSecrets(client, environment, deployed),
      certificateItems(client, deployed),
    ]);
    const drift = driftItems(environment.name, "software", found.drifted, found.unchecked);
    return [...(await healthItems(client, environment, deployed, found)), ...others.flat(), ...drift];
  };
  return withKube(deployed.target, read).catch((error: Error) => [
    itemOf("platform", "cluster", error),
    ...driftItems(environment.name, "software", [], [new Error("the cluster could not be read")]),
  ]);
}
