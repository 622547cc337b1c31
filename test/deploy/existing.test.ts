import { parseState } from "../../lib/clients/terraform/state";
import { ArmError } from "../../lib/clients/azure/arm";
import { chooseDatabases } from "../../lib/commands/deploy/backup";
import { beforeUp, droppedSources } from "../../lib/commands/deploy/data/before-up";
import { noteBackups } from "../../lib/commands/deploy/data/catalogue";
import { readBackups } from "../../lib/inventory/data/catalogue";
import { recordedIn } from "../../lib/inventory/existing/existing";
import { refuseOtherOwner } from "../../lib/inventory/existing/owner";
import { clusterId, groupId } from "../../lib/model/names";
import { image, World } from "./world";

const DEV = { project: "demo", name: "dev", subscriptionId: "00000000-0000-0000-0000-000000000001" };
const GROUP = groupId(DEV);
const OURS = { project: "demo", environment: "dev" };

test("a state tells where its layer went, by the group that it made or the cluster that it found", () => {
  const at = (address, id, more) => [{ address, attributes: { id, ...more } }];
  const lookups = at(
    "azurerm_kubernetes_cluster.cluster",
    `${GROUP}/providers/Microsoft.ContainerService/managedClusters/aks`,
    { oidc_issuer_url: "https://issuer/" },
  );
  expect(recordedIn({ resources: at("azurerm_resource_group.group", GROUP), lookups: [] }).group).toBe(GROUP);
  expect(recordedIn({ resources: at("helm_release.namespaces", "namespaces"), lookups })).toMatchObject({
    group: GROUP,
    issuer: "https://issuer/",
  });
  expect(recordedIn({ resources: [], lookups }).group).toBeUndefined();
});

test("a state without the lookup says the same in an output", () => {
  const [id, issuer] = [clusterId(DEV), "https://issuer/"];
  const text = JSON.stringify({
    outputs: { drydock_cluster: { value: { id, issuer } } },
    resources: [{ mode: "managed", type: "helm_release", name: "namespaces", instances: [{ attributes: {} }] }],
  });
  expect(recordedIn(parseState(text, "state"))).toMatchObject({ group: GROUP, cluster: id, issuer });
});

test.each([
  ["nothing is deployed", undefined, undefined, undefined],
  ["all agree, in any capitals", GROUP.toUpperCase(), OURS, undefined],
  ["the state is lost", undefined, OURS, undefined],
  ["the tags were removed by hand", GROUP, {}, undefined],
  ["the state is another project's", groupId({ ...DEV, project: "old" }), undefined, /was deployed to \S+rg-old-dev/],
  ["the state is another subscription's", groupId({ ...DEV, subscriptionId: "other" }), OURS, /subscriptions\/other/],
  ["the tags are another's", GROUP, { project: "de", environment: "mo-dev" }, /project=de, environment=mo-dev/],
  ["nothing says that it is ours", undefined, {}, /no project, no environment/],
])("whose it is, when %s", (_name, recorded, tags, refusal) => {
  for (const [layer, resource] of [
    ["infra", "group"],
    ["software", "cluster"],
  ]) {
    const claims = {
      group: "closed",
      states: { [layer]: { group: recorded } },
      [resource]: tags && { id: GROUP, tags },
    };
    expect(refuseOtherOwner(DEV, claims)?.message).toEqual(refusal && expect.stringMatching(refusal));
  }
});

/** A world with these databases deployed. `run` gives all that a command said, its error too. */
function deployed(databases) {
  const world = new World("dev", { databases });
  const run = (verb, flags = {}) => {
    world.said = [];
    try {
      Array.from(world[verb](world.environment, flags));
    } catch (error) {
      world.said.push(`✗ ${error.message}`);
    }
    return world.said.join("\n");
  };
  expect(run("up")).toBe("");
  return { world, run, edit: (changed) => (world.file.databases = changed) };
}
const plain = { namespace: "shop" };
const backedUp = { ...plain, backup: {} };

test("a backup that is only in the file is not promised", () => {
  const { run, edit } = deployed({ main: plain });
  edit({ main: backedUp });
  run("up", { layer: "infra" });
  expect(run("down")).toMatch(/main: it has no backups, so its data will be lost\n[^]*no completed backup is known/);
});

test("a stopped database is guarded, though no state has it", () => {
  const { run, edit } = deployed({ main: plain });
  run("down", { layer: "software" });
  edit({ orders: plain });
  expect(run("up")).toMatch(/✗.*would drop a database[^]*--delete-data main/);
});

