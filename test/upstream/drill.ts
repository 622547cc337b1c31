import { postgresVersion } from "../../lib/model/image";
import { synth } from "../support/synth";
import { barmanFor } from "./barman";
import { Instance } from "./instance";

/** In the data directory until archiving has worked once. Only while it is there is the archive checked. */
const MARKER = ".check-empty-wal-archive";
const FAILURES =
  /no target backup found|database files are incompatible with server|WAL file is from different database system|recovery ended before configured recovery target was reached/;

/** What we synthesize for one entry of `databases`. */
function deployment(name, settings) {
  const { objects } = synth({ databases: { [name]: { namespace: "shop", ...settings } } }).software;
  const [cluster, schedule] = ["Cluster", "ScheduledBackup"].map((kind) => objects.find((each) => each.kind === kind));
  return { objects, cluster, schedule, major: postgresVersion(cluster.spec.imageName).major };
}

/** Does with real programs what the operator and its plugin would do with our objects, and notes each answer. */
export class Drill {
  steps = [];
  databases = 0;

  constructor(storage) {
    this.storage = storage;
  }

  /** A new, empty database, which has not tried to archive yet. */
  async create(name, settings, { refused = false } = {}) {
    const database = new Database(this, name, settings, refused);
    await database.instance.initialize();
    await database.instance.run(`touch data/${MARKER}`);
    database.configure();
    await database.instance.start();
    await database.instance.sql("create table rows (value text)");
    return database;
  }

  /** The rows of the restored database, or why there is none. `noted` goes into the record beside the answer. */
  async restore(name, settings, noted = {}) {
    const { objects, cluster, major } = deployment(name, settings);
    const { bootstrap, externalClusters, plugins: [plugin] = [] } = cluster.spec;
    const { source, recoveryTarget: { targetTime } = {} } = bootstrap.recovery;
    const barman = barmanFor(externalClusters.find(({ name }) => name === source).plugin, objects, this.storage);
    const target = plugin && barmanFor(plugin, objects, this.storage);
    const time = targetTime && this.steps.findIndex(({ instant }) => +instant === Date.parse(targetTime));
    const step = { did: "restore", folder: barman.folder, target: target?.folder, major, time, ...noted };
    this.steps.push(step);

    const instance = new Instance(major, this.storage.env);
    try {
      if (target) await instance.run(target.check);
      await recover(instance, barman, targetTime);
    } catch (error) {
      step.failure = (FAILURES.exec(error.message) ?? /Expected empty archive/.exec(error.message))?.[0];
      if (!step.failure) throw error;
      return step.failure;
    }
    const rows = await instance.sql("select value from rows");
    await instance.lose();
    return rows.split("\n");
  }

  /** The present, as `restore.time` takes it. */
  now() {
    const instant = new Date();
    this.steps.push({ did: "note the time", instant });
    return instant.toISOString();
  }

  /** The steps without what differs from run to run. A `time` is the number of the step that noted it. */
  get record() {
    return this.steps.map((step) => ({ ...step, instant: undefined }));
  }
}

/** The plugin takes the newest base backup, or the newest that had ended by the time. */
async function recover(instance, barman, time) {
  const backup = JSON.parse(await instance.run(barman.list)).backups_list.findLast(
    ({ status, end_time }) => status === "DONE" && !(Date.parse(`${end_time} UTC`) > Date.parse(time)),
  );
  if (!backup) throw new Error("no target backup found");
  await instance.run(`${barman.restore(backup.backup_id, "data")} && chmod 700 data && touch data/recovery.signal`);
  instance.configure({
    archive_mode: "off",
    restore_command: barman.restoreWal,
    recovery_target_action: "promote",
    ...(time && { recovery_target_time: time.replace("T", " ").replace("Z", "+00") }),
  });
  await instance.start();
}

class Database {
  backups = 0;

  constructor(drill, name, settings, refused) {
    Object.assign(this, { drill, name, refused, id: ++drill.databases }, deployment(name, settings));
    this.instance = new Instance(this.major, refused ? drill.storage.refusedEnv : drill.storage.env);
  }

  get barman() {
    const [plugin] = this.cluster.spec.plugins ?? [];
    return plugin && barmanFor(plugin, this.objects, this.drill.storage);
  }

  /** Returns the command that archives its WAL. */
  configure() {
    const { check, archiveWal } = this.barman ?? { check: "true", archiveWal: "true" };
    const command = `(test ! -e ${MARKER} || ${check}) && ${archiveWal} && rm -f ${MARKER}`;
    this.instance.configure({ archive_command: command });
    return command;
  }

  /** Deploys a changed entry. The old server sees the new archive before it stops for a major upgrade. */
  async change(settings) {
    Object.assign(this, deployment(this.name, settings));
    const command = this.configure();
    await this.instance.until(async () => (await this.instance.sql("show archive_command")) === command);
    if (this.major === this.instance.major) return;
    await this.instance.stop();
    await this.instance.upgrade(this.major);
    this.configure();
    await this.instance.start();
  }

  write(value) {
    return this.instance.sql(`insert into rows values ('${value}')`);
  }

  /** Ends the current WAL segment, as `archive_timeout` would, and returns the exit status of archiving it. */
  async archive() {
    const { instance } = this;
    const from = instance.log.length;
    const switched = "select pg_walfile_name(pg_switch_wal()) from pg_logical_emit_message(false, '', '')";
    const segment = await instance.sql(switched);
    const failure = () => /archive command failed with exit code (\d+)/.exec(instance.log.slice(from))?.[1];
    const archived = () => instance.sql(`select 1 from pg_stat_archiver where last_archived_wal >= '${segment}'`);
    await instance.until(async () => failure() ?? (await archived()));
    const status = Number(failure() ?? 0);
    this.note({ did: "archive", folder: this.barman?.folder, status });
    return status;
  }

  /** Takes a base backup, and returns barman's exit status. */
  async backUp() {
    const { barman, instance } = this;
    // Barman asks for a checkpoint that is spread over minutes, unless there is nothing to write.
    await instance.sql("checkpoint");
    const status = await instance.run(barman.backUp(`backup-${this.id}-${++this.backups}`)).then(
      () => 0,
      ({ code }) => code,
    );
    this.note({ did: "back up", folder: barman.folder, archivingTo: this.barman.folder, status });
    return status;
  }

  /** Resolves once archiving that has been failing works. */
  recovers() {
    const { instance } = this;
    return instance.until(() => instance.sql("select 1 from pg_stat_archiver where archived_count > 0"));
  }

  /** Resolves once a base backup has copied the data and waits for its WAL to be archived. */
  backupWaits() {
    const { instance } = this;
    return instance.until(() => instance.sql("select 1 from pg_stat_activity where wait_event ilike 'BackupWait%'"));
  }

  note(step) {
    this.drill.steps.push({ database: this.id, major: this.major, refused: this.refused || undefined, ...step });
  }
}
