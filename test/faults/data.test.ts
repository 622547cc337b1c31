import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { loadEnvironment } from "../../lib/config/load";
import { clusterId } from "../../lib/model/names";
import { project, writeEnvironment } from "../support/project";
import { startSandbox } from "../support/sandbox";
import { app, bareTerraform, identityOf } from "../support/workloads";
import { exits } from "./runs";

// One database over its life, through ordinary but unlucky sequences. Each test takes it a step further.

const CLUSTERS = "clusters.postgresql.cnpg.io";
const image = (tag) => `ghcr.io/cloudnative-pg/postgresql:${tag}-system-trixie`;
const FIRST = { namespace: "shop", instances: 2, image: image("17.6"), storage: "20Gi" };
const UPGRADED = { ...FIRST, image: image("18.4"), backup: { archive: "main-pg18" } };
const settings = (databases, more = {}) => ({
  project: "a-b",
  gate: { settle: "1s" },
  databases,
  apps: Object.fromEntries(
    Object.keys(databases)
      .slice(0, 1)
      .map((database) => ["api", app({ database, namespace: databases[database].namespace })]),
  ),
  ...more,
});
const folder = project({ dev: settings({ main: FIRST }) });
const dev = loadEnvironment("dev", folder);
const edit = (...given) => writeEnvironment(folder, "dev", settings(...given));
let sandbox, data;

const said = async (code, line) => (await exits(code, sandbox, line)).output;
const get = (...args) => sandbox.get(["-n", "shop", ...args]);
const backups = async () => (await get("backups.postgresql.cnpg.io")).items.map(({ status }) => status.phase);
const expectUntouched = async () => expect(await identityOf(sandbox, "main")).toEqual(data);

async function bare(code, layer, command) {
  const result = await bareTerraform(sandbox, layer, command);
  if (result.code !== code) throw new Error(result.output);
  return result.output.replace(/\s+/g, " ");
}

beforeAll(async () => {
  sandbox = await startSandbox(folder);
  await said(0, "up dev --yes");
  data = await identityOf(sandbox, "main");
});

test.each([[{ project: "other" }], [{ subscriptionId: "00000000-0000-0000-0000-000000000002" }]])(
  "with %j in the file, no command touches what the state holds",
  async (changed) => {
    edit({ main: FIRST }, changed);
    for (const line of ["down dev --yes", "up dev --yes --layer software", "plan dev", "status dev --no-plan"]) {
      expect(await said(1, line)).toMatch(/of different environments[^]*rg-a-b-dev/);
    }
    edit({ main: FIRST });
    await expectUntouched();
  },
);

