import { isDeepStrictEqual } from "node:util";
import { runDeclared } from "../../../sandbox/cluster/operators/cnpg/declared";
import { applicationSecret } from "../../../sandbox/cluster/operators/cnpg/objects";

const FINALIZER = "cnpg.io/deleteDatabase";
const READY = { conditions: [{ type: "Ready", status: "True" }] };
const object = (kind, name, rest, metadata = {}) => ({
  kind,
  metadata: { name, namespace: "data", generation: 1, resourceVersion: "7", ...metadata },
  ...rest,
});

const roles = [{ name: "orders", passwordSecret: { name: "main-orders" } }];
const PARTS = {
  operator: object("Pod", "cnpg", { status: READY }, { labels: { "app.kubernetes.io/name": "cloudnative-pg" } }),
  cluster: object("Cluster", "main", {
    spec: { managed: { roles } },
    status: { currentPrimary: "main-1", targetPrimary: "main-1" },
  }),
  primary: object("Pod", "main-1", { status: READY }),
  secret: object("Secret", "main-orders", { data: { username: btoa("orders"), password: btoa("p") } }),
  orders: object("Database", "main-orders", { spec: { cluster: { name: "main" }, name: "orders", owner: "orders" } }),
};

function merge(target, patch) {
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete target[key];
    else target[key] = value?.constructor === Object ? merge(target[key] ?? {}, value) : value;
  }
  return target;
}

/** The parts once the stand-in has nothing left to do. One that is undefined does not exist. */
async function settled(given) {
  const parts = structuredClone(given);
  const all = (kind) => Object.values(parts).filter((part) => part?.kind === kind);
  let round;
  runDeclared({
    all,
    find: (kind, name) => all(kind).find(({ metadata }) => metadata.name === name),
    patch: async (target, patch) => merge(target, patch),
    setStatus: async (target, status) => merge(target, { status }),
    control: (_kinds, run) => (round = run),
  });
  for (let before; !isDeepStrictEqual(before, JSON.stringify(parts)); await Promise.all(round())) {
    before = JSON.stringify(parts);
  }
  return parts;
}

test("a ready primary makes the role and then its database, even without the operator", async () => {
  const { cluster, orders } = await settled({ ...PARTS, operator: undefined });
  expect(cluster.status.managedRolesStatus.byStatus).toEqual({ reconciled: ["orders"] });
  expect(orders.status).toEqual({ applied: true, observedGeneration: 1 });
  expect(orders.metadata.finalizers).toEqual([FINALIZER]);
});

test.each([
  ["no Cluster", { cluster: undefined }],
  ["no primary", { primary: undefined }],
  ["a primary that is not ready", { primary: object("Pod", "main-1", {}) }],
])("with %s, nothing is applied", async (_name, change) => {
  const given = { ...PARTS, ...change };
  expect(await settled(given)).toEqual(given);
});

test.each([
  [undefined, 'failed to get password secret main-orders: secrets "main-orders" not found'],
  [{ password: btoa("p") }, "username key doesn't exist inside the secret"],
  [{ username: btoa("orders") }, "password key doesn't exist inside the secret"],
  [{ username: btoa("x"), password: "" }, 'the username in secret "main-orders" does not match role "orders"'],
])("a Secret of %j leaves both unmade, until it is corrected", async (data, message) => {
  const broken = await settled({ ...PARTS, secret: data && { ...PARTS.secret, data } });
  expect(broken.cluster.status.managedRolesStatus).toMatchObject({
    byStatus: { "pending-reconciliation": ["orders"] },
    cannotReconcile: { orders: [message] },
  });
  expect(broken.orders.status).toEqual({
    applied: false,
    message: 'while creating database "orders": ERROR: role "orders" does not exist (SQLSTATE 42704)',
  });

  const { cluster, orders } = await settled({ ...broken, secret: PARTS.secret });
  expect(cluster.status.managedRolesStatus.cannotReconcile).toEqual({});
  expect(orders.status).toEqual({ applied: true, observedGeneration: 1 });
});

test("a second object for one database is refused", async () => {
  const twin = { ...PARTS.orders, metadata: { ...PARTS.orders.metadata, name: "twin" } };
  const parts = await settled({ ...(await settled(PARTS)), twin });
  expect(parts.twin.status).toEqual({ applied: false, message: '"orders" is already managed by object "main-orders"' });
});

test.each([
  ["the primary removes the finalizer", { operator: undefined }, undefined],
  ["a stopped Cluster keeps it", { primary: undefined }, [FINALIZER]],
  ["the operator removes it once the Cluster has gone", { primary: undefined, cluster: undefined }, undefined],
  ["with neither, it stays", { primary: undefined, cluster: undefined, operator: undefined }, [FINALIZER]],
])("of a deleted Database, %s", async (_name, change, finalizers) => {
  const applied = await settled(PARTS);
  applied.orders.metadata.deletionTimestamp = "2026-01-01T00:00:00Z";
  expect((await settled({ ...applied, ...change })).orders.metadata.finalizers).toEqual(finalizers);
});

test("a Database whose Cluster was deleted is applied again in the next one", async () => {
  const orphaned = await settled({ ...(await settled(PARTS)), cluster: undefined });
  expect(orphaned.orders.status.applied).toBe(false);
  expect((await settled({ ...orphaned, cluster: PARTS.cluster })).orders.status.applied).toBe(true);
});

test("the operator's Secret has upstream's keys, and a host that resolves only in its own namespace", () => {
  const { stringData } = applicationSecret(PARTS.cluster);
  expect(Object.keys(stringData).sort().join(" ")).toBe(
    "dbname fqdn-jdbc-uri fqdn-uri host jdbc-uri password pgpass port uri user username",
  );
  expect(stringData).toMatchObject({ host: "main-rw", uri: expect.stringMatching(/@main-rw\.data:5432\/app$/) });
});
