import { Postgres } from "../../constructs/kubernetes/postgres";
import { accessRules } from "../../constructs/kubernetes/postgres-databases";
import { synth } from "../support/synth";

const image = "example.com/app:1";
const chart = { chart: "login", repository: "https://charts.example.com", version: "1.0.0" };
const withList = (databases, apps = {}) =>
  synth({ databases: { main: { namespace: "data", databases } }, apps }).software;
const software = withList(["orders", "key_cloak"], {
  api: { namespace: "shop", image, database: "main/orders" },
  migrate: { namespace: "shop", image, job: true, database: "main/orders" },
  report: { namespace: "books", image, schedule: "0 1 * * *", database: "main/orders" },
  login: { namespace: "auth", ...chart, database: "main/key_cloak" },
  blog: { namespace: "web", image, database: "main" },
  local: { image, database: "main" },
  stranger: { namespace: "shop", image },
});
const ofMain = ({ addresses }) => addresses.filter((address) => address.includes(".database-main"));

test("each database has an owner of its name, who may log in and no more", () => {
  expect(software.object("Cluster").spec.managed.roles).toEqual([
    { name: "key_cloak", login: true, passwordSecret: { name: "main-key-cloak" } },
    { name: "orders", login: true, passwordSecret: { name: "main-orders" } },
  ]);
  expect(software.object("Database", "main-key-cloak")).toMatchObject({
    metadata: {
      namespace: "data",
      labels: { "drydock/database": "main" },
      annotations: { "helm.sh/resource-policy": "keep" },
    },
    spec: { cluster: { name: "main" }, name: "key_cloak", owner: "key_cloak", databaseReclaimPolicy: "retain" },
  });
});

test("owners are kept out of each other's databases, and sign in as the operator would have them", () => {
  expect(software.object("Cluster").spec.postgresql.pg_hba).toEqual([
    'host sameuser "app","key_cloak","orders" all scram-sha-256',
    'host "app","key_cloak","orders" "app","key_cloak","orders" all reject',
  ]);
  expect(accessRules(["a"], "postgresql:13.20")[0]).toMatch(/ md5$/);
});

test("a database's Secret is in the cluster's namespace and its own clients', and the operator's is only read", () => {
  const plans = ["passwords", "copies"].flatMap((step) => software.task(`database-main_${step}`).secrets);
  const reloaded = {
    type: "kubernetes.io/basic-auth",
    labels: { "cnpg.io/reload": "true" },
    generate: { password: 32 },
  };
  expect(plans).toMatchObject([
    { name: "main-key-cloak", namespaces: ["auth", "data"], ...reloaded, keys: { username: ["key_cloak"] } },
    { name: "main-orders", namespaces: ["books", "data", "shop"], ...reloaded },
    { name: "main-app", namespaces: ["web"], keys: { password: [{ namespace: "data", secret: "main-app" }] } },
  ]);
  for (const { keys } of plans) {
    expect(Object.keys(keys).sort()).toEqual(["dbname", "host", "jdbc-uri", "password", "port", "uri", "username"]);
    expect(keys.host).toEqual(["main-rw.data.svc"]);
  }
});

test("the passwords come after the guard against a move and before the cluster, whose wait covers the databases", () => {
  expect(software.upstream("terraform_data.database-main_passwords")).toContain("terraform_data.data_keep-databases");
  expect(software.upstream("helm_release.database-main")).toContain("terraform_data.database-main_passwords");
  expect(software.task("database-main_healthy").databases).toEqual(["key_cloak", "orders"]);
  expect(software.task("app-login_preflight").tasks).toContainEqual(software.task("database-main_healthy"));
});

test("an empty list changes nothing, its order does not matter, and any length adds one resource", () => {
  const names = [..."abcdefghijklmn"];
  const [none, many] = [withList(undefined), withList(names)];
  expect(withList([]).json.resource).toEqual(none.json.resource);
  expect(withList(names.toReversed()).json.resource).toEqual(many.json.resource);
  expect(ofMain(many).sort()).toEqual([...ofMain(none), "terraform_data.database-main_passwords"].sort());
});

test("the network policy admits each client by namespace and label, and nobody else", () => {
  const { from } = software.object("NetworkPolicy").spec.ingress.at(-1);
  const admitted = from.map(({ namespaceSelector, podSelector }) => [
    namespaceSelector?.matchLabels["kubernetes.io/metadata.name"],
    podSelector.matchLabels["app.kubernetes.io/instance"],
  ]);
  expect(admitted).toEqual([
    ["shop", "api"],
    ["web", "blog"],
    [undefined, "local"],
    ["auth", "login"],
    ["shop", "migrate"],
    ["books", "report"],
  ]);
});

test.each([
  ["Deployment", "api", "main-orders"],
  ["Job", "migrate", "main-orders"],
  ["CronJob", "report", "main-orders"],
  ["Deployment", "blog", "main-app"],
])("the pods of %s %s have that label, and read %s", (kind, app, secret) => {
  const { spec } = software.values(`app-${app}`).objects.find((object) => object.kind === kind);
  const { metadata, spec: pod } = (spec.jobTemplate?.spec ?? spec).template;
  expect(metadata.labels["app.kubernetes.io/instance"]).toBe(app);
  expect(pod.containers[0].env).toContainEqual({
    name: "DATABASE_URL",
    valueFrom: { secretKeyRef: { name: secret, key: "uri" } },
  });
});

test("only a client of `app` in another namespace waits for the copy", () => {
  const copy = "terraform_data.database-main_copies";
  expect(software.upstream(copy)).toContain("terraform_data.database-main_healthy");
  const waiting = ["api", "blog", "local"].filter((app) => software.upstream(`helm_release.app-${app}`).includes(copy));
  expect(waiting).toEqual(["blog"]);
});

describe("in TypeScript", () => {
  /** Makes a second cluster with the first one's operator, pool and keeper. */
  const made = (props, use = (postgres) => postgres) =>
    synth({ databases: { main: { namespace: "data" } } }, ({ software: stack }) => {
      const usual = stack.node.findChild("database-main").props;
      use(new Postgres(stack, "own", { ...usual, name: "own", ...props }));
    });

  test.each([
    [{ databases: ["postgres"] }, 'cannot hold "postgres": PostgreSQL has a database of its own'],
    [{ databases: ["a_b", "a-b"] }, "another would have the Secret own-a-b too"],
    [{ databases: ['a" all'] }, "a name is up to 63 lower-case letters"],
    [{ clients: [{ name: "api", namespace: "shop", database: "orders" }] }, "it has no database called orders"],
  ])("%j is refused", (props, message) => {
    expect(() => made(props)).toThrow(message);
  });

  test("credentials are only where a client is", () => {
    const props = { databases: ["orders"], clients: ["local", { name: "api", namespace: "shop", database: "orders" }] };
    made(props, (postgres) => {
      for (const namespace of ["data", "shop"]) {
        const { secretName, ready } = postgres.credentials(namespace, "orders");
        expect([secretName, ready === postgres.healthy]).toEqual(["own-orders", true]);
      }
      expect(() => postgres.credentials("shop")).toThrow("no client in shop uses the database app");
      expect(() => postgres.credentials("data", "ledger")).toThrow("it has no database called ledger");
    });
    expect.assertions(4);
  });
});