test("an environment whose names fall on ours can neither delete our database nor deploy beside it", async () => {
  const [ours, aside] = ["dev.yaml", "dev.aside"].map((name) => join(folder, "environments", name));
  renameSync(ours, aside);
  writeEnvironment(folder, "b-dev", settings({ main: FIRST }, { project: "a" }));
  for (const line of ["down b-dev --yes --delete-data main", "up b-dev --yes --layer software", "backup b-dev"]) {
    expect(await said(1, line)).toMatch(/is not this environment's[^]*project=a-b, environment=dev/);
  }
  const out = join(sandbox.home, "work", "b-dev");
  for (const layer of ["infra-access", "software"]) {
    const terraform = (...args) =>
      sandbox.exec(["terraform", `-chdir=${out}/stacks/b-dev-${layer}`, ...args, "-no-color"]);
    await terraform("init");
    const { code, output } = await terraform("apply", "-auto-approve");
    expect([code, output.replace(/\s+/g, " ")]).toEqual([1, expect.stringContaining("belongs to another environment")]);
  }
  rmSync(join(folder, "environments", "b-dev.yaml"));
  renameSync(aside, ours);
  await expectUntouched();
});

test("with its state lost, down fails and says what exists, and up takes it all back", async () => {
  rmSync(join(sandbox.home, "state"), { recursive: true });
  expect(await said(1, "down dev --yes")).toMatch(/its state is not here[^]*database main[^]*`drydock up dev`/);
  await said(0, "up dev --yes");
  await said(0, "status dev");
  await expectUntouched();
});

test("with `protect`, Terraform alone refuses to let its entry go", async () => {
  edit({ main: FIRST }, { protect: true });
  await bare(0, "software", "apply");
  edit({}, { protect: true });
  expect(await bare(1, "software", "apply")).toContain("Instance cannot be destroyed");
  expect((await get("secrets", "-l", "owner=helm,name=db-main")).items).not.toEqual([]);
});

test("stopped, it is not replaced by an empty one of another name, nor promised backups that it never took", async () => {
  edit({ main: FIRST });
  await said(0, "down dev --yes --layer software");
  edit({ orders: FIRST });
  expect(await said(1, "up dev --yes")).toMatch(/would drop a database[^]*--delete-data main/);

  edit({ main: { ...FIRST, backup: true } });
  await said(0, "up dev --yes --layer infra");
  expect(await said(0, "down dev --yes --layer software")).toMatch(/backup container of main, in which no completed/);
  edit({ main: FIRST });
  await said(0, "up dev --yes");
  await expectUntouched();
});

test("given `backup` while it runs, up ends with a base backup, and `backup` takes another", async () => {
  expect(await said(3, "backup dev")).toContain("no database of dev takes backups");
  edit({ main: { ...FIRST, backup: true } });
  await said(0, "up dev --yes");
  expect(await backups()).toEqual(["completed"]);

  const rows = JSON.parse((await exits(0, sandbox, "backup dev main --json")).stdout);
  const { status } = await get("objectstore/main");
  const completedAt = status.serverRecoveryWindow.main.lastSuccessfulBackupTime;
  expect(rows).toMatchObject([{ database: "main", archive: "main", completedAt }]);
  expect(await backups()).toEqual(["completed", "completed"]);
});

test("a major upgrade needs a new archive, ends the old one with a backup, and cannot be undone", async () => {
  edit({ main: { ...UPGRADED, backup: true } });
  expect(await said(1, "up dev --yes")).toContain("set `backup.archive: main-pg18`");
  expect(await bare(1, "software", "apply")).toContain("set `backup.archive: main-pg18`");

  edit({ main: UPGRADED });
  expect(await said(0, "plan dev --layer software")).toMatch(/17 to 18 stops it until that is done, and is one-way/);
  const output = await said(0, "up dev --yes");
  expect(output).toMatch(/backed up before its upgrade[^]*shop\/main-2: its instance is gone/);
  expect(Object.keys((await get("objectstore/main")).status.serverRecoveryWindow)).toEqual(["main", "main-pg18"]);
  expect(await said(0, "status dev --no-plan")).toMatch(/shop\/main-2 +its instance is gone/);

  edit({ main: { ...FIRST, backup: true } });
  expect(await said(1, "up dev --yes")).toContain("cannot go back to 17");
});

test("a restore takes its source's archive, image and size; one whose time is out of reach says how to try again", async () => {
  const copy = (restore) => ({ namespace: "shop", instances: 1, restore: { database: "main", ...restore } });
  edit({ main: UPGRADED, copy: copy({ time: "2026-01-01" }) });
  expect(await said(1, "up dev --yes")).toContain("reaches back only to");
  for (const layer of ["infra", "infra-access"]) await bare(0, layer, "apply");
  const failing = bare(1, "software", "apply");
  // Left alone, the Job takes ten minutes over its seven tries.
  const job = ["-n", "shop", "job/copy-1-full-recovery"];
  await sandbox.kubectl(["wait", ...job, "--for=create", "--timeout=120s"]);
  await sandbox.kubectl(["patch", ...job, "--patch", '{ "spec": { "backoffLimit": 0 } }']);
  expect(await failing).toContain("leave `time` out");
  edit({ main: UPGRADED, copy: copy() });
  expect(await said(1, "up dev --yes")).toContain(`kubectl delete ${CLUSTERS} -n shop copy`);
  await sandbox.kubectl(["delete", CLUSTERS, "-n", "shop", "copy", "--cascade=foreground"]);
  await said(0, "up dev --yes");
  expect((await get(`${CLUSTERS}/copy`)).spec).toMatchObject({
    imageName: UPGRADED.image,
    storage: { size: "20Gi" },
    externalClusters: [{ plugin: { parameters: { serverName: "main-pg18" } } }],
  });
});

test("down deletes no disk until the last WAL is archived, and gives the time that can be restored", async () => {
  await said(0, "down dev --yes --layer software --skip-last-backup");
  expect(await said(1, "down dev --yes")).toMatch(/no disk was deleted[^]*--skip-last-backup/);
  await said(0, "up dev --yes");

  const before = new Date().toISOString().replace(/\.\d+/, "");
  const output = await said(0, "down dev --yes");
  const [, time] = /main: its last WAL is archived, and the archive "main-pg18" restores it as it was at (\S+)/.exec(
    output,
  );
  expect(time >= before).toBe(true);
  expect(output).toContain("database copy: it has no backups, so its data will be lost");
  expect(output).toMatch(
    new RegExp(`left behind\\n  the backups of main: .*\\s+.*at ${time}\\s+the archive "main" restores`),
  );
  expect((await sandbox.arm("GET", clusterId(dev))).status).toBe(404);
});

test("afterwards no empty database is let into its archives, and Terraform alone spoils none either", async () => {
  edit({ main: UPGRADED });
  expect(await said(1, "up dev --yes")).toContain("restore: { archive: main-pg18 }");
  for (const layer of ["infra", "infra-access"]) await bare(0, layer, "apply");
  expect(await bare(1, "software", "apply")).toContain(`"main-pg18" already holds another database's backups`);
  expect([await backups(), (await get("scheduledbackups,deployments")).items]).toEqual([[], []]);

  const afresh = { ...UPGRADED, instances: 1, backup: { archive: "afresh" } };
  edit({ main: afresh });
  await said(0, "up dev --yes");
  edit({
    main: afresh,
    old: { ...UPGRADED, instances: 1, backup: false, restore: { database: "main", archive: "main-pg18" } },
  });
  await said(0, "up dev --yes");
});

test("a move by a restore backs the old database up before its identity goes, and then deletes it", async () => {
  const moved = { ...UPGRADED, instances: 1, namespace: "store", backup: true, restore: { archive: "afresh" } };
  edit({ main: moved });
  expect(await said(0, "up dev --yes --delete-data main --delete-data old")).toMatch(
    /after its last backup will be lost[^]*✓ database shop\/main: backed up[^]*dev-infra[^]*deleted the data of main; its backups stay/,
  );
  expect((await sandbox.get([CLUSTERS, "-A"])).items).toMatchObject([
    { metadata: { name: "main", namespace: "store" } },
  ]);
});
