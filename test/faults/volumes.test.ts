import { project, writeEnvironment } from "../support/project";
import { startSandbox } from "../support/sandbox";
import { app, bareTerraform } from "../support/workloads";
import { exits } from "./runs";

// One app's disks over their life. Each test takes them a step further.

const UP = "up dev --yes --layer software";
const settings = (apps, more = {}) => ({ gate: { settle: "1s" }, keyVault: true, apps, ...more });
const queue = (more = {}) => app({ replicas: 2, volumes: { "/data": "16Gi" }, ...more });
const folder = project({ dev: settings({ queue: queue({ volumes: { "/data": "8Gi" } }), web: app() }) });
const edit = (...given) => writeEnvironment(folder, "dev", settings(...given));
let sandbox, disks;

const said = async (code, line) => (await exits(code, sandbox, line)).output;
const list = async (kinds, name) =>
  (await sandbox.get([kinds, "-n", "shop", "-l", `app.kubernetes.io/instance=${name}`])).items;
const uidsOf = (objects) => objects.map(({ metadata }) => metadata.uid);
const disksOf = async (name) => (await list("pvc", name)).map(({ spec }) => spec.volumeName);
const allDisks = async () => (await sandbox.get(["pv"])).items.map(({ metadata }) => metadata.name);

async function refusedByTerraform() {
  const { code, output } = await bareTerraform(sandbox, "software", "apply");
  if (code !== 1) throw new Error(output);
  return output.replace(/\s+/g, " ");
}

beforeAll(async () => {
  sandbox = await startSandbox(folder);
  await said(0, "up dev --yes");
  disks = await disksOf("queue");
});

test("a larger size grows the disks under the running pods, and an app that gains volumes changes kind", async () => {
  const pods = uidsOf(await list("pods", "queue"));
  expect([pods.length, disks.length]).toEqual([2, 2]);
  edit({ queue: queue(), web: app({ volumes: { "/cache": "1Gi" } }) });
  await said(0, UP);
  expect((await list("pvc", "queue")).map(({ status }) => status.capacity.storage)).toEqual(["16Gi", "16Gi"]);
  expect([uidsOf(await list("pods", "queue")), await disksOf("queue")]).toEqual([pods, disks]);
  expect((await list("deployments,statefulsets", "web")).map(({ kind }) => kind)).toEqual(["StatefulSet"]);
  expect(await said(0, UP)).toContain("up, with no changes");
});

test("up refuses a smaller size, a rename, a move and another path, and the old app runs on", async () => {
  const pods = uidsOf(await list("pods", "queue"));
  edit({ queue: queue({ volumes: { "/data": "8Gi" } }) });
  expect(await said(1, "up dev --yes")).toContain("cannot shrink to 8Gi");
  const changes = [
    [{ broker: queue() }, "up dev --yes --layer infra"],
    [{ queue: queue({ namespace: "store" }) }, "up dev --yes"],
    [{ queue: queue({ volumes: { "/var/data": "16Gi" } }) }, UP],
  ];
  for (const [apps, line] of changes) {
    edit(apps);
    expect(await said(1, line)).toMatch(/would start empty[^]*--delete-data queue/);
  }
  expect(uidsOf(await list("pods", "queue"))).toEqual(pods);
});

test("Terraform alone makes no empty disk for a renamed app", async () => {
  edit({ broker: queue(), web: app({ volumes: { "/cache": "1Gi" } }) });
  expect(await refusedByTerraform()).toContain("shop/broker:/data would start empty");
  expect([await disksOf("broker"), await disksOf("queue")]).toEqual([[], disks]);
});

test("put back, it finds its disks; those of a replica or a volume that went are kept, and reported", async () => {
  edit({ queue: queue({ replicas: 1 }), web: app() });
  const kept =
    /queue at \/data \(16Gi\) is kept, though its replica is gone[^]*web at \/cache|web at \/cache[^]*its replica is gone/;
  expect(await said(1, UP)).toMatch(/would drop a volume[^]*--delete-data web/);
  const allowed = await sandbox.drydock(UP.split(" "), { env: { DRYDOCK_ALLOW_DROP: "web" } });
  expect([allowed.code, allowed.output]).toEqual([0, expect.stringMatching(kept)]);
  expect(await said(0, "status dev --no-plan")).toMatch(kept);
  expect((await list("deployments,statefulsets", "web")).map(({ kind }) => kind)).toEqual(["Deployment"]);
  expect(await disksOf("queue")).toEqual(disks);
});

test("a running app gains a volume, and --delete-data takes only the disks that have left the file", async () => {
  edit({ queue: queue({ replicas: 1, volumes: { "/data": "16Gi", "/logs": "1Gi" } }) });
  expect(await said(3, `${UP} --delete-data web --delete-data queue`)).toContain("still in the environment file");
  expect(await said(0, `${UP} --delete-data web`)).toMatch(/all its pods stop[^]*deleted the data of web/);
  const [pod] = await list("pods", "queue");
  expect(pod.spec.containers[0].volumeMounts.map(({ mountPath }) => mountPath)).toEqual(["/data", "/logs"]);
  expect(await disksOf("queue")).toEqual(expect.arrayContaining(disks));
  disks = await disksOf("queue");
  expect((await allDisks()).sort()).toEqual(disks.toSorted());
});

test("they outlive the software layer", async () => {
  expect(await said(0, "down dev --yes --layer software")).toMatch(/left behind[^]*the disk of app queue at \/logs/);
  edit({ queue: queue({ replicas: 1, volumes: { "/data": "16Gi", "/logs": "1Gi" } }) }, { protect: true });
  await said(0, UP);
  expect(await disksOf("queue")).toEqual(disks);
});

test("with `protect`, neither up nor Terraform alone lets a volume go", async () => {
  edit({ queue: queue({ replicas: 1 }) }, { protect: true });
  expect(await said(1, UP)).toContain("no volume may leave");
  expect(await refusedByTerraform()).toContain("Instance cannot be destroyed");
});

test("down deletes the disks of a named app, warns of the others, and leaves the vault", async () => {
  edit({ queue: queue({ replicas: 1, volumes: { "/data": "16Gi", "/logs": "1Gi" } }), web: queue({ replicas: 1 }) });
  await said(0, UP);
  const output = await said(0, "down dev --yes --delete-data queue");
  expect(output).toMatch(/deleted the data of queue[^]*dev-infra +✓ down[^]*left behind\s+the key vault/);
  expect(new Set(output.match(/app \w+(?=: its disks .* will be lost)/g))).toEqual(new Set(["app web"]));
});
