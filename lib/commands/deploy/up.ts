import type { PlanRequest, Stack } from "../../clients/terraform/stack";
import { UserError } from "../../errors";
import { wantedVolumes } from "../../inventory/data/volumes";
import type { Existing } from "../../inventory/existing/existing";
import { wantedDatabases } from "../../inventory/stack-json";
import { without } from "../../runtime/claims";
import { lackingRights } from "./access/hand-over";
import { upAccess } from "./access/layer";
import { refuseUnknownApps } from "./apps";
import { backUpSources } from "./backup";
import { converge } from "./converge";
import { droppedDatabases, droppedSources } from "./data/before-up";
import { noteBackups } from "./data/catalogue";
import { decideUp } from "./data/decide";
import { prepareDeletion } from "./data/deletion";
import type { Deployment } from "./deployment";
import { look, lookAgain } from "./look";
import { leftoverFile, migrateState } from "./migrate";
import { missingBelow, tooEarly } from "./order";
import { partFor } from "./part";
import { hasOnlyRead, planningAhead } from "./plan-ahead";
import { checkCommit, checkNeeds, checkNewCluster } from "./preflight";
import { mustRefresh } from "./refresh";

export async function up(deployment: Deployment): Promise<void> {
  const { layers, options, stacks } = deployment;
  const only = options.app ? "software" : options.layer;
  if (options.app) refuseUnknownApps(deployment);
  const unfetchable = await checkCommit(deployment);
  if (unfetchable) throw unfetchable;
  // infra deletes the identity of a database that is dropped, so it too must know of them.
  const existing = await look(deployment, only === "infra" ? ["infra", "software"] : layers);
  await checkNeeds(deployment);
  const below = only && (await deployment.step(only, "check order", () => missingBelow(deployment, existing, only)));
  if (only && below) throw tooEarly(deployment, only, below);
  const deleteData = only === "infra-access" ? undefined : await guardData(deployment, existing);
  if (layers.includes("infra")) await deployment.step("infra", "check region", () => checkNewCluster(deployment));

  await noteBackups(deployment, existing);
  const sources = deleteData ? droppedSources(existing, deployment.environment, wantedDatabases(stacks.software)) : [];
  await backUpSources(deployment, sources);
  const part = layers.includes("software") ? await partFor(deployment, existing) : stacks.software;
  await planningAhead(await plansAhead(deployment, existing, part), async () => {
    await upLowerLayers(deployment);
    if (layers.includes("software")) await upSoftware(deployment, existing, part, deleteData);
  });
}

/** For the upper layers that are deployed, in the state that their stacks name, and that the caller may plan. */
async function plansAhead(
  deployment: Deployment,
  { cluster, states }: Existing,
  software: Stack,
): Promise<[Stack, PlanRequest][]> {
  const { layers, stacks, context, noControlPlane } = deployment;
  if (layers.length === 1 || !cluster || noControlPlane || !states.software?.resources.length) return [];
  const plans: [Stack, PlanRequest][] = [[software, { refresh: mustRefresh(states.software.resources) }]];
  if ((await lackingRights(deployment)).length === 0) plans.push([stacks["infra-access"], {}]);
  return plans.filter(([stack]) => !leftoverFile(context.projectDirectory, stack));
}

async function upLowerLayers(deployment: Deployment): Promise<void> {
  const { layers, stacks } = deployment;
  if (layers.includes("infra")) {
    await migrateState(deployment, stacks.infra);
    await converge(deployment, stacks.infra);
  }
  if (layers.includes("infra-access")) await upAccess(deployment);
}

async function upSoftware(
  deployment: Deployment,
  existing: Existing,
  part: Stack,
  deleteData?: () => Promise<void>,
): Promise<void> {
  const { layers, stacks } = deployment;
  try {
    await migrateState(deployment, stacks.software);
    await converge(deployment, layers.length === 1 || hasOnlyRead(deployment) ? part : stacks.software);
    await deleteData?.();
  } finally {
    // A database may have been backed up before an app failed.
    await noteData(deployment, existing);
  }
}

/** Refuses what would lose or spoil data, before any layer is changed. What it returns deletes what was named. */
async function guardData(deployment: Deployment, existing: Existing): Promise<(() => Promise<void>) | undefined> {
  const { layers, options } = deployment;
  const { layer, deleteData: names = [] } = options;
  const wanted = wantedDatabases(deployment.stacks.software);
  // One that went with its cluster may be named too, for its backups.
  const databases = [...existing.databases, ...existing.remembered];
  const volumes = wantedVolumes(deployment.stacks.software);
  const known = [
    ...droppedDatabases({ databases }, wanted).map(({ metadata }) => metadata.name),
    ...without([...existing.volumes, ...existing.rememberedVolumes], volumes).map(({ app }) => app),
  ];
  const deletes = names.length > 0 && layers.includes("software");
  const idle = deletes ? undefined : names.find((name) => !known.includes(name));
  if (idle) {
    throw new UserError(`--delete-data ${idle} means nothing to ${deployment.label(layer)}`, {
      next: "leave out --layer, or use --layer software",
    });
  }
  const { refusal, warnings } = decideUp(deployment, existing);
  if (refusal) throw refusal;
  for (const warning of warnings) deployment.say(undefined, `! ${warning}`);
  if (!deletes) return undefined;
  const spareOf = (name: string): string | undefined =>
    wanted.find(({ metadata }) => metadata.name === name)?.metadata.namespace;
  return prepareDeletion(deployment, existing, {
    targets: names.map((name) => ({
      name,
      spare: spareOf(name),
      spareVolumes: volumes.filter(({ app }) => app === name),
    })),
    known,
    inCluster: existing.cluster !== undefined,
  });
}

/** After an apply: puts new backups on record, and tells of the disks that it left. It never fails the run. */
async function noteData(deployment: Deployment, before: Existing): Promise<void> {
  const applied = deployment.steps.some(({ layer, step }) => layer === "software" && step === "apply");
  const databases = deployment.options.app ? [] : wantedDatabases(deployment.stacks.software);
  const hasData = databases.length + before.volumes.length > 0;
  if (!applied || deployment.signal.aborted || !hasData) return;
  try {
    const existing = await lookAgain(deployment, before);
    await noteBackups(deployment, existing);
    for (const { claim, detail, next } of existing.spareDisks) {
      deployment.say("software", `! ${claim}: ${detail}; ${next}`);
    }
  } catch (error) {
    deployment.say("software", `! its backups and disks were not looked at again: ${(error as Error).message}`);
  }
}
