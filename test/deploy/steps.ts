import fc from "fast-check";
import { image } from "./world";

// What a user does in a sequence, be it in the model or in the sandbox.

export const HOME = { project: "demo", subscriptionId: "00000000-0000-0000-0000-000000000001" };
const ELSEWHERE = [{ project: "a" }, { project: "other" }, { subscriptionId: "00000000-0000-0000-0000-000000000002" }];

const EDITS = {
  add: (databases, { name }) => (databases[name] ??= { namespace: "shop", instances: 1, backup: {} }),
  remove: (databases, { name }) => delete databases[name],
  rename: (databases, { name, other }) => {
    if (!databases[name] || databases[other]) return;
    databases[other] = databases[name];
    delete databases[name];
  },
  move: (databases, { name, coin }) => databases[name] && (databases[name].namespace = coin ? "shop" : "store"),
  backup: (databases, { name, coin }) => databases[name] && (databases[name].backup = coin ? {} : undefined),
  archive: (databases, { name, coin }) =>
    databases[name] && (databases[name].backup = { archive: coin ? name : "second" }),
  version: (databases, { name, major }) => databases[name] && (databases[name].image = major && image(major)),
  restore: (databases, { name, other, time }) =>
    (databases[name] = {
      namespace: "shop",
      instances: 1,
      backup: {},
      ...databases[name],
      restore: { database: other, time },
    }),
};

export const isEdit = ({ kind }) => kind in EDITS;

/** An edit that `check` would refuse is taken back. */
export function edit(world, step) {
  const before = structuredClone(world.file.databases);
  EDITS[step.kind](world.file.databases, step);
  if (!world.environment) world.file.databases = before;
}

const name = fc.constantFrom("main", "main", "main", "orders");
const rarely = (arbitrary) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 3 }, { arbitrary, weight: 1 });
export const step = fc.record({
  kind: fc.constantFrom(
    ...Array(7).fill("up"),
    ...Array(3).fill("down"),
    ...["backup", "version", "write", "write", "identity", "lose state", "lose cluster", "break storage"],
    ...Object.keys(EDITS),
  ),
  name,
  other: fc.constantFrom("main", "orders"),
  coin: fc.constantFrom(true, true, false),
  major: fc.constantFrom(undefined, 17, 18, 19),
  time: rarely(fc.constantFrom("2025-01-01T00:00:00Z", "2026-01-01T00:05:30Z", "2026-06-01T00:00:00Z")),
  elsewhere: fc.constantFrom(...ELSEWHERE),
  layer: rarely(fc.constantFrom("infra", "software")),
  cut: rarely(fc.integer({ min: 1, max: 7 })),
  deletes: rarely(fc.constant(true)),
  skips: rarely(fc.constant(true)),
});

let unusedNames = 0;

/**
 * Does what an error's `next:` says, the first way that it offers that needs no judgement. It edits the file and the
 * flags, and returns what is left to do: `adopt` with an `up`, or delete the `doomed` Cluster.
 */
export function follow(world, error, flags) {
  const [, name, advice] = /database (?:\w+\/)?(\w+): .*\n\s*next: (.*)/.exec(error) ?? [];
  const next = advice ?? /next: (.*)/.exec(error)[1];
  const entry = world.file.databases[name];
  const unused = { archive: `unused-${++unusedNames}` };
  const settings = [...next.matchAll(/`(image|storage|restore\.archive|backup\.archive): ([^`]+)`/g)];
  const [, namespace, target] = /kubectl delete clusters\S+ -n (\w+) (\w+)/.exec(next) ?? [];
  const adopt = next.includes("take it back");
  if (/put them back|choose another `project`/.test(next)) Object.assign(world.file, world.deployedAs ?? HOME);
  else if (next.includes("--delete-data"))
    flags.deleteData = [...next.matchAll(/--delete-data (\w+)/g)].map(([, each]) => each);
  else if (next.includes("to start empty, take `restore` out")) delete entry.restore;
  else if (next.includes("--skip-last-backup")) flags.skipLastBackup = true;
  else if (/restore: \{ archive/.test(next)) {
    Object.assign(entry, { backup: {}, restore: { archive: /archive: ([\w-]+) /.exec(next)[1] } });
  } else if (settings.length > 0) {
    for (const [, key, value] of next.includes("give it what it took") ? settings : settings.slice(0, 1)) {
      const [first, second] = key.split(".");
      entry[first] = second ? { ...entry[first], [second]: value } : value;
    }
    // Its source is another one now, so it is no longer this restore that the entry tells of.
    if (next.includes("give it what it took") && flags.met.includes(error)) delete entry.restore;
  } else if (next.includes("to a name that is not in use")) entry.backup = unused;
  else if (/leave (`time`|it) out/.test(next) && !target) delete entry.restore.time;
  else if (target) {
    if (next.includes("leave `time` out")) delete entry.restore.time;
    else if (flags.met.includes(error)) delete entry.restore;
    if (next.includes("that is not in use")) entry.backup = unused;
  } else if (!adopt) throw new Error(`no way out of:\n${error}`);
  flags.met.push(error);
  // A file that `check` refuses says itself what to change.
  if (!world.environment)
    for (const each of Object.values(world.file.databases)) if (each === entry) delete each.restore;
  return { adopt, target: target && settings.length === 0 ? `${namespace}/${target}` : undefined };
}
