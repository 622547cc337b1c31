import { readsHere } from "../../../model/backups";
import { postgresVersion } from "../../../model/image";
import { OPERATORS } from "../../../model/operators";
import { nearest } from "../../nearest";
import type { Context } from "../context";

const OLDEST_MAJOR = 13;
const LONGEST_RESTORED_NAME = 63 - "-1-full-recovery".length;

export function checkDatabases({ settings, report, has, cite }: Context): void {
  const ownChart = OPERATORS["cloudnative-pg"].version;
  const chart = settings.charts["cloudnative-pg"]?.version ?? ownChart;
  for (const [name, { image, backup, restore, namespace }] of Object.entries(settings.databases)) {
    const path = ["databases", name];
    const major = image ? postgresVersion(image)?.major : Infinity;
    if (major === undefined) {
      const message = "CNPG reads PostgreSQL's version from the tag, and this image's does not start with one";
      report("image-tag", [...path, "image"], message, "use a tag such as 18.4-system-trixie");
    } else if (major < OLDEST_MAJOR && chart === ownChart) {
      const message = `CNPG reads the tag as PostgreSQL ${major}, and refuses any before ${OLDEST_MAJOR}`;
      report("image-tag", [...path, "image"], message, "use a tag such as 18.4-system-trixie");
    }
    if (restore && name.length > LONGEST_RESTORED_NAME) {
      const message = `CNPG would call its Job ${name}-1-full-recovery, which is too long for Kubernetes`;
      report("limit", path, message, `shorten the name to ${LONGEST_RESTORED_NAME} characters`);
    }
    // An empty key is ignored elsewhere. Here, a wrong guess would leave a database without backups.
    if (backup === undefined && has([...path, "backup"])) {
      report("missing-key", [...path, "backup"], "has no value", "write backup: true, or backup: false");
    }
    const [, base = ""] = /^(.*)-primary$/.exec(name) ?? [];
    if (Object.hasOwn(settings.databases, base) && settings.databases[base]?.namespace === namespace) {
      const message = `CNPG gives this name to a disruption budget of ${cite(["databases", base])}`;
      report("conflict", path, message, "rename it");
    }
  }
}

export function checkRestores({ environment, report, now, cite }: Context): void {
  const databases = new Map(Object.entries(environment.databases));
  for (const [name, database] of databases) {
    const { restore, backup } = database;
    if (!restore) continue;
    const path = ["databases", name, "restore"];
    if (restore.time && new Date(restore.time) > now) {
      const message = `${restore.time} has not come yet`;
      report("invalid-value", [...path, "time"], message, "give a past time, or none for the latest");
    }
    // A source that the file no longer declares is fine: its backups outlive its entry.
    const source = readsHere(database, environment) ? databases.get(restore.database) : undefined;
    if (!source) {
      const backedUp = [...databases].flatMap(([other, { backup }]) => (backup ? other : []));
      const meant = readsHere(database, environment) && nearest(restore.database, backedUp);
      const fix = `did you mean "${meant}"? If not, waive this`;
      if (meant) report("restore-source", [...path, "database"], `this file has no ${restore.database}`, fix);
      continue;
    }
    const sourceBackup = ["databases", restore.database, "backup"];
    if (!source.backup) {
      const fix = `name the source with restore.database or restore.environment, or give ${restore.database} a backup`;
      const message = `there is nothing to restore: ${restore.database} takes no backups`;
      report("missing-key", path, message, fix, sourceBackup);
    } else if (source === database) {
      if (backup?.archive !== restore.archive) continue;
      const message = `${cite([...path, "archive"])} reads ${restore.archive} too, and new backups would be written over it`;
      report("conflict", [...sourceBackup, "archive"], message, "choose a new name, or remove it to get one");
    }
  }
}
