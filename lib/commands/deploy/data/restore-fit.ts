import type { Archive } from "../../../inventory/existing/existing";
import type { DatabaseSettings } from "../../../model/environment";
import { quantity } from "../../../quantity";
import { type Database, majorOf } from "../../../runtime/cnpg";
import { describeGap } from "../../../runtime/health/backup";
import { failed, type Verdict } from "../../../runtime/health/verdict";

function refuseTime(time: string, archive: Archive, archives: readonly Archive[]): Verdict | undefined {
  const { name, from, until, stopped, gaps = [] } = archive;
  const isBefore = (moment?: string): boolean => moment !== undefined && Date.parse(time) < Date.parse(moment);
  if (isBefore(from)) {
    const older = archives.findLast((each) => !isBefore(each.from) && isBefore(each.until));
    const otherwise = older ? `. The archive "${older.name}" reaches it, if that is the database you mean` : "";
    const reason = `the archive "${name}" reaches back only to ${from}, not to ${time}`;
    return failed(reason, `give a later \`time\`, or leave it out${otherwise}`);
  }
  const gap = gaps.find((each) => !isBefore(each.from) && (!each.until || isBefore(each.until)));
  if (gap) {
    const reason = `its source was not backed up ${describeGap(gap)}, so nothing restores ${time}`;
    return failed(reason, "give a `time` outside that, or leave it out");
  }
  if (!stopped || isBefore(until)) return undefined;
  const reason = `the archive "${name}" ends at ${until}, so a restore would never reach ${time}`;
  return failed(reason, "leave `time` out, to restore all that it holds");
}

/** Holds a restore that has yet to be made against what is known of its source's archives. */
export function refuseRestore(
  entry: DatabaseSettings,
  desired: Database,
  archives: readonly Archive[],
): Verdict | undefined {
  const { archive: name, time, newest } = entry.restore ?? {};
  const [archive, last] = [archives.find((each) => each.name === name), archives.at(-1)];
  if (newest && last && last !== archive) {
    const reason = `it would be restored from the archive "${name}", but its source's newest backups are in "${last.name}"`;
    const next = `set \`restore.archive: ${last.name}\`${archive ? `, or \`${name}\` for the older ones` : ""}`;
    return failed(reason, next);
  }
  if (!archive) return undefined;
  const { image, storage } = archive;
  if (majorOf(image) !== majorOf(desired.spec?.imageName)) {
    const reason = `the archive "${name}" is of PostgreSQL ${majorOf(image)}, and restores under no other major version`;
    return failed(reason, `set \`image: ${image}\``);
  }
  if (!entry.storage && quantity(desired.spec?.storage?.size) < quantity(storage)) {
    const reason = `its source had volumes of ${storage}, and its own would have ${desired.spec?.storage?.size}`;
    return failed(reason, `set \`storage: ${storage}\`, or less if you know that the data fits`);
  }
  return time ? refuseTime(time, archive, archives) : undefined;
}
