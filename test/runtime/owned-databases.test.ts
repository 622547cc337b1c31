import { healthCheckOf } from "../../lib/runtime/checks";
import { conditions, live, READY } from "./objects";

const task = { kind: "database", namespace: "shop", name: "main", databases: ["keycloak", "order_items"] };
const APPLIED = { applied: true, observedGeneration: 1 };
const RECONCILED = { byStatus: { reconciled: task.databases } };

/** `changed` is the Database of order_items, or null for none. */
async function judge({
  roles = RECONCILED,
  changed = { status: APPLIED },
  primary = READY,
  generation = 1,
  more = [],
}) {
  const status = { readyInstances: 1, conditions: conditions({ Ready: "True" }), managedRolesStatus: roles };
  const objects = [
    live("Cluster", "main", { spec: { instances: 1 }, status, generation }),
    live("Pod", "main-1", { spec: { containers: [] }, status: primary }),
    live("Database", "main-keycloak", { spec: { name: "keycloak" }, status: APPLIED }),
    ...(changed ? [live("Database", "main-order-items", { spec: { name: "order_items" }, ...changed })] : []),
  ];
  return (await healthCheckOf(undefined, task)).judge([...objects, ...more]);
}

test("it is healthy once each owner is reconciled and each database applied, whatever has left the list", async () => {
  const more = [live("Database", "main-old", { spec: { name: "old" }, status: { applied: false } })];
  expect(await judge({ more })).toMatchObject({
    state: "healthy",
    reason: "1 of 1 instances ready, 2 of 2 databases applied",
  });
});

test("after a change it still gives the operator time", async () => {
  expect((await judge({ generation: 2 })).holdSeconds).toBeGreaterThan(0);
});

test.each([
  ["a Database that has no status", { changed: {} }, "Database main-order-items: the primary has not applied it"],
  ["a status from an earlier generation", { changed: { status: APPLIED, generation: 2 } }, "1 of 2 databases applied"],
  ["a restored owner that has the source's password", { roles: {} }, "role keycloak: the primary has not set"],
  ["a primary that is down, though all was once applied", { primary: {} }, "0 of 1 instances ready"],
])("it waits for %s", async (_name, state, reason) => {
  expect(await judge(state)).toMatchObject({ state: "waiting", reason: expect.stringContaining(reason) });
});

test("a database that fails gives the operator's message, once the operator has had its second try", async () => {
  const message = 'while creating database "order_items": ERROR: no space left on device';
  const verdict = await judge({ changed: { status: { applied: false, message } } });
  expect(verdict).toMatchObject({ state: "failed", reason: expect.stringContaining(message) });
  expect(verdict.holdSeconds).toBeGreaterThan(30);
  expect(verdict.next).toContain("kubectl logs -n shop");
});

test("an owner that fails is named, and not the database that fails for want of it", async () => {
  const cannotReconcile = { order_items: ["failed to get password secret main-order-items"] };
  const roles = { byStatus: { reconciled: ["keycloak"] }, cannotReconcile };
  expect(await judge({ roles, changed: { status: { applied: false, message: "no such role" } } })).toMatchObject({
    state: "failed",
    reason: expect.stringMatching(/role order_items: failed to get password secret main-order-items$/),
  });
});

test("a Database that was deleted is a failure", async () => {
  expect(await judge({ changed: null })).toMatchObject({
    state: "failed",
    next: expect.stringContaining("drydock up"),
  });
});

test("only a cluster with further databases asks for Database objects, which an older operator does not serve", async () => {
  const asked = async (databases) => (await healthCheckOf(undefined, { ...task, databases })).paths.join(" ");
  expect(await asked(task.databases)).toContain("/namespaces/shop/databases?labelSelector=drydock%2Fdatabase%3Dmain");
  expect(await asked(undefined)).not.toContain("/databases");
});
