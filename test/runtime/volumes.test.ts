import { volumeName, volumesOfApp, volumeTitle } from "../../lib/model/volumes";
import { judgeGrowth, keepVolumes, resizeVolumes } from "../../lib/runtime/volumes";
import { Wait } from "../../lib/runtime/wait";
import { recorder } from "../support/context";
import { conditions } from "./objects";
import { claim, statefulSet } from "./volumes";

const DATA = volumeName("/data");

/** `changes` lists what was done to it, in order. */
function clusterOf(claims, set) {
  const changes = [];
  const last = (path) => path.split("/").at(-1);
  const sizesOf = ({ spec }) => spec.volumeClaimTemplates.map((each) => each.spec.resources.requests.storage);
  const client = {
    list: async (path) => (path.includes("statefulsets") ? [set].filter(Boolean) : claims),
    get: async () => set,
    delete: async (path) => {
      changes.push(`delete ${last(path)}`);
      if (path.includes("statefulsets")) set = undefined;
    },
    create: async (_path, made) => changes.push(`create ${made.spec.replicas} of ${sizesOf((set = made))}`),
    patch: async (path, { spec }) => changes.push(`grow ${last(path)} to ${spec.resources.requests.storage}`),
    watch: async (_path, onChange) => onChange([]),
  };
  return { wait: new Wait("volumes", 5, { client, reporter: recorder() }), changes };
}

const resize = ({ wait }, volumes) => resizeVolumes(wait, { namespace: "shop", name: "queue", volumes });

test.each([
  ["unchanged", { "/data": "8Gi" }, "", /none is replaced/],
  ["joined by another", { "/data": "8Gi", '/a "b" ${c}': "1Gi" }, "", /none is replaced/],
  ["moved", { "/my data": "8Gi" }, "other", /queue:\/my%20data would start empty[^]*--delete-data queue/],
  ["moved, with leave", { "/my data": "8Gi" }, "other,queue", /none is replaced/],
])("under Terraform alone, a volume is %s", async (_name, volumes, allowed, outcome) => {
  jest.replaceProperty(process, "env", { DRYDOCK_ALLOW_DROP: allowed });
  const titles = volumesOfApp({ namespace: "shop", name: "queue", volumes }).map(volumeTitle).join(" ");
  expect(await keepVolumes(clusterOf([claim()]).wait, titles).catch((error) => error.message)).toMatch(outcome);
});

test.each([
  ["the same size changes nothing", [claim()], { "/data": "8192Mi" }, []],
  [
    "a larger size keeps the pods and their count, and grows every disk",
    [claim(), claim({ replica: 5 }), claim({ path: "/left" })],
    { "/data": "16Gi" },
    [
      "delete queue?propagationPolicy=Orphan",
      "create 3 of 16Gi",
      `grow ${DATA}-queue-0 to 16Gi`,
      `grow ${DATA}-queue-5 to 16Gi`,
    ],
  ],
  [
    "a claim that never had a disk is made anew",
    [claim({ bound: false })],
    { "/data": "1Gi" },
    ["delete queue?propagationPolicy=Orphan", "create 3 of 1Gi", `delete ${DATA}-queue-0`],
  ],
  [
    "another volume stops the pods, and keeps the claims",
    [claim()],
    { "/data": "8Gi", "/logs": "1Gi" },
    ["delete queue?propagationPolicy=Foreground"],
  ],
])("%s", async (_name, claims, volumes, changes) => {
  const cluster = clusterOf(claims, statefulSet({ replicas: 3 }));
  await resize(cluster, volumes);
  expect(cluster.changes).toEqual(changes);
});

test("a smaller size is refused before anything changes, even beside a volume that grows", async () => {
  const cluster = clusterOf([claim(), claim({ path: "/logs" })], statefulSet());
  await expect(resize(cluster, { "/data": "16Gi", "/logs": "4Gi" })).rejects.toThrow("cannot shrink to 4Gi");
  expect(cluster.changes).toEqual([]);
});

test("someone else's StatefulSet of that name is left alone", async () => {
  const theirs = { ...statefulSet(), spec: { volumeClaimTemplates: [{ metadata: { name: "data" } }] } };
  const cluster = clusterOf([], theirs);
  await resize(cluster, { "/data": "8Gi" });
  expect(cluster.changes).toEqual([]);
});

test("a disk has grown once Azure has resized it, and a refusal is shown until then", () => {
  const growing = (status) => ({ ...claim({ size: "16Gi" }), status: { capacity: { storage: "8Gi" }, ...status } });
  const { uid } = claim().metadata;
  const refusal = { kind: "Event", involvedObject: { uid }, reason: "VolumeResizeFailed", message: "over quota" };
  expect(judgeGrowth([growing(), refusal])).toMatchObject({
    state: "waiting",
    reason: expect.stringMatching(/16Gi; over quota/),
  });
  expect(judgeGrowth([growing({ conditions: conditions({ FileSystemResizePending: "True" }) })]).state).toBe("healthy");
  expect(judgeGrowth([claim({ size: "16Gi" }), claim({ bound: false })]).state).toBe("healthy");
});
