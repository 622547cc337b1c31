import {
  backUpBeforeUpgrade,
  ensureBaseBackup,
  noteArchivingStopped,
  refuseWhileBackingUp,
  takeBackup,
  takeLastBackup,
} from "../../lib/runtime/base-backup";
import { healthCheckOf } from "../../lib/runtime/checks";
import { refuseChange } from "../../lib/runtime/health/database-change";
import { keepDatabases } from "../../lib/runtime/keep-databases";
import { Wait } from "../../lib/runtime/wait";
import { recorder } from "../support/context";
import { conditions, live, READY } from "./objects";

const at = (hour) => `2026-01-01T${hour}:00:00Z`;
const FAILURE = "rpc error: code = Unknown desc = unexpected failure invoking barman-cloud-wal-archive: exit status";
const TASK = { namespace: "shop", name: "main" };

function database({
  archive = "main",
  image = "pg:18.4-trixie",
  size = "8Gi",
  wal = "True",
  status = {},
  ...metadata
} = {}) {
  const plugin = {
    name: "barman-cloud.cloudnative-pg.io",
    parameters: { barmanObjectName: "main", serverName: archive },
  };
  const archiving = typeof wal === "number" ? { status: "False", message: `${FAILURE} ${wal}` } : wal;
  return live("Cluster", "main", {
    creationTimestamp: at(10),
    spec: { instances: 1, imageName: image, storage: { size }, plugins: archive ? [plugin] : [] },
    status: {
      phase: "Cluster in healthy state",
      currentPrimary: "main-1",
      readyInstances: 1,
      conditions: conditions({ Ready: "True", ...(wal && { ContinuousArchiving: archiving }) }),
      ...status,
    },
    ...metadata,
  });
}
const pod = (initContainers = [{ name: "plugin-barman-cloud" }]) =>
  live("Pod", "main-1", { spec: { initContainers, containers: [{ image: "pg:18.4-trixie" }] }, status: READY });
const store = (hour, archive = "main") =>
  live("ObjectStore", "main", {
    status: { serverRecoveryWindow: { [archive]: { lastSuccessfulBackupTime: at(hour) } } },
  });
const gapsFrom = (...gaps) => ({ "drydock/archiving-gaps": JSON.stringify(gaps) });
const STOPPED = { "cnpg.io/hibernation": "on" };

let backedUp;
beforeAll(async () => {
  backedUp = await healthCheckOf(undefined, { kind: "database", namespace: "shop", name: "main", backedUp: true });
});
afterEach(() => jest.restoreAllMocks());

