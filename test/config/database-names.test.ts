import { clean, read, said } from "./support";

const main = (list) => `databases:\n  main: { namespace: data, databases: [${list}] }\n`;
const client = (database) => `apps:\n  api: { namespace: shop, image: "example.com/api:1", database: ${database} }\n`;

test.each(["main", "main/app", "main/orders", "main/order_items"])("an app anywhere may name %s", (database) => {
  expect(clean(main("orders, order_items, pg-a, template2, all") + client(database)).apps.api.database).toBe("main");
});

test.each(
  "app postgres template0 template1 public none pg_a cnpg_a streaming_replica ca server replication superuser pull".split(
    " ",
  ),
)("%s is reserved", (name) => {
  expect(read(main(`orders, ${name}`)).findings).toMatchObject([
    { rule: "reserved", severity: "error", target: "databases.main.databases[1]", line: 8 },
  ]);
});

test.each([
  ["one name twice", main("a, b, a"), "databases.main.databases[2]: a is listed twice"],
  ["two spellings", main("a_b, a-b"), "[1]: its Secret would be main-a-b, as is that of databases.main.databases[0]"],
  [
    "another cluster's database",
    `${main("eu_orders")}  main-eu: { namespace: other, databases: [orders] }`,
    "databases.main-eu.databases[0]: its Secret would be main-eu-orders, as is that of databases.main.databases[0] (line 8)",
  ],
  [
    "the operator's Secret for a later cluster",
    `${main("eu_app")}  main-eu: { namespace: data }`,
    "its Secret would be main-eu-app, as is that of CNPG, for databases.main-eu (line 9)",
  ],
  ...["main-orders", "main-app", "main-ca"].map((name) => [
    `a declared secret ${name}`,
    `${main("orders")}secrets:\n  ${name}: { namespaces: [data], keys: { a: { generate: 32 } } }`,
    `secrets.${name}: this is also the name of a Secret of `,
  ]),
])("a clash with %s", (_name, text, message) => {
  expect(said(read(text))).toEqual([expect.stringContaining(message)]);
});

test.each([
  [main("orders"), "ordres", 'did you mean "orders"?'],
  [main("orders"), "ledger", "use orders; or add ledger to databases.main.databases"],
  [main(""), "ledger", "add ledger to databases.main.databases"],
  [
    `${main("orders")}  books: { namespace: data, databases: [ledger] }\n`,
    "ledger",
    "write books/ledger; or add ledger to databases.main.databases",
  ],
])("a database that the cluster does not list, case %#", (databases, name, fix) => {
  expect(said(read(databases + client(`main/${name}`)))).toEqual([
    `unknown-name apps.api.database: main has no database called ${name}; ${fix}`,
  ]);
});

test.each([
  ["an unknown cluster", main("orders") + client("mian/orders"), "unknown-name"],
  ["a name that cannot be read", main("Orders") + client("main/Orders"), "invalid-value"],
  [
    "a list that is none",
    `databases:\n  main: { namespace: data, databases: {a: b} }\n${client("main/a")}`,
    "invalid-value",
  ],
])("%s is reported once", (_name, text, rule) => {
  expect(read(text).findings).toMatchObject([{ rule }]);
});
