import { imageTag } from "../../model/image";
import { quantity } from "../../quantity";
import { archiveOf, type Database, imageOnDisk, isMajorUpgrade, majorOf, startAfresh } from "../cnpg";
import { DEFAULT_IMAGE_ANNOTATION, RESTORED_FROM_ANNOTATION } from "../contract";
import { conditionOf } from "./objects";
import { failed, type Verdict } from "./verdict";

function originOf({ metadata }: Database): string | undefined {
  return metadata.annotations?.[RESTORED_FROM_ANNOTATION];
}

function changesMajor(live: Database, desired: Database): boolean {
  return majorOf(live.spec?.imageName) !== majorOf(desired.spec?.imageName);
}

/** The operator neither repeats nor corrects its first Job. */
function refuseSecondStart(live: Database, desired: Database): Verdict | undefined {
  const { phase, currentPrimary, readyInstances } = live.status ?? {};
  if (!phase || currentPrimary || readyInstances) return undefined;
  if (originOf(live) === originOf(desired) && !changesMajor(live, desired)) return undefined;
  return failed("it never started, and the operator does not try again", `it holds no data: ${startAfresh(live)}`);
}

function refuseRestore(live: Database, desired: Database): Verdict | undefined {
  const source = originOf(desired);
  if (source === undefined || source === originOf(live)) return undefined;
  const read = live.spec?.externalClusters?.[0]?.plugin?.parameters?.serverName;
  const taken = `\`restore.archive: ${read}\`, \`image: ${live.spec?.imageName}\` and \`storage: ${live.spec?.storage?.size}\``;
  const otherwise = read
    ? `If only its source's entry has changed, give it what it took from there: ${taken}`
    : `If it has been restored already, take \`restore\` out. Only if it holds nothing that you need, ${startAfresh(live)}`;
  const reason = `it already exists, so it would not be restored from ${source}: CloudNativePG restores only into a new database`;
  return failed(reason, `put \`restore\` on an entry with a new name, and point the apps at that. ${otherwise}`);
}

function systemOf(image = ""): string | undefined {
  return /\b(bullseye|bookworm|trixie|forky)\b/.exec(imageTag(image) ?? "")?.[1];
}

function refuseVersion(live: Database, desired: Database): Verdict | undefined {
  const [had, asked = ""] = [imageOnDisk(live), desired.spec?.imageName];
  const [from = 0, to = from] = [majorOf(had), majorOf(asked)];
  const stay = `set \`image: ${had}\``;
  if (to < from) {
    const reason = `it runs PostgreSQL ${from}, and cannot go back to ${to}`;
    return failed(reason, `${stay}. To have ${to} again, \`restore\` an archive of that version into a new entry`);
  }
  if (!isMajorUpgrade(live, desired)) return undefined;
  if (desired.metadata.annotations?.[DEFAULT_IMAGE_ANNOTATION]) {
    const reason = `it runs PostgreSQL ${from} and names no image, and the default would upgrade it to ${to}, for good`;
    return failed(reason, `${stay}; or, to upgrade, \`image: ${asked}\``);
  }
  const [before, after] = [systemOf(had), systemOf(asked)];
  if (!before || !after || before === after) return undefined;
  const reason = `its image is built on ${before} and the new one on ${after}, and a major upgrade needs the same system in both`;
  return failed(reason, `choose an image of PostgreSQL ${to} whose tag ends in ${before}`);
}

/** A name for the archive of another major version. */
function archiveFor(archive: string, major: number | undefined): string {
  return `${archive.replace(/-pg\d+$/, "")}-pg${major}`;
}

function refuseArchive(live: Database, desired: Database): Verdict | undefined {
  const [before, after] = [archiveOf(live)?.serverName, archiveOf(desired)?.serverName];
  if (!before || !after) return undefined;
  const [from, to] = [majorOf(live.spec?.imageName), majorOf(desired.spec?.imageName)];
  if (before === after && from !== to) {
    const reason = `the archive "${before}" is of PostgreSQL ${from}, and the WAL of ${to} could overwrite it`;
    const next = `set \`backup.archive: ${archiveFor(before, to)}\` in the same change. "${before}" stays, and restores what was there before`;
    return failed(reason, next);
  }
  // For a database that cannot archive, another name may be the cure.
  if (before === after || from !== to || conditionOf(live, "ContinuousArchiving")?.status !== "True") return undefined;
  const reason = `it archives under "${before}", and moving to "${after}" would part its WAL from its base backups`;
  return failed(reason, `set \`backup.archive: ${before}\` on this database`);
}

function refuseShrinking(live: Database, desired: Database): Verdict | undefined {
  const [had = "", asked = ""] = [live.spec?.storage?.size, desired.spec?.storage?.size];
  if (!(quantity(asked) < quantity(had))) return undefined;
  return failed(`its volumes have ${had}, and cannot shrink to ${asked}`, `set \`storage: ${had}\``);
}

/** Changes that the operator would refuse, or would accept and then not carry out as the file means them. */
export function refuseChange(live: Database, desired: Database): Verdict | undefined {
  return [refuseSecondStart, refuseRestore, refuseVersion, refuseArchive, refuseShrinking]
    .map((rule) => rule(live, desired))
    .find(Boolean);
}
