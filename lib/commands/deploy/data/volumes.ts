import { DrydockError } from "../../../errors";
import type { Existing } from "../../../inventory/existing/existing";
import type { Environment } from "../../../model/environment";
import { type AppVolume, volumeTitle } from "../../../model/volumes";
import { unique } from "../../../records";
import { without } from "../../../runtime/claims";
import { refuseEmptyDisks, refuseShrinking } from "../../../runtime/health/volume-change";
import { waysOut } from "../../../runtime/replacement";
import { plural } from "../../../text";
import type { Decision } from "./before-up";

type Seen = Pick<Existing, "cluster" | "unseen" | "volumes" | "rememberedVolumes" | "spareDisks">;

export interface VolumesRequest {
  readonly environment: Pick<Environment, "name" | "protect">;
  readonly wanted: readonly AppVolume[];
  readonly deleteData: readonly string[];
  /** The apps whose disks may stay in the cluster, though the file no longer has them. */
  readonly mayLeave: readonly string[];
}

function refuseProtected(
  { rememberedVolumes }: Seen,
  { environment, wanted }: VolumesRequest,
): DrydockError | undefined {
  const dropped = without(rememberedVolumes, wanted).map(volumeTitle);
  if (!environment.protect || dropped.length === 0) return undefined;
  return new DrydockError(`${environment.name} has \`protect: true\`, so no volume may leave it; nothing was applied`, {
    details: dropped.map((title) => `${title} is no longer in the environment file`),
    next: "put it back as it was; or, if you mean it, set `protect: false` first",
  });
}

function refuseDropping(
  { volumes }: Seen,
  request: VolumesRequest,
  named: readonly string[],
): DrydockError | undefined {
  const dropped = without(volumes, request.wanted).filter(({ app, size }) => size && !named.includes(app));
  if (dropped.length === 0) return undefined;
  const summary = `${request.environment.name}: this change would drop ${plural(dropped.length, "a volume", "volumes")}; nothing was applied`;
  return new DrydockError(summary, {
    details: dropped.map((volume) => `${volumeTitle(volume)} has disks, and is no longer in the environment file`),
    next: waysOut(dropped.map(({ app }) => app)),
  });
}

function refuseSizes({ volumes, unseen }: Seen, { environment, wanted }: VolumesRequest): DrydockError | undefined {
  const problems = wanted.flatMap((volume) => {
    const refusal = refuseShrinking(volumes, volume);
    return refusal ? { details: [`app ${volume.app}: ${refusal.reason}`], next: refusal.next } : [];
  });
  // The state may remember a size that the disks never reached.
  if (unseen || problems.length === 0) return undefined;
  return new DrydockError(`${environment.name}: a disk can only grow; nothing was applied`, problems);
}

function warningsOn({ volumes, rememberedVolumes, unseen }: Seen, { wanted, deleteData }: VolumesRequest): string[] {
  if (unseen) return [];
  const mounted = volumes.filter(({ replicas }) => replicas !== undefined);
  const [leaving, joining] = [without(mounted, wanted), without(wanted, mounted)];
  const isIn = (some: readonly Omit<AppVolume, "size">[], { namespace, app }: Omit<AppVolume, "size">): boolean =>
    some.some((each) => each.namespace === namespace && each.app === app);
  const restarting = [...leaving, ...joining].filter((volume) => isIn(mounted, volume) && isIn(wanted, volume));
  const kept = leaving.filter(({ app, size }) => size && !deleteData.includes(app));
  const lost = without(without(wanted, volumes), without(wanted, rememberedVolumes));
  return unique([
    ...kept.map(
      ({ app, path }) => `app ${app}: its disks at ${path} are no longer in the file. They are kept, and paid for`,
    ),
    ...restarting.map(
      ({ app }) => `app ${app}: it gains or loses a volume, so all its pods stop, and then start again`,
    ),
    ...lost.map(({ app, path }) => `app ${app}: its disks at ${path} are no longer in the cluster. It starts empty`),
  ]);
}

/** What `up` must refuse or say about apps' disks, before it changes any layer. */
export function beforeChangingVolumes(existing: Seen, request: VolumesRequest): Decision {
  const { environment, wanted, deleteData, mayLeave } = request;
  const named = [...deleteData, ...mayLeave];
  const refusal =
    refuseProtected(existing, request) ??
    refuseEmptyDisks(environment.name, existing.volumes, wanted, named) ??
    refuseSizes(existing, request) ??
    refuseDropping(existing, request, named);
  return { refusal, warnings: refusal ? [] : warningsOn(existing, request) };
}

/** The apps that have disks in the cluster. Unseen, that may be any of the file's, as disks outlive the software layer. */
export function appsWithDisks({ cluster, unseen, volumes, spareDisks }: Seen, wanted: readonly AppVolume[]): string[] {
  const held = [...volumes.filter(({ size }) => size), ...spareDisks, ...(cluster && unseen ? wanted : [])];
  return unique(held.flatMap(({ app }) => app ?? [])).sort();
}

/** What deleting the cluster does to these apps' disks. Nothing backs them up. */
export function lostDisks({ volumes }: Seen, apps: readonly string[]): string[] {
  return apps.map((app) => {
    const paths = unique(volumes.filter((volume) => volume.app === app).map(({ path }) => path)).join(", ");
    return `app ${app}: its disks${paths && ` at ${paths}`} have no backup, so their data will be lost`;
  });
}
