import { join } from "node:path";
import { project, writeEnvironment } from "../support/project";
import { startSandbox } from "../support/sandbox";
import { exits } from "./runs";

// Several databases in one cluster over their life, which each test takes a step further.

const DATABASES = "databases.postgresql.cnpg.io";
const app = (namespace, database) => ({ namespace, database, image: "example.com/app:1", replicas: 1 });
const cluster = (databases, more = {}) => ({ namespace: "data", instances: 1, timeout: "90s", databases, ...more });
const environment = (listed = ["orders", "key_cloak"]) => ({
  gate: { settle: "1s" },
  databases: { main: cluster(listed, { backup: true }) },
  apps: { api: app("shop", "main/orders"), blog: app("web", "main") },
});
const folder = project({ dev: environment() });
let sandbox;

const up = (flags = "") => exits(0, sandbox, `up dev --yes --layer software ${flags}`.trim());
const identities = async () =>
  Object.fromEntries((await sandbox.get([DATABASES, "-A"])).items.map(({ metadata }) => [metadata.name, metadata.uid]));
async function secret(namespace, name) {
  const { data } = await sandbox.get(["-n", namespace, `secret/${name}`]);
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, atob(`${value}`)]));
}

let first;
const snapshot = async () => ({ objects: await identities(), orders: await secret("shop", "main-orders") });

beforeAll(async () => {
  const data = process.env.DRYDOCK_UPSTREAM_DATA;
  sandbox = await startSandbox(folder, data ? ["--crds", join(data, "crds")] : []);
  await exits(0, sandbox, "up dev --yes");
  first = await snapshot();
});

test("each client has its database's credentials, and no other's", async () => {
  const { password, uri } = first.orders;
  expect(uri).toBe(`postgresql://orders:${password}@main-rw.data.svc:5432/orders`);
  expect(await secret("data", "main-orders")).toEqual(first.orders);
  expect((await secret("data", "main-key-cloak")).password).not.toBe(password);
  const original = await secret("data", "main-app");
  expect(original.host).toBe("main-rw");
  expect(await secret("web", "main-app")).toMatchObject({ host: "main-rw.data.svc", password: original.password });
  const { items } = await sandbox.get(["-n", "shop", "secrets", "--field-selector=type=kubernetes.io/basic-auth"]);
  expect(items.map(({ metadata }) => metadata.name)).toEqual(["main-orders"]);
  expect((await exits(0, sandbox, "status dev")).output).toContain("2 of 2 databases applied");
});

test("a name that leaves the list keeps its database, also through a teardown, and can come back", async () => {
  writeEnvironment(folder, "dev", environment(["orders"]));
  await up();
  await exits(0, sandbox, "down dev --yes --layer software");
  expect(await identities()).toEqual(first.objects);
  writeEnvironment(folder, "dev", environment());
  await up();
  expect(await snapshot()).toEqual(first);
});

test("`status` names an owner whose Secret was deleted, and `up` puts it and a deleted Database back", async () => {
  await sandbox.kubectl(["delete", "-n", "data", "secret/main-orders", `${DATABASES}/main-key-cloak`]);
  const { code, output } = await sandbox.drydock(["status", "dev"]);
  expect(output).toContain("main-orders");
  expect(code).not.toBe(0);
  await up();
  expect(await secret("data", "main-orders")).toEqual(first.orders);
  expect(Object.keys(await identities())).toEqual(Object.keys(first.objects));
});

test("a restored cluster gives its owners passwords of their own", async () => {
  const { databases, ...rest } = environment();
  const copy = cluster(["orders"], { restore: { database: "main" } });
  const apps = { api: app("shop", "copy/orders") };
  writeEnvironment(folder, "dev", { ...rest, databases: { ...databases, copy }, apps });
  await exits(0, sandbox, "up dev --yes");
  expect((await secret("shop", "copy-orders")).password).not.toBe(first.orders.password);
});

test("--delete-data leaves no Database behind, though the operator goes too", async () => {
  writeEnvironment(folder, "dev", { gate: { settle: "1s" } });
  await exits(0, sandbox, "up dev --yes --delete-data main --delete-data copy");
  expect(await identities()).toEqual({});
});
