import { vaultLeaving, vaultLeft } from "../../lib/commands/deploy/data/left-behind";
import { appsWithDisks, beforeChangingVolumes, lostDisks } from "../../lib/commands/deploy/data/volumes";
import { DrydockError } from "../../lib/errors";
import { describeRemain, findRemains } from "../../lib/inventory/data/remains";
import { findSpareDisks } from "../../lib/inventory/data/spare-disks";
import { azureNames } from "../../lib/model/names";
import { volumeName, volumesOfApp } from "../../lib/model/volumes";
import { volumesAmong } from "../../lib/runtime/claims";
import { claim, statefulSet } from "../runtime/volumes";

const DATA = volumeName("/data");
const wanted = (volumes = { "/data": "8Gi" }, name = "queue", namespace = "shop") =>
  volumesOfApp({ name, namespace, volumes });
const seen = (claims = [claim()], sets = [statefulSet()], more = {}) => ({
  cluster: {},
  volumes: volumesAmong(claims, sets),
  rememberedVolumes: wanted(),
  spareDisks: [],
  ...more,
});
const decide = (existing, volumes, more = {}) =>
  beforeChangingVolumes(existing, {
    environment: { name: "dev" },
    wanted: volumes,
    deleteData: [],
    mayLeave: [],
    ...more,
  });
const kubeWith = (lists) => ({ list: async (path) => lists[/(\w+)(\?.*)?$/.exec(path)[1]] ?? [] });

describe("before up", () => {
  const REPLACEMENTS = [
    ["a rename", wanted(undefined, "broker"), "shop/broker:/data"],
    ["a move", wanted(undefined, "queue", "store"), "store/queue:/data"],
    ["another mount path", wanted({ "/var/data": "8Gi" }), "shop/queue:/var/data"],
  ];

  test.each(REPLACEMENTS)(
    "%s is refused, even if the app is stopped and the state is lost",
    (_name, volumes, empty) => {
      for (const existing of [seen(), seen([claim()], [], { rememberedVolumes: [] })]) {
        const { summary, next } = decide(existing, volumes).refusal;
        expect(summary).toBe(`dev: ${empty} would start empty while the disks of shop/queue:/data are left behind`);
        expect(next[0]).toMatch(/put it back.*--delete-data queue.*DRYDOCK_ALLOW_DROP=queue/);
      }
    },
  );

  test.each(REPLACEMENTS)("%s passes once the old app is named, and only that one", (_name, volumes) => {
    expect(decide(seen(), volumes, { deleteData: ["queue"] }).refusal).toBeUndefined();
    expect(decide(seen(), volumes, { mayLeave: ["queue"] }).refusal).toBeUndefined();
    expect(decide(seen(), volumes, { deleteData: ["broker"] }).refusal).toBeDefined();
  });

  test.each([
    ["nothing changes", seen(), wanted(), []],
    ["the path is spelt another way", seen(), wanted({ "/data/": "8192Mi" }), []],
    ["it grows", seen(), wanted({ "/data": "16Gi" }), []],
    ["it wakes after `down`", seen([claim()], []), wanted(), []],
    ["it gains a volume", seen(), wanted({ "/data": "8Gi", "/logs": "1Gi" }), [/all its pods stop/]],
    ["its disks have gone", seen([], []), wanted(), [/no longer in the cluster. It starts empty/]],
    ["it is renamed before it had a disk", seen([claim({ bound: false })]), wanted(undefined, "broker"), []],
    ["it shrinks before it had a disk", seen([claim({ bound: false })]), wanted({ "/data": "1Gi" }), []],
  ])("it goes on when %s", (_name, existing, volumes, warnings) => {
    expect(decide(existing, volumes)).toEqual({ warnings: warnings.map((each) => expect.stringMatching(each)) });
  });

  test("a removal is refused as a database's is, even if the app is stopped and the state is lost", () => {
    for (const existing of [seen(), seen([claim()], [], { rememberedVolumes: [] })]) {
      expect(decide(existing, []).refusal.message).toMatch(
        /would drop a volume[^]*shop\/queue:\/data[^]*--delete-data queue/,
      );
    }
    expect(decide(seen(), [], { deleteData: ["queue"] })).toEqual({ warnings: [] });
    expect(decide(seen(), [], { mayLeave: ["queue"] })).toEqual({
      warnings: [expect.stringContaining("They are kept")],
    });
  });

  test("a size below that of any one disk is refused", () => {
    const { message } = decide(seen([claim(), claim({ replica: 1, size: "16Gi" })]), wanted()).refusal;
    expect(message).toMatch(/nothing was applied\n.*have 16Gi, and cannot shrink to 8Gi\n.*set that volume to 16Gi/);
  });

  test("with `protect`, no volume leaves, but disks that left earlier may stay", () => {
    const environment = { name: "dev", protect: true };
    expect(decide(seen(), [], { environment }).refusal.message).toMatch(/`protect: true`[^]*shop\/queue:\/data/);
    expect(
      decide(seen([claim()], [], { rememberedVolumes: [] }), [], { environment, mayLeave: ["queue"] }).refusal,
    ).toBeUndefined();
  });
});