test.each([
  ["with backups", backedUp, backedUp, /^✗[^]*set `restore: \{ archive: main \}`/],
  ["given a new archive", backedUp, { ...plain, backup: { archive: "new" } }, /^database main: it starts empty[^✗]*$/],
  ["without backups", plain, plain, /^database main: .*no longer in the cluster. It starts empty$/],
  ["restored under another version", backedUp, { ...backedUp, restore: {}, image: image(15) }, /^✗[^]*set `image: /],
])(
  "a database %s is known to have gone with its cluster, though the new one cannot be looked into",
  (_name, was, is, said) => {
    const { world, run, edit } = deployed({ main: was });
    expect(run("up", { layer: "infra" })).toBe("");
    world.groups.get(groupId(world.environment)).cluster = { issuer: world.now(), databases: new Map() };
    edit({ main: is });
    expect(run("up", { layer: "infra" })).toMatch(said);
  },
);

test("disks are not deleted while the last WAL may not be archived, whoever takes down infra", () => {
  const { world, run } = deployed({ main: backedUp });
  world.broken = true;
  expect(run("down")).toMatch(/a last backup is taken[^]*✗.*no disk was deleted/);
  expect(run("down", { layer: "infra" })).toMatch(/✗.*no disk was deleted[^]*not looked into/);
  expect(run("down", { skipLastBackup: true })).toMatch(/later writes may be lost[^]*the backups of main/);
  expect(world.groups.size).toBe(0);
});

test("a time at which the source was not backed up is refused, and one on either side is not", () => {
  const { world, run, edit } = deployed({ main: backedUp });
  const before = world.now();
  edit({ main: plain });
  expect(run("up")).toContain("database main: it is no longer backed up");
  const during = world.now();
  edit({ main: backedUp });
  run("up");
  const refusalAt = (time) => {
    edit({ main: backedUp, copy: { ...plain, restore: { database: "main", time } } });
    const { environment } = world;
    const request = { environment, wanted: world.wanted(environment), deleteData: [], layers: ["software"] };
    return beforeUp(world.look(environment), request).refusal?.message;
  };
  expect([before, during, world.now()].map(refusalAt)).toEqual([
    undefined,
    expect.stringContaining("was not backed up from"),
    undefined,
  ]);
});

test.each([
  [
    "a name that never had backups",
    { copy: { ...plain, restore: { database: "gone" } } },
    {},
    /^✗[^]*no backups of gone. It keeps those of main\n/,
  ],
  ["itself, which is new", { copy: { ...backedUp, restore: {} } }, {}, /^✗[^]*no backups of copy/],
  ["itself, while only its container is made", { copy: { ...backedUp, restore: {} } }, { layer: "infra" }, /^$/],
  [
    "a source that this run deploys",
    { fresh: backedUp, copy: { ...plain, restore: { database: "fresh" } } },
    {},
    /^database copy: no backup[^✗]*$/,
  ],
])("a restore from %s", (_name, added, flags, said) => {
  const { run, edit } = deployed({ main: backedUp });
  edit({ main: backedUp, ...added });
  expect(run("up", flags)).toMatch(said);
});

test("a database that is moved by a restore is named as one to back up first, but only until that restore is made", () => {
  const { world, run, edit } = deployed({ main: backedUp });
  edit({ main: { ...backedUp, namespace: "store", restore: {} } });
  const sources = () =>
    droppedSources(world.look(world.environment), world.environment, world.wanted(world.environment));
  expect(sources()).toMatchObject([{ metadata: { namespace: "shop" } }]);
  expect(run("up", { deleteData: ["main"] })).toMatch(/^database main: .*after its last backup will be lost[^✗]*$/);
  expect(sources()).toEqual([]);
});

describe("after `down`, with an archive from before a major upgrade and one from after", () => {
  const afterDown = (entry) => {
    const { run, edit } = deployed({ main: { ...backedUp, image: image(17), storage: "50Gi" } });
    edit({ main: { ...plain, backup: { archive: "new" }, image: image(19), storage: "50Gi" } });
    expect(run("up")).toMatch(/from PostgreSQL 17 to 19 stops it.*one-way. It is backed up first/);
    run("down");
    edit({ main: { ...plain, ...entry } });
    return run("up");
  };
  const fitting = { backup: {}, image: image(19), storage: "50Gi" };
  const restore = { archive: "new" };

  test.each([
    ["an empty database in a used archive", { backup: {} }, /✗[^]*restore: \{ archive: new \}.*backup.archive: main-2/],
    [
      "a restore that would write a used archive",
      { ...fitting, backup: { archive: "main" }, restore },
      /✗[^]*next: set `backup.archive: main-2`; those/,
    ],
    ["an empty one with no backups", {}, /^database main: it starts empty.*"new"/],
    ["a restore that names no archive", { ...fitting, restore: {} }, /✗[^]*set `restore.archive: new`, or `main`/],
    ["the default image", { ...fitting, image: undefined, restore }, /✗[^]*set `image: \S+:19/],
    ["the default volume", { ...fitting, storage: undefined, restore }, /✗[^]*set `storage: 50Gi`/],
    ["a smaller volume, on purpose", { ...fitting, storage: "10Gi", restore }, /^$/],
    [
      "a time before its first backup",
      { ...fitting, restore: { ...restore, time: "2025-01-01" } },
      /✗[^]*reaches back only/,
    ],
    ["a time after its end", { ...fitting, restore: { ...restore, time: "2026-02-01" } }, /✗[^]*leave `time` out/],
    ["the older archive, with its image", { ...fitting, image: image(17), restore: { archive: "main" } }, /^$/],
    [
      "an archive that is not known",
      { ...fitting, restore: { archive: "nwe" } },
      /^database main: no backup of main is known/,
    ],
  ])("%s", (_name, entry, said) => {
    expect(afterDown(entry)).toMatch(said);
  });
});

