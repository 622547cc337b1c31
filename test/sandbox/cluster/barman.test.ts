import { canRestore } from "../../../sandbox/cluster/operators/cnpg/archive";
import { Archiver } from "../../../sandbox/cluster/operators/cnpg/archiver";
import { Backups } from "../../../sandbox/cluster/operators/cnpg/backups";
import { Archives } from "../../../sandbox/cluster/operators/cnpg/barman";
import { instancePod } from "../../../sandbox/cluster/operators/cnpg/objects";
import { recorded, releasesFor } from "../../support/cnpg";

// The steps of the restore drill, test/upstream/restore.test.ts, put to the stand-in operator.

const [[cluster, ...beside]] = releasesFor([{ backup: true }]);
const store = beside.find(({ kind }) => kind === "ObjectStore");
const { destinationPath } = store.spec.configuration;
/** Longer than PostgreSQL waits before it tries an archive again. */
const STEP_MS = 100_000;

beforeEach(() => jest.useFakeTimers({ now: 0 }));
afterEach(() => jest.useRealTimers());

function pluginFor(folder) {
  const [plugin] = cluster.spec.plugins;
  return { ...plugin, parameters: { ...plugin.parameters, serverName: folder } };
}

/** A Cluster of one instance, and its pod. */
function running({ database: uid, major, folder, refused }) {
  const spec = { ...cluster.spec, imageName: `postgresql:${major}.1`, plugins: folder ? [pluginFor(folder)] : [] };
  if (refused) delete spec.serviceAccountTemplate;
  const status = { currentPrimary: "primary", targetPrimary: "primary" };
  const database = { ...cluster, metadata: { ...cluster.metadata, uid }, spec, status };
  const pod = instancePod(database, "primary", true, folder && store);
  Object.assign(pod.metadata, { uid });
  return [database, { ...pod, status: { conditions: [{ type: "Ready", status: "True" }] } }];
}

function standIn() {
  let objects = [];
  const all = (kind) => [store, ...objects].filter((object) => object.kind === kind);
  const world = {
    all,
    find: (kind, name) => all(kind).find(({ metadata }) => metadata.name === name),
    setStatus: async (object, status) => void (object.status = status),
  };
  const archives = new Archives();
  const [archiver, backups] = [new Archiver(world, archives), new Backups(world, archives)];
  const statusIn = (message) => Number(/exit status (\d+)$/.exec(message)?.[1] ?? 0);

  async function archive(step, ...others) {
    const [database, pod] = running(step);
    objects = [database, pod, ...others];
    const condition = await archiver.run(database, pod, () => {});
    database.status.conditions = [condition];
    return { status: statusIn(condition.message) };
  }

  async function backUp(step) {
    const spec = { cluster: { name: cluster.metadata.name }, method: "plugin", target: "primary" };
    const backup = { kind: "Backup", metadata: { name: "backup", namespace: "shop", uid: Date.now() }, spec };
    objects = [...running(step), backup];
    await backups.advance(backup);
    await archive({ ...step, folder: step.archivingTo }, backup);
    await backups.advance(backup);
    return { status: backup.status.phase === "completed" ? 0 : statusIn(backup.status.error) || backup.status.phase };
  }

  function restore({ folder, target, major, time }) {
    const instant = time === undefined ? undefined : time * STEP_MS;
    const [database] = running({ major, folder: target });
    const recoveryTarget = instant && { targetTime: new Date(instant).toISOString() };
    database.spec.bootstrap = { recovery: { source: "source", recoveryTarget } };
    database.spec.externalClusters = [{ name: "source", plugin: pluginFor(folder) }];
    if (canRestore(world, database, archives)) return { failure: undefined };
    return {
      failure: archives.restoreFailure(`${destinationPath}/${folder}`, major, instant) ?? "Expected empty archive",
    };
  }

  return { archive, "back up": backUp, restore, "note the time": () => ({}) };
}

test.each(["restore", "last-backup", "used-archive", "unchecked", "refused", "upgrade"])(
  "the stand-in answers as PostgreSQL and barman did: %s",
  async (name) => {
    const [steps, operator, answers] = [recorded(`barman/${name}`), standIn(), []];
    for (const step of steps) {
      answers.push({ ...step, ...(await operator[step.did](step)) });
      jest.advanceTimersByTime(STEP_MS);
    }
    // No rows are written in the sandbox, so it takes a database to have committed until its last WAL.
    expect(answers).toEqual(steps.map((step) => (step.noLaterCommit ? { ...step, failure: undefined } : step)));
  },
);

test("an archive outside the sandbox is taken to restore, unless the sandbox has seen it deleted", () => {
  const archives = new Archives(() => true);
  archives.archiveWal("deleted", { system: "a", major: 18 }, 1);
  archives.addBackup("deleted", { system: "a", major: 18 }, 1);
  archives.emptyWhere(() => true);
  expect(archives.restoreFailure("unseen", 18)).toBeUndefined();
  expect(archives.restoreFailure("deleted", 18)).toBe("no target backup found");
});

test("a rehearsal takes backups from before it to exist, and still judges those that it took itself", () => {
  const archives = new Archives(() => false, true);
  archives.archiveWal("main", { system: "a", major: 18 }, 20);
  archives.addBackup("main", { system: "a", major: 18 }, 10);
  expect([archives.restoreFailure("unseen", 18), archives.restoreFailure("main", 18, 5)]).toEqual([
    undefined,
    undefined,
  ]);
  expect(archives.restoreFailure("main", 17)).toMatch(/incompatible/);
});
