import { postgresObjects } from "../../constructs/kubernetes/postgres";
import { beforeDeletingDisks } from "../../lib/commands/deploy/data/before-down";
import { beforeUp, droppedDatabases } from "../../lib/commands/deploy/data/before-up";
import { backupsLeft } from "../../lib/commands/deploy/data/left-behind";
import { readEnvironment } from "../../lib/config/read";
import { withRestoreDefaults } from "../../lib/config/restore-defaults";
import { DrydockError } from "../../lib/errors";
import { withObserved } from "../../lib/inventory/data/catalogue";
import { presumed } from "../../lib/inventory/existing/existing";
import { refuseLostState, refuseOtherOwner } from "../../lib/inventory/existing/owner";
import { azureNames, backupContainerUrl, groupId } from "../../lib/model/names";
import { archiveOf, isMajorUpgrade, isStopped, keyOf, majorOf } from "../../lib/runtime/cnpg";
import {
  ARCHIVED_UNTIL,
  GAPS,
  gapsOf,
  judgeArchiving,
  lastBaseBackup,
  refuseBackup,
} from "../../lib/runtime/health/backup";
import { judgeDatabase } from "../../lib/runtime/health/database";
import { conditions, live } from "../runtime/objects";
import { MINIMAL } from "../support/project";

// Azure, a cluster, barman and Terraform in a few maps, around the product's own decisions. The commands are
// generators, so that a test can cut one off at any `yield`. The sandbox runs the real commands.

const LAYERS = ["infra", "infra-access", "software"];
const USED = "unexpected failure invoking barman-cloud-wal-archive: exit status 1";

export const image = (major) => `ghcr.io/cloudnative-pg/postgresql:${major}.4-system-trixie`;

function archiving(status, message) {
  return conditions({ ContinuousArchiving: { status, message } });
}

export class World {
  /** By group id: `{ tags, cluster: { issuer, installed, databases: Map } }`. */
  groups = new Map();
  /** By account, then database: `{ archives: Map, catalogue: [] }`. */
  accounts = new Map();
  states = {};
  /** All that the running command has said. */
  said = [];
  /** Storage refuses every write, as when a role has been taken away. */
  broken = false;
  #clock = 0;

  constructor(name, file) {
    Object.assign(this, { name, file });
  }