test("`backup` takes the deployed databases that archive, or the named ones", () => {
  const { world } = deployed({ main: backedUp, cache: plain });
  const existing = world.look(world.environment);
  const chosen = (names, seen = existing) => chooseDatabases("dev", seen, names).map(({ metadata }) => metadata.name);
  expect([chosen([]), chosen(["cache", "cache"])]).toEqual([["main"], ["cache"]]);
  expect(() => chosen(["mian"])).toThrow('did you mean "main"');
  expect(() => chosen([], { ...existing, databases: [] })).toThrow("no database of dev takes backups");
  expect(() => chosen([], { ...existing, unseen: "403" })).toThrow("cannot be asked");
  expect(() => chosen([], { ...existing, cluster: undefined })).toThrow("has no cluster");
});

describe("the catalogue", () => {
  const archives = [{ name: "main", until: "2026-01-01T00:00:00Z" }];
  const armWith = (containers) => ({
    list: async () => Object.keys(containers).map((name) => ({ name })),
    get: async (id) => containers[id.split("/").at(-1)],
    put: jest.fn(async (id, _version, body) => (containers[id.split("/").at(-1)] = body)),
  });

  test("is written only when there is news, and counts only beside a backup container", async () => {
    const containers = { "db-main": {} };
    const arm = armWith(containers);
    const backups = new Map([["main", archives]]);
    for (let run = 0; run < 2; run++)
      await noteBackups({ arm, environment: DEV }, { backups, noted: await readBackups(arm, DEV) });
    expect([arm.put.mock.calls.length, await readBackups(arm, DEV)]).toEqual([1, backups]);
    delete containers["db-main"];
    expect(await readBackups(arm, DEV)).toEqual(new Map());
  });

  test("that may not be written stops nothing, and one that is damaged says how to go on", async () => {
    const say = jest.fn();
    const arm = { put: () => Promise.reject(new ArmError("write", { status: 403 })) };
    await noteBackups({ arm, environment: DEV, say }, { backups: new Map([["main", archives]]) });
    expect(say).toHaveBeenCalledWith(undefined, expect.stringContaining("may not note"));
    const damaged = { "db-main": {}, "catalogue-main": { properties: { metadata: { archives: "{" } } } };
    await expect(readBackups(armWith(damaged), DEV)).rejects.toThrow(/delete the empty container \S+catalogue-main/);
  });
});

describe("on a cluster that somebody else made", () => {
  const on = (name) => ({ ...DEV, cluster: { existing: { name, resourceGroup: "Platform_Team" } } });
  const id = clusterId(on("Shared_AKS"));
  const lookups = [{ address: "azurerm_kubernetes_cluster.cluster", attributes: { id } }];
  const software = recordedIn({ resources: [{ address: "helm_release.namespaces", attributes: {} }], lookups });
  const infraWith = (type) => ({
    group: GROUP,
    resources: [{ attributes: { template_content: JSON.stringify({ resources: [{ type }] }) } }],
  });
  const infra = infraWith("Microsoft.Insights/actionGroups");
  const cluster = { id, tags: { project: "theirs", environment: "prod" } };

  test("its group and its tags are no sign of another environment", () => {
    expect(refuseOtherOwner(on("shared_aks"), { states: { infra, software }, cluster })).toBeUndefined();
    expect(refuseOtherOwner(on("Shared_AKS"), { states: {}, cluster })).toBeUndefined();
  });

  test.each([
    ["another cluster in that group", on("Other"), { software }, /dev-software was deployed to \S+Shared_AKS/],
    ["no cluster", DEV, { infra, software }, /dev-software was deployed to \S+Platform_Team\S+Shared_AKS/],
    [
      "one where infra has made its own",
      on("Shared_AKS"),
      { infra: infraWith("Microsoft.ContainerService/managedClusters") },
      /a cluster of its own/,
    ],
  ])("a file that now names %s is refused", (_name, environment, states, message) => {
    expect(refuseOtherOwner(environment, { states }).message).toMatch(message);
  });
});