test.each([
  ["archives, and has a base backup", [database(), pod(), store(11)], "healthy", /1 of 1/],
  ["has a pod with no archiver, which reports success too", [database(), pod([]), store(11)], "waiting", /0 of 1/],
  ["has archived nothing yet", [database({ wal: null }), pod(), store(11)], "waiting", /no WAL yet/],
  ["may not write to the storage", [database({ wal: 4 }), pod(), store(11)], "waiting", /archiving fails/],
  ["meets a used archive", [database({ wal: 1 }), pod(), store("09")], "failed", /another database's backups/],
  ["has no base backup", [database(), pod()], "waiting", /no base backup/],
  ["has only one from before it was made", [database(), pod(), store("09")], "waiting", /no base backup/],
  ["has only one in its earlier archive", [database(), pod(), store(11, "old")], "waiting", /no base backup/],
  [
    "has only one from before a gap in its WAL",
    [database({ annotations: gapsFrom({ from: at(11) }) }), pod(), store(11)],
    "waiting",
    /no base backup/,
  ],
])("a database that %s", (_name, objects, state, reason) => {
  expect(backedUp.judge(objects)).toMatchObject({ state, reason: expect.stringMatching(reason) });
});

test("a used archive ends the wait in seconds, but after a change only once PostgreSQL has tried again", () => {
  const hold = (generation) => backedUp.judge([database({ wal: 1, generation }), pod()]).holdSeconds;
  expect(hold(1)).toBe(10);
  expect(hold(2)).toBeGreaterThan(60);
});

const NEXT = "pg:19.1-trixie";
const from = (origin) => ({ annotations: { "drydock/restored-from": origin } });
const unstarted = { phase: "Setting up primary", currentPrimary: undefined, readyInstances: undefined };
test.each([
  ["nothing", {}, {}, undefined],
  ["a minor version and a larger volume", {}, { image: "pg:18.6-bookworm", size: "1Ti" }, undefined],
  ["a smaller volume", { size: "100Gi" }, {}, /set `storage: 100Gi`/],
  ["its first archive", { archive: null }, {}, undefined],
  ["another archive", {}, { archive: "new" }, /set `backup.archive: main`/],
  ["another archive, where this one is refused", { wal: 1 }, { archive: "new" }, undefined],
  ["a major version in the same archive", {}, { image: NEXT }, /set `backup.archive: main-pg19`/],
  ["the one after", { archive: "main-pg18" }, { archive: "main-pg18", image: NEXT }, /archive: main-pg19`/],
  ["a major version in a new archive", {}, { image: NEXT, archive: "new" }, undefined],
  ["a major version with no backups", { archive: null }, { image: NEXT, archive: null }, undefined],
  ["a major version on another system", {}, { image: "pg:19.1-forky", archive: "new" }, /ends in trixie/],
  [
    "a major version that only the default asks for",
    {},
    { image: NEXT, archive: "new", annotations: { "drydock/default-image": "true" } },
    /set `image: pg:18.4-trixie`; or/,
  ],
  ["a lower major version", {}, { image: "pg:17.6-trixie", archive: "new" }, /set `image: pg:18.4-trixie`/],
  [
    "the version on its disks, after a failed upgrade",
    { image: NEXT, archive: "new", status: { pgDataImageInfo: { image: "pg:18.4-trixie" } } },
    {},
    undefined,
  ],
  ["a restore", {}, from("old"), /new name/],
  ["another restore", from("old"), from("older"), /new name/],
  ["the restore that it had", from("old"), from("old"), undefined],
  ["no restore any more", from("old"), {}, undefined],
  [
    "another restore, when the first failed",
    { ...from("old"), status: unstarted },
    from("older"),
    /holds no data: run `kubectl delete/,
  ],
])("a database that exists is given %s", (_name, has, wants, next) => {
  expect(refuseChange(database(has), database(wants))?.next).toEqual(next && expect.stringMatching(next));
});

/** A cluster whose operator ends each Backup with the next of these phases. */
function clusterOf(objects, phases = ["completed"]) {
  const patches = [];
  const of = (path) => objects.filter(({ kind }) => path.includes(`/${kind.toLowerCase()}s`));
  const client = {
    get: async (path) => (path.includes("?") ? { items: of(path) } : of(path)[0]),
    list: async (path) => of(path),
    patch: async (_path, patch) => patches.push(patch),
    create: async (_path, { spec }) => objects[objects.push(live("Backup", `backup-${objects.length}`, { spec })) - 1],
    watch: async (path, onChange) => {
      for (const backup of of(path).filter(({ kind, status }) => kind === "Backup" && !status.stoppedAt)) {
        backup.status = { phase: phases.shift(), error: "the pod is gone", stoppedAt: at(12) };
      }
      onChange(of(path));
    },
  };
  const wait = new Wait("test", 5, { client, reporter: recorder() });
  return { wait, client, patches, backups: () => of("/backups") };
}

describe("a base backup", () => {
  test("is taken on the primary, where there is none", async () => {
    const { wait, backups } = clusterOf([database(), store("09")]);
    expect(await ensureBaseBackup(wait, TASK)).toBe(at(12));
    expect(backups()).toMatchObject([{ spec: { cluster: { name: "main" }, target: "primary", method: "plugin" } }]);
  });

  test("is not taken again", async () => {
    const { wait, backups } = clusterOf([database(), store(11)]);
    expect([await ensureBaseBackup(wait, TASK), backups()]).toEqual([at(11), []]);
  });

  test("that an interrupted run left running is joined", async () => {
    const { wait, backups } = clusterOf([database(), live("Backup", "earlier", { status: { phase: "started" } })]);
    await takeBackup(wait, database());
    expect(backups()).toHaveLength(1);
  });

  test("that fails is tried again, but not for ever", async () => {
    expect(await takeBackup(clusterOf([database()], ["failed", "completed"]).wait, database())).toBe(at(12));
    const { wait } = clusterOf([database()], Array(9).fill("failed"));
    await expect(takeBackup(wait, database())).rejects.toThrow("failed 3 times: the pod is gone");
  });

  test.each([[{ wal: 1 }], [{ wal: 4 }], [{ wal: null }], [{ annotations: STOPPED }], [{ archive: null }]])(
    "is never started for a database with %j",
    async (state) => {
      const { wait, backups } = clusterOf([database(state)]);
      await expect(takeBackup(wait, database(state))).rejects.toThrow("cannot be backed up");
      expect([await takeLastBackup(wait, database(state)), backups()]).toEqual([undefined, []]);
    },
  );

  test("comes before a major upgrade, which is refused without one", async () => {
    const upgrade = async (state, image = NEXT) => {
      const { wait, backups } = clusterOf([database(state)]);
      await backUpBeforeUpgrade(wait, database({ image }));
      return backups().length;
    };
    const backedUp = { annotations: { ...STOPPED, "drydock/archived-until": at(11) } };
    expect([await upgrade({}), await upgrade({}, "pg:18.6"), await upgrade(backedUp)]).toEqual([1, 0, 0]);
    await expect(upgrade({ annotations: STOPPED })).rejects.toThrow(
      /not upgraded without a last backup[^]*--skip-last-backup/,
    );
  });

  test("that waits on a used archive must be ended before the database is given another", async () => {
    const stuck = live("Backup", "stuck", { spec: { cluster: { name: "main" } }, status: { phase: "started" } });
    const refusal = (state, ...backups) =>
      refuseWhileBackingUp(clusterOf(backups).client, database(state), database({ archive: "new" }));
    expect((await refusal({ wal: 1 }, stuck)).next).toContain("backups.postgresql.cnpg.io/stuck");
    expect([await refusal({ wal: 1 }), await refusal({}, stuck)]).toEqual([undefined, undefined]);
  });

  test("ends the gap that began when the database stopped archiving", async () => {
    const gapsAfter = async (step, state, ...stores) => {
      const { wait, patches } = clusterOf([database(state), ...stores]);
      await step(wait, TASK);
      return patches.map(({ metadata }) => JSON.parse(metadata.annotations["drydock/archiving-gaps"]));
    };
    const open = { annotations: gapsFrom({ from: at(11) }) };
    const [[{ from }]] = await gapsAfter(noteArchivingStopped, { archive: null }, store(11));
    expect(from >= at(11)).toBe(true);
    expect(await gapsAfter(noteArchivingStopped, { archive: null })).toEqual([]);
    expect(await gapsAfter(noteArchivingStopped, { archive: null, ...open }, store(11))).toEqual([]);
    expect(await gapsAfter(ensureBaseBackup, open, store(11))).toEqual([[{ from: at(11), until: at(12) }]]);
  });
});

test.each([
  ["kept", ["shop/main"], "", true],
  ["joined by another", ["shop/main", "shop/orders"], "", true],
  ["renamed", ["shop/orders"], "", false],
  ["moved", ["store/main"], "", false],
  ["renamed, with leave", ["shop/orders"], "other,main", true],
])("under Terraform alone, a database is %s", async (_name, wanted, allowed, passes) => {
  jest.replaceProperty(process, "env", { DRYDOCK_ALLOW_DROP: allowed });
  const outcome = await keepDatabases(clusterOf([database()]).wait, wanted).catch((error) => error.message);
  expect(outcome).toMatch(passes ? /none is replaced/ : /shop\/main has left the stack[^]*--delete-data main/);
});