  now() {
    return new Date(Date.UTC(2026, 0, 1, 0, ++this.#clock)).toISOString().replace(".000", "");
  }

  /** Undefined while the file has an error. */
  get environment() {
    const bytes = Buffer.from(JSON.stringify({ ...MINIMAL, ...this.file }));
    const file = readEnvironment(bytes, { name: this.name, file: "file", projectDirectory: "." });
    if (file.findings.some(({ severity }) => severity === "error")) return undefined;
    return withRestoreDefaults(file, () => undefined).environment;
  }

  cluster(environment) {
    return this.groups.get(groupId(environment))?.cluster;
  }

  containers(environment) {
    const { backupAccount } = azureNames(environment);
    if (!this.accounts.has(backupAccount)) this.accounts.set(backupAccount, new Map());
    return this.accounts.get(backupAccount);
  }

  wanted(environment) {
    return Object.entries(environment.databases).map(([name, { backup, restore, ...entry }]) => {
      const [cluster] = postgresObjects({
        ...entry,
        ...{ name, pool: {}, keeper: {} },
        backup: backup && { ...backup, containerUrl: backupContainerUrl(environment, name) },
        restore: restore && { ...restore, containerUrl: backupContainerUrl(environment, restore.database) },
      });
      return cluster;
    });
  }

  /** The ObjectStores, whose status lists whatever is in the container. */
  stores(environment) {
    return [...(this.cluster(environment)?.databases.values() ?? [])].map(({ metadata: { name, namespace } }) => {
      const windows = [...(this.containers(environment).get(name)?.archives ?? [])].map(([archive, { backups }]) => [
        archive,
        { firstRecoverabilityPoint: backups[0], lastSuccessfulBackupTime: backups.at(-1) },
      ]);
      return live("ObjectStore", name, { namespace, status: { serverRecoveryWindow: Object.fromEntries(windows) } });
    });
  }

  look(environment, layers = LAYERS) {
    const id = groupId(environment);
    const { tags, cluster } = this.groups.get(id) ?? {};
    const states = Object.fromEntries(
      ["infra", "software"].map((layer) => [layer, this.states[layer] ?? { resources: [] }]),
    );
    const claims = { states, group: tags && { id, tags }, cluster: cluster && { id, tags, issuer: cluster.issuer } };
    const refusal = refuseOtherOwner(environment, claims);
    if (refusal) throw refusal;
    const remembered = this.states.software?.databases ?? [];
    const unseen = cluster && !layers.includes("software") ? "this run leaves the software layer out" : undefined;
    const databases = unseen ? presumed(claims, remembered) : structuredClone([...(cluster?.databases.values() ?? [])]);
    const noted = new Map([...this.containers(environment)].map(([name, { catalogue }]) => [name, catalogue]));
    const backups = withObserved(noted, databases, unseen ? [] : this.stores(environment), cluster?.issuer);
    const restores = Object.entries(environment.databases).filter(([, { restore }]) => restore);
    const sources = new Map(restores.map(([name, { restore }]) => [name, backups.get(restore.database) ?? "none"]));
    return { ...claims, unseen, databases, remembered, installed: !unseen && !!cluster?.installed, backups, sources };
  }

  note(environment, { backups }) {
    for (const [name, archives] of backups) this.containers(environment).get(name).catalogue = archives;
  }

  decide({ refusal, warnings }) {
    if (refusal) throw refusal;
    this.said.push(...warnings);
  }

  /** What barman does with a database's WAL. It asks whether the archive is empty only until it has once succeeded. */
  archive(environment, database) {
    const { name, uid } = database.metadata;
    const server = archiveOf(database)?.serverName;
    const archives = this.containers(environment).get(name)?.archives;
    const [system, found] = [`${uid} ${majorOf(database.spec.imageName)}`, archives?.get(server)];
    if (server && (this.broken || !archives))
      return void (database.status.conditions = archiving("False", "exit status 4"));
    if (found && found.system !== system && !database.trusted)
      return void (database.status.conditions = archiving("False", USED));
    Object.assign(database, { trusted: true }).status.conditions = archiving("True");
    if (!server) return;
    if (found?.system !== system)
      archives.set(server, { system, major: majorOf(database.spec.imageName), backups: [] });
  }

  /** When it ended, if it did. */
  backUp(environment, database) {
    if (refuseBackup(database)) return undefined;
    this.archive(environment, database);
    if (judgeArchiving(database)) return undefined;
    const archive = this.containers(environment)
      .get(database.metadata.name)
      .archives.get(archiveOf(database).serverName);
    archive.backups.push(this.now());
    archive.rows = database.rows;
    return archive.backups.at(-1);
  }

  /** A new database, with the Job that fills it. A restore that fails leaves it without a primary. */
  create(environment, desired) {
    const time = this.now();
    const metadata = { ...desired.metadata, uid: `uid-${time}`, creationTimestamp: time };
    const database = { ...desired, metadata, status: { phase: "Setting up primary" }, rows: 0 };
    const { restore } = environment.databases[metadata.name];
    const archivesOf = (name) => this.containers(environment).get(name)?.archives;
    const source = restore && archivesOf(restore.database)?.get(restore.archive);
    const fits = source?.backups.length > 0 && source.major === majorOf(desired.spec.imageName);
    const reaches = !restore?.time || (source?.backups[0] <= restore.time && restore.time < source?.backups.at(-1));
    if (restore && (!fits || !reaches || archivesOf(metadata.name)?.has(archiveOf(desired)?.serverName)))
      return database;
    return { ...database, rows: source?.rows ?? 0, status: { currentPrimary: `${metadata.name}-1` } };
  }

  *deployDatabase(environment, desired, skipLastBackup) {
    const { databases } = this.cluster(environment);
    let database = databases.get(keyOf(desired));
    if (database && archiveOf(database) && isMajorUpgrade(database, desired) && !skipLastBackup) {
      this.backUp(environment, database);
    }
    database ??= this.create(environment, desired);
    const gaps = gapsOf(database);
    const hadArchive = archiveOf(database);
    database.spec = desired.spec;
    database.metadata.annotations = { ...desired.metadata.annotations, [GAPS]: JSON.stringify(gaps) };
    databases.set(keyOf(desired), database);
    if (hadArchive && !archiveOf(database))
      database.metadata.annotations[GAPS] = JSON.stringify([...gaps, { from: this.now() }]);
    yield;
    const fail = ({ reason, next }) => new DrydockError(`database ${desired.metadata.name}: ${reason}`, { next });
    if (!database.status.currentPrimary) {
      const labels = { "cnpg.io/jobRole": "full-recovery" };
      const job = live("Job", "restore", { labels, status: { conditions: conditions({ Failed: "True" }) } });
      throw fail(judgeDatabase([database, job]));
    }
    Object.assign(database.status, { readyInstances: 1, pgDataImageInfo: { image: desired.spec.imageName } });
    this.archive(environment, database);
    const trouble = judgeArchiving(database);
    if (trouble) throw fail(trouble);
    yield;
    if (!archiveOf(database)) return;
    const until = lastBaseBackup(database, this.stores(environment)) ?? this.backUp(environment, database);
    database.metadata.annotations[GAPS] = JSON.stringify(gaps.map((gap) => ({ until, ...gap })));
    yield;
  }

  deleteData(environment, names, wanted) {
    const databases = this.cluster(environment)?.databases ?? new Map();
    for (const name of names) {
      const spared = wanted.filter(({ metadata }) => metadata.name === name).map(keyOf);
      for (const key of databases.keys()) if (key.endsWith(`/${name}`) && !spared.includes(key)) databases.delete(key);
      const read = Object.values(environment.databases).some(({ restore }) => restore?.database === name);
      if (spared.length === 0 && !read) this.containers(environment).delete(name);
    }
  }

  *up(environment, { layer, deleteData = [], skipLastBackup }) {
    const layers = layer ? [layer] : LAYERS;
    const existing = this.look(environment, layers);
    const [group, wanted] = [groupId(environment), this.wanted(environment)];
    if (layer === "software" && !existing.cluster) throw new DrydockError("too early", { next: "run `drydock up`" });
    this.decide(beforeUp(existing, { environment, wanted, deleteData, layers }));
    this.note(environment, existing);
    if (layers.includes("infra")) {
      if (!this.groups.has(group))
        this.groups.set(group, { tags: { project: environment.project, environment: this.name } });
      yield;
      this.states.infra = { group, resources: ["group"] };
      this.groups.get(group).cluster ??= { issuer: this.now(), databases: new Map() };
      for (const { metadata } of wanted.filter(archiveOf)) {
        if (!this.containers(environment).has(metadata.name)) {
          this.containers(environment).set(metadata.name, { archives: new Map(), catalogue: [] });
        }
      }
      yield;
    }
    for (const { restore } of layers.includes("infra-access") ? Object.values(environment.databases) : []) {
      if (restore && !this.containers(environment).has(restore.database))
        throw new DrydockError("a grant on a container that does not exist", { next: "fix the cause" });
    }
    if (!layers.includes("software")) return;
    this.cluster(environment).installed = true;
    yield;
    this.states.software = {
      group,
      issuer: this.cluster(environment).issuer,
      resources: ["namespaces"],
      databases: wanted,
    };
    try {
      // Terraform deploys each, whatever becomes of the others.
      const failures = [];
      for (const desired of wanted) {
        try {
          yield* this.deployDatabase(environment, desired, skipLastBackup);
        } catch (error) {
          failures.push(error);
        }
      }
      if (failures.length > 0) throw failures[0];
      const dropped = droppedDatabases(existing, wanted).map(({ metadata }) => metadata.name);
      this.deleteData(
        environment,
        deleteData.filter((name) => dropped.includes(name)),
        wanted,
      );
    } finally {
      this.note(environment, this.look(environment));
    }
  }

  *down(environment, { layer, deleteData = [], skipLastBackup }) {
    const layers = layer ? [layer] : LAYERS;
    let existing = this.look(environment, layers);
    const lost = refuseLostState(environment, existing, layers);
    if (lost) throw lost;
    if (layer === "infra" && this.states.software) throw new DrydockError("too early", { next: "leave out --layer" });
    const warn = (willStop) =>
      layers.includes("infra") &&
      this.decide(beforeDeletingDisks(existing, { environment, deleteData, willStop, skipLastBackup }));
    warn(!!this.states.software);
    this.note(environment, existing);
    // Terraform acts on what its state holds, whatever the file says.
    const cluster = layers.includes("software") && this.groups.get(this.states.software?.group)?.cluster;
    for (const database of cluster?.databases?.values() ?? []) {
      if (isStopped(database)) continue;
      const until = !skipLastBackup && this.backUp(environment, database);
      yield;
      Object.assign(
        database.metadata.annotations,
        { "cnpg.io/hibernation": "on" },
        until && { [ARCHIVED_UNTIL]: until },
      );
    }
    if (cluster) cluster.installed = false;
    if (layers.includes("software")) delete this.states.software;
    yield;
    this.deleteData(environment, deleteData, []);
    existing = this.look(environment, layers);
    this.note(environment, existing);
    warn(false);
    yield;
    if (layers.includes("infra")) {
      this.groups.delete(this.states.infra?.group);
      yield;
      delete this.states.infra;
    }
    this.said.push(...backupsLeft({ environment }, existing));
  }
}
