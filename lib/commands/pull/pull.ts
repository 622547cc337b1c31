import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ArmClient, ArmError } from "../../clients/azure/arm";
import { readEnvironments } from "../../config/folder";
import { environmentNames, loadEnvironment } from "../../config/load";
import { DrydockError, UserError } from "../../errors";
import type { Lack } from "../../model/cluster-needs";
import type { Environment } from "../../model/environment";
import { clusterId } from "../../model/names";
import { unlessEmpty } from "../../records";
import type { CommandContext } from "../context";
import { checkNewName, sharedProject } from "../new-environment";
import { refusePlaceholders } from "../placeholders";
import { adminsOf, draftOf } from "./cluster/draft";
import { findCluster } from "./cluster/found";
import { laterLacks, refuseUnfit } from "./cluster/lacks";
import { notExpressed } from "./cluster/not-expressed";
import { type Workloads, workloadsOf } from "./cluster/workloads";
import { type LiveChanges, LiveFolder } from "./live/folder";
import type { LiveResource } from "./live/resource";
import { survey } from "./live/survey";

export interface Pulled extends LiveChanges {
  readonly environment: string;
  readonly folder: string;
  /** Where the caller may not look. */
  readonly unread: readonly string[];
  readonly warnings: readonly string[];
}

export interface PulledCluster extends Pulled {
  /** The environment file that was written. */
  readonly file: string;
  readonly notExpressed: readonly string[];
  readonly lacks: readonly Lack[];
  readonly workloads: Workloads;
  readonly next: readonly string[];
}

/** Whoever reads the error should not have to wonder about half a folder. */
async function beforeWriting<Result>(read: () => Promise<Result>): Promise<Result> {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof DrydockError)) throw error;
    const isRefusal = error instanceof ArmError && error.status === 403;
    const next = unlessEmpty(error.next) ?? (isRefusal ? "give the caller the role Reader there" : "pull again");
    throw new DrydockError(`${error.summary}; nothing was written`, { details: error.details, next }, error.exitCode);
  }
}

/** Only a warning, since a cluster that its owner deleted is a change to record. */
function missingCluster(environment: Environment, resources: readonly LiveResource[]): string[] {
  const wanted = clusterId(environment);
  if (!environment.cluster.existing || resources.some(({ id }) => id.toLowerCase() === wanted.toLowerCase())) return [];
  return [`Azure has no cluster ${wanted}; unless its owner deleted it, correct cluster.existing and pull again`];
}

/** A name without a file is most often a first pull that lacks its flag. */
function environmentToPull(name: string, projectDirectory: string): Environment {
  try {
    return loadEnvironment(name, projectDirectory);
  } catch (error) {
    if (!(error instanceof UserError) || environmentNames(projectDirectory).includes(name)) throw error;
    const next = [...error.next, `to start from a cluster that exists, run \`drydock pull ${name} --cluster ID\``];
    throw new UserError(error.summary, { details: error.details, next });
  }
}

/** Only a warning, since the other environment may be down, or about to be. */
function sharedCluster(environment: Environment, siblings: readonly string[], projectDirectory: string): string[] {
  const id = clusterId(environment).toLowerCase();
  return siblings
    .flatMap((name) => readEnvironments([name], projectDirectory))
    .filter((other) => other.environment && clusterId(other.environment).toLowerCase() === id)
    .map(({ file }) => `${file} names this cluster too, and only one environment can be deployed on it at a time`);
}

function writeLive(arm: ArmClient, environment: Environment, projectDirectory: string): Promise<Pulled> {
  return beforeWriting(async () => {
    const folder = new LiveFolder(projectDirectory, environment);
    const { resources, unread } = await survey(arm, environment, folder.earlier);
    const warnings = missingCluster(environment, resources);
    return { environment: environment.name, folder: folder.path, ...folder.update(resources), unread, warnings };
  });
}

/** Brings `live/NAME/` up to date with Azure. */
export function pull(name: string, { projectDirectory, cloud }: CommandContext): Promise<Pulled> {
  const environment = environmentToPull(name, projectDirectory);
  refusePlaceholders(environment, cloud);
  return writeLive(new ArmClient(environment, cloud), environment, projectDirectory);
}

/** Writes a new environment's file for a cluster that exists, and its `live/NAME/`. */
export async function pullCluster(name: string, id: string, context: CommandContext): Promise<PulledCluster> {
  const { projectDirectory, cloud } = context;
  const siblings = environmentNames(projectDirectory);
  checkNewName(name, siblings, `\`drydock pull ${name}\` alone brings live/${name} up to date`);
  const destination = { name, projectDirectory, project: sharedProject(projectDirectory, siblings) };
  const { arm, found } = await beforeWriting(() => findCluster(id, cloud));
  const draft = draftOf(found, destination);
  refuseUnfit(draft, found);
  const { file, text, environment } = draft;
  const shared = sharedCluster(environment, siblings, projectDirectory);
  const workloads = await workloadsOf(arm, environment, cloud);
  const live = await writeLive(arm, environment, projectDirectory);
  // Last, so that a run which fails can be repeated.
  mkdirSync(dirname(join(projectDirectory, file)), { recursive: true });
  writeFileSync(join(projectDirectory, file), text, { flag: "wx" });

  const noAdmin =
    "nobody is granted RBAC Cluster Admin on the cluster itself, so access.clusterAdmins names the caller";
  const isProject = existsSync(join(projectDirectory, "cdktf.json"));
  return {
    ...live,
    file,
    notExpressed: notExpressed(found, environment),
    lacks: laterLacks(draft, found, destination),
    workloads,
    warnings: [...(adminsOf(found).length > 0 ? [] : [noAdmin]), ...shared],
    next: [
      ...(isProject ? [] : ["`drydock init` adds a CDKTF project, with tests and workflows"]),
      `add your databases and apps to ${file}, then run \`drydock plan ${name}\``,
    ],
  };
}
