import { refuseBackup } from "../../lib/runtime/health/backup";
import { barmanFailure } from "../../sandbox/cluster/operators/cnpg/archiver";
import { missingBarman, startStorage } from "./barman";
import { Drill } from "./drill";
import { describeUnless, expectRecorded } from "./programs";

const NOT_REACHED = "recovery ended before configured recovery target was reached";
const FOREIGN_WAL = "WAL file is from different database system";
const image = (major) => `ghcr.io/cloudnative-pg/postgresql:${major}.1`;

/** Whether a deployment would start a base backup of a database whose archiving has just ended with this status. */
function startsBackup({ cluster, schedule }, status) {
  const outcome = status ? { status: "False", message: barmanFailure(status) } : { status: "True" };
  const conditions = [{ type: "ContinuousArchiving", ...outcome }];
  return !!schedule.spec.immediate || !refuseBackup({ ...cluster, status: { readyInstances: 1, conditions } });
}

describeUnless(missingBarman(), "PostgreSQL and barman, on the objects that we synthesize", () => {
  let storage, drill;
  beforeAll(async () => (storage = await startStorage()));
  beforeEach(() => (drill = new Drill(storage)));
  afterAll(() => storage?.stop());

  /** Leaves an archive with one base backup, and one row. */
  async function loseDatabase(name) {
    const database = await drill.create(name, { backup: true });
    await database.write("old");
    await database.archive();
    expect(await database.backUp()).toBe(0);
    await database.instance.lose();
  }
  const restore = (name, from = {}, settings = {}, noted = {}) =>
    drill.restore(name, { backup: true, restore: { database: name, ...from }, ...settings }, noted);

  test("a lost database comes back as it was at the end of its archive, or at a time", async () => {
    const main = await drill.create("main", { backup: { retention: "2w" } });
    await main.write("before the first backup");
    expect(await main.archive()).toBe(0);
    expect(await restore("main")).toBe("no target backup found");
    const tooEarly = drill.now();
    expect(await main.backUp()).toBe(0);
    await main.write("only in WAL");
    const time = drill.now();
    await main.write("the mistake");
    expect(await main.archive()).toBe(0);
    await main.instance.run(main.barman.applyRetention);
    await main.write("never archived");
    const tooLate = drill.now();
    await main.instance.lose();

    const answers = await Promise.all([
      restore("main"),
      restore("main", { time }),
      restore("main", { time: tooEarly }),
      restore("main", { time: tooLate }),
    ]);
    expect(answers).toEqual([
      ["before the first backup", "only in WAL", "the mistake"],
      ["before the first backup", "only in WAL"],
      "no target backup found",
      NOT_REACHED,
    ]);
    expectRecorded("barman/restore", drill.record);
  });

  test("a base backup on the primary has archived all before its end, but no time after the last commit is reached", async () => {
    const idle = await drill.create("idle", { backup: true });
    await idle.archive();
    await idle.backUp();
    const beforeLast = drill.now();
    await idle.write("last");
    const afterLast = drill.now();
    expect(await idle.backUp()).toBe(0);
    await idle.instance.lose();

    const answers = await Promise.all([
      restore("idle"),
      // From the first backup, so it finds the commit only in archived WAL.
      restore("idle", { time: beforeLast }),
      restore("idle", { time: afterLast }, {}, { noLaterCommit: true }),
    ]);
    expect(answers).toEqual([["last"], [""], NOT_REACHED]);
    expectRecorded("barman/last-backup", drill.record);
  });

  test("a new database leaves a lost one's archive restorable, where an immediate backup would spoil it", async () => {
    await loseDatabase("lost");
    async function deployTwice(archive, changeSchedule) {
      const database = await drill.create("lost", { backup: true });
      await database.write("new");
      Object.assign(database.schedule.spec, changeSchedule);
      const status = await database.archive();
      expect(status).toBe(1);
      const early = startsBackup(database, status) && database.backUp();
      if (early) await database.backupWaits();

      await database.change({ backup: { archive } });
      await (early || database.recovers());
      if (!early && startsBackup(database, await database.archive())) await database.backUp();
      await database.instance.lose();
    }

    await deployTwice("afresh", {});
    const answers = await Promise.all([
      restore("lost"),
      restore("lost", { archive: "afresh" }),
      restore("lost", {}, { backup: { archive: "afresh" } }),
    ]);
    expect(answers).toEqual([["old"], ["new"], "Expected empty archive"]);

    await deployTwice("again", { immediate: true });
    expect(await restore("lost")).toBe(FOREIGN_WAL);
    expectRecorded("barman/used-archive", drill.record);
  });

  test("a database that has run is let into a used archive, and spoils it", async () => {
    await loseDatabase("taken");
    const other = await drill.create("taken", {});
    expect(await other.archive()).toBe(0);
    await other.change({ backup: true });
    // As far as the segment in which the base backup begins.
    expect([await other.archive(), await other.archive()]).toEqual([0, 0]);
    expect(await restore("taken")).toBe(FOREIGN_WAL);
    expectRecorded("barman/unchecked", drill.record);
  });

  test("storage that refuses is told from a used archive by its exit status", async () => {
    const refused = await drill.create("refused", { backup: true }, { refused: true });
    expect([await refused.archive(), await refused.backUp()]).toEqual([2, 2]);
    await refused.instance.lose();

    const unchecked = await drill.create("refused", {}, { refused: true });
    await unchecked.archive();
    await unchecked.change({ backup: true });
    expect(await unchecked.archive()).toBe(2);
    await unchecked.instance.lose();
    expectRecorded("barman/refused", drill.record);
  });

  test("a major upgrade into a new archive leaves each restorable, under its own version only", async () => {
    const database = await drill.create("upgraded", { image: image(17), backup: true });
    await database.write("17");
    await database.archive();
    await database.backUp();
    await database.write("17, after the last backup");
    await database.change({ image: image(18), backup: { archive: "pg18" } });
    await database.write("18");
    expect([await database.archive(), await database.backUp()]).toEqual([0, 0]);
    await database.instance.lose();

    const answers = await Promise.all([
      restore("upgraded", {}, { image: image(17) }),
      restore("upgraded", {}, { image: image(18) }),
      restore("upgraded", { archive: "pg18" }, { image: image(18) }),
    ]);
    expect(answers).toEqual([
      ["17"],
      "database files are incompatible with server",
      ["17", "17, after the last backup", "18"],
    ]);
    expectRecorded("barman/upgrade", drill.record);
  });
});
