import { DrydockError } from "../../errors";
import { type AppVolume, volumeKey, volumeTitle } from "../../model/volumes";
import { quantity } from "../../quantity";
import { type FoundVolume, without } from "../claims";
import { waysOut } from "../replacement";
import { failed, type Verdict } from "./verdict";

/**
 * A rename, a move and a new mount path all look the same: disks are left behind while empty ones are made.
 * @param allowed The apps whose disks may be.
 */
export function refuseEmptyDisks(
  subject: string,
  found: readonly FoundVolume[],
  wanted: readonly Omit<AppVolume, "size">[],
  allowed: readonly string[],
): DrydockError | undefined {
  const dropped = without(found, wanted).filter(({ app, size }) => size && !allowed.includes(app));
  const added = without(wanted, found);
  if (dropped.length === 0 || added.length === 0) return undefined;
  const [empty, left] = [added, dropped].map((volumes) => volumes.map(volumeTitle).join(", "));
  return new DrydockError(`${subject}: ${empty} would start empty while the disks of ${left} are left behind`, {
    details: [
      "a new name, namespace or mount path is a new disk, so none was made; the old ones still have their data",
    ],
    next: waysOut(dropped.map(({ app }) => app)),
  });
}

export function refuseShrinking(found: readonly FoundVolume[], wanted: AppVolume): Verdict | undefined {
  const { size } = found.find((volume) => volumeKey(volume) === volumeKey(wanted)) ?? {};
  if (!size || quantity(wanted.size) >= quantity(size)) return undefined;
  return failed(
    `its disks at ${wanted.path} have ${size}, and cannot shrink to ${wanted.size}`,
    `set that volume to ${size} or more; or, to start empty, take it out, deploy with \`--delete-data ${wanted.app}\`, and put it back`,
  );
}
