import fc from "fast-check";
import { DrydockError } from "../../lib/errors";
import { groupId } from "../../lib/model/names";
import { archiveOf, isStopped } from "../../lib/runtime/cnpg";
import { edit, follow, HOME, isEdit, step } from "./steps";
import { World } from "./world";

// Ours is the environment b-c. In project `a` it would share its Azure names with the environment c of project a-b.

/** Everything that any command has said. */
const heard = new Set();

function begin(backup) {
  const neighbour = new World("c", { ...HOME, project: "a-b", databases: { main: { namespace: "shop" } } });
  Array.from(neighbour.up(neighbour.environment, {}));
  const world = new World("b-c", { ...HOME, databases: { main: { namespace: "shop", backup } } });
  world.groups = neighbour.groups;
  world.theirs = [groupId(neighbour.environment), structuredClone(neighbour.cluster(neighbour.environment))];
  return world;
}

const allDatabases = (world) =>
  [...world.groups.values()].flatMap(({ cluster }) => [...(cluster?.databases.values() ?? [])]);
const allArchives = (world) =>
  [...world.accounts.values()].flatMap((containers) =>
    [...containers].flatMap(([database, { archives }]) =>
      [...archives].map(([name, archive]) => ({ database, name, archive })),
    ),
  );

/** Nothing went that the command did not name or warn of, and nothing was promised that is not there. */
function expectHonest(world, before, { deleteData = [] }) {
  const said = world.said.join("\n");
  const linesOn = (name) => said.split("\n").filter((line) => line.includes(`database ${name}: `));
  const archives = allArchives(world);
  for (const database of before.databases.filter((each) => !allDatabases(world).includes(each))) {
    const { name, uid } = database.metadata;
    if (deleteData.includes(name)) continue;
    const saved = archives.some(({ archive }) => archive.system.startsWith(uid) && archive.rows === database.rows);
    expect(said).toContain("deletes the cluster, and every disk in it");
    if (!saved) expect(linesOn(name).at(-1)).toMatch(/(will|may) be lost/);
  }
  for (const { database, name, archive } of before.archives.filter((each) => each.archive.backups.length > 0)) {
    if (deleteData.includes(database) || archives.some((each) => each.archive === archive)) continue;
    expect(linesOn(database).join()).toContain(`If an earlier database wrote that archive`);
    expect(linesOn(database).join()).toContain(`"${name}"`);
  }
  const promises = said.matchAll(/archive "([\w-]+)"(?: restores it|,) as it was at ([\w:-]+)/g);
  for (const [, name, time] of promises) {
    const held = [...archives, ...before.archives].filter((each) => each.name === name);
    expect(held.flatMap(({ archive }) => archive.backups)).toContain(time);
  }
  expect(world.groups.get(world.theirs[0]).cluster).toEqual(world.theirs[1]);
}

/** Runs a command for so many of its steps. Returns its error's text, or nothing. */
function run(world, verb, flags = {}, steps = Infinity) {
  const { environment } = world;
  if (!environment) return "the file has an error";
  const before = { databases: allDatabases(world), archives: allArchives(world) };
  const command = world[verb](environment, flags);
  world.said = [];
  let error, done;
  try {
    while (steps-- > 0 && !done) ({ done } = command.next());
  } catch (cause) {
    if (!(cause instanceof DrydockError)) throw cause;
    error = cause.message;
  }
  expectHonest(world, before, flags);
  for (const text of [error, ...world.said]) heard.add(text);
  if (done && verb === "down" && !flags.layer) expect([...world.groups.keys()]).toEqual([world.theirs[0]]);
  // An empty database never takes the place of one that is still there.
  const added = allDatabases(world).filter((each) => !before.databases.includes(each));
  for (const { metadata } of added.length > 0 ? world.cluster(environment).databases.values() : []) {
    if (!flags.deleteData?.includes(metadata.name))
      expect(environment.databases[metadata.name]?.namespace).toBe(metadata.namespace);
  }
  return error;
}

function perform(world, step) {
  const { kind, coin, name, layer, cut, deletes, skips } = step;
  const [id] = [...world.groups.keys()].filter((each) => each !== world.theirs[0]);
  const running = [...(world.groups.get(id)?.cluster?.databases.values() ?? [])].filter((each) => !isStopped(each));
  if (isEdit(step)) edit(world, step);
  else if (kind === "identity") Object.assign(world.file, HOME, coin && step.elsewhere);
  else if (kind === "write") for (const database of running) database.rows += 1;
  else if (kind === "lose state") for (const each of layer ? [layer] : ["infra", "software"]) delete world.states[each];
  else if (kind === "lose cluster") delete world.groups.get(id)?.cluster;
  else if (kind === "break storage") {
    world.broken = coin;
    // PostgreSQL finds out with its next file of WAL, which may not have come yet.
    for (const { status } of skips ? running.filter(archiveOf) : [])
      status.conditions = [{ type: "ContinuousArchiving", status: "False" }];
  } else {
    // With no state left, nothing says that the file once named another environment.
    if (id && id !== groupId(world.environment) && !world.states.infra) Object.assign(world.file, world.deployedAs);
    run(world, kind, { layer, deleteData: deletes ? [name] : [], skipLastBackup: skips }, cut);
    if (world.groups.has(groupId(world.environment)) && groupId(world.environment) !== world.theirs[0]) {
      world.deployedAs = { project: world.file.project, subscriptionId: world.file.subscriptionId };
    }
  }
}

function getOut(world, verb) {
  const flags = { met: [] };
  let error = run(world, verb, flags);
  for (let tries = 0; error && tries < 16; tries++) {
    const { adopt, target } = follow(world, error, flags);
    if (adopt) expect(getOut(world, "up")).toBeUndefined();
    if (target) world.cluster(world.environment).databases.delete(target);
    error = run(world, verb, flags);
  }
  return error;
}

const SITUATIONS = [
  "its file and its state are of different environments",
  "is not this environment's",
  "its state is not here",
  "would drop a database",
  "holds the backups of an earlier database",
  "the last WAL is not known to be archived",
  "its last WAL is archived",
  "its data will be lost",
  "could overwrite it",
  "cannot go back",
  "is one-way",
  "restores under no other major version",
  "newest backups are in",
  "it never started",
  "there is nothing to restore",
];

test("whatever was edited, cut off or lost: nothing goes unsaid, nothing false is promised, and there is a way out", () => {
  const property = fc.property(
    fc.array(step, { minLength: 4, maxLength: 24, size: "max" }),
    fc.boolean(),
    fc.constantFrom({}, {}, undefined),
    (steps, upFirst, backup) => {
      const world = begin(structuredClone(backup));
      for (const each of steps) perform(world, each);
      world.broken = false;
      if (!world.states.infra) Object.assign(world.file, world.deployedAs);
      if (upFirst) expect(getOut(world, "up")).toBeUndefined();
      expect(getOut(world, "down")).toBeUndefined();
    },
  );
  fc.assert(property, { seed: 11, numRuns: 400 });

  // The sequences reach each guard, or the above would hold of nothing.
  const text = [...heard].join("\n");
  expect(SITUATIONS.filter((situation) => !text.includes(situation))).toEqual([]);
});
