import { quantity } from "../../../quantity";
import type { Path, Report } from "../../finding";
import type { Context } from "../context";

/** Of a Premium SSD. */
const DISK = { least: "1Gi", most: "32767Gi" };
/** The most data disks that any VM size takes. */
const MOST_DISKS = 64;

export function checkDiskSize(report: Report, path: Path, size?: string): void {
  if (!(quantity(size) > quantity(DISK.most))) return;
  report("limit", path, `${size} is more than the largest Premium SSD`, `use ${DISK.most} or less`);
}

function checkVolumes({ environment, report }: Context): void {
  for (const [name, app] of Object.entries(environment.apps)) {
    const path = ["apps", name, "volumes"];
    const volumes = Object.entries(("volumes" in app && app.volumes) || {});
    if (volumes.length > MOST_DISKS) {
      const message = `each of its ${volumes.length} volumes is a disk, and no VM takes more than ${MOST_DISKS}`;
      report("limit", path, message, "mount one volume above several of these paths");
    }
    for (const [mount, size] of volumes) {
      checkDiskSize(report, [...path, mount], size);
      if (!(quantity(size) < quantity(DISK.least))) continue;
      const message = `Azure makes no disk smaller than ${DISK.least}, so ${size} is rounded up`;
      report("capacity-doubt", [...path, mount], message, `write ${DISK.least} or more`);
    }
  }
}

export const VOLUME_RULES = [checkVolumes];
