import type { KubeClient } from "../../clients/kube/client";
import { DrydockError } from "../../errors";
import { readBackups, readSource, withObserved } from "../../inventory/data/catalogue";
import { findSpareDisks } from "../../inventory/data/spare-disks";
import { rememberedVolumes } from "../../inventory/data/volumes";
import { objectsIn, taskOf } from "../../inventory/deployed";
import { findInAzure } from "../../inventory/existing/azure";
import { type Existing, issuerOf, presumed } from "../../inventory/existing/existing";
import { refuseOtherOwner } from "../../inventory/existing/owner";
import { blocksOf } from "../../inventory/stack-json";
import type { Layer } from "../../model/layers";
import { TENANT_HOME, tenantOf } from "../../model/tenancy";
import { findVolumes } from "../../runtime/claims";
import { type Database, isDatabase, keyOf, type ObjectStore } from "../../runtime/cnpg";
import { collection, listIfServed } from "../../runtime/collections";
import { DATABASE_LABEL } from "../../runtime/contract";
import { Holdings } from "../../runtime/holdings";
import { refuseTakeOver } from "../../runtime/tenancy";
import { withCluster } from "./cluster";
import type { Deployment } from "./deployment";
import { readStates } from "./states";

/** Helm's record of the release that every other in the software layer comes after. */
const FIRST_RELEASE = { labelSelector: "owner=helm,name=namespaces" };

type Inside = Pick<Existing, "databases" | "volumes" | "spareDisks" | "installed" | "unseen" | "takeOver"> & {
  readonly stores: readonly ObjectStore[];
};

const NOTHING: Inside = { databases: [], volumes: [], stores: [], spareDisks: [], installed: false };

/** In a cluster that somebody else made, only what is in the environment's own namespaces counts. */
async function readInside({ environment, stacks }: Deployment, kube: KubeClient): Promise<Inside> {
  const tenant = tenantOf(environment);
  const labelled = { labelSelector: DATABASE_LABEL };
  const [holdings, databases, stores, volumes, records] = await Promise.all([
    tenant ? Holdings.read(kube, tenant) : undefined,
    listIfServed<Database>(kube, collection("Cluster", undefined, labelled)),
    listIfServed<ObjectStore>(kube, collection("ObjectStore", undefined, labelled)),
    findVolumes(kube),
    kube.list(collection("Secret", tenant ? TENANT_HOME : "default", FIRST_RELEASE)),
  ]);
  const isOurs = ({ namespace = "" }: { namespace?: string }): boolean => holdings?.hasNamespace(namespace) ?? true;
  const tasks = holdings ? blocksOf(stacks.software.config).map(({ body }) => taskOf(body)) : [];
  const claim = tasks.find((task) => task?.kind === "claim");
  return {
    databases: databases.filter(({ metadata }) => isOurs(metadata)),
    stores: stores.filter(({ metadata }) => isOurs(metadata)),
    volumes: volumes.filter(isOurs),
    spareDisks: (await findSpareDisks(kube, volumes)).filter(isOurs),
    installed: records.some(({ metadata }) => isOurs(metadata)),
    takeOver: holdings && claim && (await refuseTakeOver(kube, holdings, claim)),
  };
}

/** Not being able to look stops nothing by itself: each decision knows what it may do unseen. */
async function lookInside(deployment: Deployment, assumed: Pick<Inside, "databases" | "volumes">): Promise<Inside> {
  const unseen = (why: string): Inside => ({ ...NOTHING, ...assumed, unseen: why });
  if (deployment.noControlPlane) return unseen("it has no control plane");
  // Those who deploy only a lower layer need not be able to sign in to it.
  if (!deployment.layers.includes("software")) return unseen("this run leaves the software layer out");
  try {
    return await withCluster(deployment, (kube) => readInside(deployment, kube));
  } catch (error) {
    if (!(error instanceof DrydockError) || deployment.signal.aborted) throw error;
    if ("status" in error && error.status === 403) return unseen("the caller has no role on it");
    return unseen(error.summary);
  }
}

async function withContents(
  deployment: Deployment,
  claims: Pick<Existing, "states" | "group" | "cluster">,
): Promise<Existing> {
  const { arm, environment } = deployment;
  const deployed = claims.states.software?.resources ?? [];
  const [remembered, volumes] = [objectsIn(deployed).filter(isDatabase), rememberedVolumes(deployed)];
  const assumed = {
    databases: presumed(claims, remembered),
    volumes: presumed(claims, volumes).map((volume) => ({ ...volume, claims: [] })),
  };
  const [{ stores, ...inside }, noted] = await Promise.all([
    claims.cluster ? lookInside(deployment, assumed) : NOTHING,
    readBackups(arm, environment),
  ]);
  const backups = noted && withObserved(noted, inside.databases, stores, issuerOf(claims));
  const present = inside.databases.map(keyOf);
  const restores = Object.entries(environment.databases).map(async ([name, { namespace, restore }]) => {
    const needed = restore && !present.includes(`${namespace}/${name}`);
    const archives = needed && (await readSource(arm, environment, restore, backups));
    return archives ? [[name, archives] as const] : [];
  });
  const sources = new Map((await Promise.all(restores)).flat());
  return { ...claims, ...inside, remembered, rememberedVolumes: volumes, noted, backups, sources };
}

/**
 * Settles what is deployed and whose it is, before a command changes anything. It throws if it is not the file's.
 * @param layers Those whose state the command needs.
 */
export function look(deployment: Deployment, layers: readonly Layer[]): Promise<Existing> {
  return deployment.step(undefined, "look at what exists", async () => {
    const { arm, environment } = deployment;
    const [states, azure] = await Promise.all([readStates(deployment, layers), findInAzure(arm, environment)]);
    const refusal = refuseOtherOwner(environment, { states, ...azure });
    if (refusal) throw refusal;
    return withContents(deployment, { states, ...azure });
  });
}

/** The same answer brought up to date, once the software layer has been changed. */
export function lookAgain(deployment: Deployment, { states }: Existing): Promise<Existing> {
  return deployment.step(undefined, "look at what exists", async () =>
    withContents(deployment, { states, ...(await findInAzure(deployment.arm, deployment.environment)) }),
  );
}
