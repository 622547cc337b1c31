import fc from "fast-check";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { backupContainerId } from "../../lib/model/names";
import { edit, follow, HOME, isEdit, step } from "../deploy/steps";
import { World } from "../deploy/world";
import { project, writeEnvironment } from "../support/project";
import { startSandbox } from "../support/sandbox";

// A few of the sequences that the unit tests run against the decisions, here with the real commands. Each goes on from
// the last. Of the model, only its file is used.

const main = { namespace: "shop", instances: 1, backup: {} };
const world = new World("dev", { ...HOME, gate: { settle: "1s" }, databases: { main } });
const folder = project({ dev: world.file });
let sandbox;

const ofKind = (...kinds) => step.filter(({ kind }) => kinds.includes(kind));
const sequence = fc.tuple(
  step.filter(isEdit),
  ofKind("up", "down"),
  ofKind("lose state", "identity"),
  step.filter(isEdit),
);
const SEQUENCES = fc.sample(sequence, { seed: 2, numRuns: 4 });

/** Each database, volume and backup container that there is, as `name kind uid`. */
async function data() {
  const listed = await Promise.all(
    ["clusters.postgresql.cnpg.io", "pv"].map((kind) =>
      sandbox.get([kind, "-A"]).then(
        ({ items }) => items,
        () => [],
      ),
    ),
  );
  const containers = backupContainerId({ ...HOME, name: "dev" }, "any").replace(/\/db-any$/, "");
  const { value = [] } = (await sandbox.arm("GET", containers)).body;
  return [
    ...listed
      .flat()
      .map(
        ({ kind, metadata, spec }) =>
          `${spec.claimRef?.name.replace(/-\d+$/, "") ?? metadata.name} ${kind} ${metadata.uid}`,
      ),
    ...value.filter(({ name }) => name.startsWith("db-")).map(({ name }) => `${name.slice(3)} container`),
  ];
}

/** Runs a command, and holds that nothing went unnamed and unwarned. Returns its error's text, or nothing. */
async function run(verb, { layer, deleteData = [], skipLastBackup } = {}) {
  writeEnvironment(folder, "dev", world.file);
  const flags = [
    layer && `--layer=${layer}`,
    skipLastBackup && "--skip-last-backup",
    ...deleteData.map((name) => `--delete-data=${name}`),
  ];
  const before = await data();
  const { code, output } = await sandbox.drydock([verb, "dev", "--yes", ...flags.filter(Boolean)]);
  const after = await data();
  for (const [name, kind] of before.filter((each) => !after.includes(each)).map((each) => each.split(" "))) {
    if (deleteData.includes(name)) continue;
    expect([verb, kind]).toEqual(["down", expect.stringMatching(/Cluster|PersistentVolume/)]);
    expect(output).toContain("deletes the cluster, and every disk in it");
    if (kind === "Cluster") expect(output).toMatch(new RegExp(`database ${name}: .*(be lost|last WAL is archived)`));
  }
  for (const [, name] of output.matchAll(/the backups of (\w+): /g)) expect(after).toContain(`${name} container`);
  return code === 0 ? undefined : output.slice(output.lastIndexOf("\n✗") + 1);
}

async function getOut(verb) {
  const flags = { met: [] };
  for (let error, tries = 0; (error = await run(verb, flags)); tries++) {
    if (tries === 8) throw new Error(error);
    const { adopt, target } = follow(world, error.replace(/\nup took[^]*/, ""), flags);
    if (adopt) await getOut("up");
    if (target)
      await sandbox.kubectl([
        "delete",
        "clusters.postgresql.cnpg.io",
        "--cascade=foreground",
        "-n",
        ...target.split("/"),
      ]);
  }
}

beforeAll(async () => {
  sandbox = await startSandbox(folder);
  await getOut("up");
});

const titleOf = (steps) => steps.map(({ kind, name, cut }) => `${kind} ${name}${cut ? " (cut off)" : ""}`).join(", ");

test.each(SEQUENCES.map((steps) => [titleOf(steps), steps]))("%s", async (_title, [first, command, mishap, second]) => {
  edit(world, first);
  if (command.cut) await sandbox.fault("kill-software");
  const { kind, layer, name, deletes, skips } = command;
  await run(kind, { layer, deleteData: deletes ? [name] : [], skipLastBackup: skips });
  await sandbox.fault("--clear", "kill-software");

  const deployed = (await data()).some((each) => each.includes(" Cluster "));
  if (mishap.kind === "lose state") rmSync(join(sandbox.home, "state"), { recursive: true, force: true });
  else if (deployed) Object.assign(world.file, mishap.elsewhere);
  edit(world, second);
  await getOut("up");
  expect((await sandbox.drydock(["status", "dev", "--no-plan"])).output).toContain("dev: healthy");
});

test("and it all comes down", async () => {
  await getOut("down");
  expect((await data()).filter((each) => !each.endsWith(" container"))).toEqual([]);
});