describe("before down", () => {
  const warning = (existing, volumes = []) => lostDisks(existing, appsWithDisks(existing, volumes));

  test("each app with disks is warned of, in the file or not", () => {
    expect(warning(seen([claim()], [], { spareDisks: [{ app: "unclaimed" }, {}] }))).toEqual([
      "app queue: its disks at /data have no backup, so their data will be lost",
      "app unclaimed: its disks have no backup, so their data will be lost",
    ]);
  });

  test("a volume without a disk is not, unless the cluster cannot be seen", () => {
    expect(warning(seen([claim({ bound: false })]), wanted())).toEqual([]);
    expect(warning(seen([], [], { cluster: undefined }), wanted())).toEqual([]);
    expect(warning(seen([], [], { unseen: "it is closed" }), wanted())).toHaveLength(1);
  });
});

test("a disk is spare once its replica, its volume or its app has gone", async () => {
  const disks = await findSpareDisks(
    kubeWith({
      persistentvolumeclaims: [claim(), claim({ replica: 1 }), claim({ path: "/logs" }), claim({ app: "old" })],
      statefulsets: [statefulSet()],
    }),
  );
  expect(disks.map(({ app, detail, next }) => `${app} | ${detail} | ${next}`)).toEqual([
    expect.stringMatching(`^queue .*/data .*its replica is gone.*kubectl delete pvc -n shop ${DATA}-queue-1$`),
    expect.stringMatching(/^queue .*\/logs .*nothing mounts it.*--delete-data queue/),
    expect.stringMatching(/^old .*\/data .*nothing mounts it.*--delete-data old/),
  ]);
});

test("--delete-data finds an app's claims and disks, but none that the file still has, and no other app's", async () => {
  const claims = [claim(), claim({ replica: 7 }), claim({ namespace: "store" }), claim({ app: "queue-1" })];
  const disks = [...claims, claim({ path: "/unclaimed" })].map(({ metadata }, index) => ({
    kind: "PersistentVolume",
    metadata: { name: `pv${index}` },
    spec: { claimRef: metadata, csi: { volumeHandle: `disk${index}` } },
  }));
  const kube = kubeWith({ persistentvolumeclaims: claims, persistentvolumes: disks });
  expect((await findRemains(kube, { name: "queue", spareVolumes: wanted() })).map(describeRemain)).toEqual([
    `PersistentVolumeClaim store/${DATA}-queue-0`,
    "PersistentVolume pv2, with its disk disk2",
    "PersistentVolume pv4, with its disk disk4",
  ]);
});

test.each([
  ["Azure has it", true, async () => ({}), true],
  ["Azure has it, and the file no longer does", undefined, async () => ({}), true],
  ["it was never made", true, async () => undefined, false],
  ["the caller may not look", true, () => Promise.reject(new DrydockError("403")), true],
  [
    "the caller may not look, and the file's is another's",
    { id: "/x" },
    () => Promise.reject(new DrydockError("403")),
    false,
  ],
])("down says whether our key vault remains, when %s", async (_name, keyVault, get, remains) => {
  const environment = { project: "demo", name: "dev", subscriptionId: "1", keyVault };
  const said = remains ? [expect.stringMatching(/^the key vault.*rgv-demo-dev.*vaults\/kvdemodev/)] : [];
  expect(await vaultLeft({ arm: { get }, environment })).toEqual(said);
});

test("up says that a vault that leaves the file stays in Azure", () => {
  const environment = { project: "demo", name: "dev", subscriptionId: "1" };
  const resources = [{ type: "Microsoft.KeyVault/vaults", name: azureNames(environment).vault }];
  const states = {
    infra: { resources: [{ attributes: {} }, { attributes: { template_content: JSON.stringify({ resources }) } }] },
  };
  expect(vaultLeaving(environment, { states })).toEqual([expect.stringMatching(/^the key vault kvdemodev\w+ stays/)]);
  expect(vaultLeaving({ ...environment, keyVault: true }, { states })).toEqual([]);
  expect(vaultLeaving(environment, { states: {} })).toEqual([]);
});
