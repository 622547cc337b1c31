import { withKube } from "../../lib/clients/kube/client";
import { findBelongings } from "../../lib/inventory/data/belongings";
import { findRemains } from "../../lib/inventory/data/remains";
import { runTask } from "../../lib/runtime/tasks";
import { serve, writeKubeconfig } from "../support/loopback";
import { scratch } from "../support/project";

const TENANT = "demo/dev";
const [EARLIER, ARRIVAL, LATER] = ["2026-01-01T00:00:00Z", "2026-02-01T00:00:00Z", "2026-03-01T00:00:00Z"];
const KINDS = {
  Namespace: ["v1", "namespaces"],
  PersistentVolume: ["v1", "persistentvolumes"],
  PersistentVolumeClaim: ["v1", "persistentvolumeclaims"],
  CustomResourceDefinition: ["apiextensions.k8s.io/v1", "customresourcedefinitions"],
  NodePool: ["karpenter.sh/v1", "nodepools"],
  Cluster: ["postgresql.cnpg.io/v1", "clusters"],
};
const rootOf = (apiVersion) => `/${apiVersion.includes("/") ? "apis" : "api"}/${apiVersion}`;

const object = (kind, name, metadata = {}, spec = {}) => ({
  apiVersion: KINDS[kind][0],
  kind,
  metadata: { name, creationTimestamp: ARRIVAL, ...metadata },
  spec,
});
const theirs = (name) => object("Namespace", name, { creationTimestamp: EARLIER });
const ours = (name, tenant = TENANT) => object("Namespace", name, { annotations: { "drydock/environment": tenant } });
const from = (namespace, creationTimestamp = LATER, more = {}) => ({
  creationTimestamp,
  labels: { "app.kubernetes.io/managed-by": "Helm" },
  annotations: { "meta.helm.sh/release-name": "pg", "meta.helm.sh/release-namespace": namespace, ...more },
});
const definition = (metadata) =>
  object("CustomResourceDefinition", "clusters.postgresql.cnpg.io", metadata, {
    group: "postgresql.cnpg.io",
    names: { plural: "clusters" },
    versions: [{ name: "v1", served: true, storage: true }],
  });
const database = (namespace, labels = {}) => object("Cluster", "main", { namespace, labels });
const disk = (name, namespace, storageClassName, persistentVolumeReclaimPolicy = "Retain") =>
  object(
    "PersistentVolume",
    name,
    {},
    { storageClassName, persistentVolumeReclaimPolicy, claimRef: { namespace, name: "main-1" } },
  );
const HOME = ours("drydock-system");
const LABELS = { "drydock/database": "main", "drydock/pool": "platform" };

const servers = [];
afterAll(() => servers.forEach((server) => server.close()));

/** An API server that has these objects, and notes every write. */
async function clusterWith(objects) {
  const writes = [];
  const server = await serve(({ request, body }) => {
    const { pathname, searchParams } = new URL(request.url, "https://cluster.test");
    if (request.method !== "GET") return { body: { written: writes.push(JSON.parse(body)) } };
    if (pathname === "/version") return {};
    const served = Object.entries(KINDS).map(([kind, [apiVersion, name]]) => ({
      kind,
      name,
      root: rootOf(apiVersion),
    }));
    const resources = served.filter(({ root }) => root === pathname);
    if (resources.length > 0) return { body: { resources } };
    const listed = served.find(({ root, name }) => pathname === `${root}/${name}`);
    const [label, value] = searchParams.get("labelSelector")?.split("=") ?? [];
    const isSelected = ({ labels = {} }) => !label || (value ? labels[label] === value : label in labels);
    if (listed)
      return { body: { items: objects.filter((each) => each.kind === listed.kind && isSelected(each.metadata)) } };
    const one = objects.find(({ kind, metadata }) => pathname.endsWith(`/${KINDS[kind][1]}/${metadata.name}`));
    return one ? { body: one } : { status: 404 };
  });
  servers.push(server);
  const target = { kubeconfig: await writeKubeconfig(scratch(), { server: server.url }) };
  const run = (task) => runTask({ tenant: TENANT, timeoutSeconds: 60, ...task }, target, { say: () => {} });
  return { writes, run, read: (use) => withKube(target, use) };
}

const CLAIM = {
  kind: "claim",
  objects: [
    ...["drydock-system", "shop", "cnpg-system"].map((name) => `v1,Namespace,${name}`),
    "karpenter.sh/v1,NodePool,platform",
    "apiextensions.k8s.io/v1,CustomResourceDefinition,clusters.postgresql.cnpg.io",
    "cert-manager.io/v1,ClusterIssuer,acme",
  ].join(" "),
};

test("a first claim makes the home, with the mark, and nothing else", async () => {
  const { run, writes } = await clusterWith([theirs("billing"), object("NodePool", "default")]);
  await run(CLAIM);
  expect(writes).toEqual([{ metadata: { name: "drydock-system", annotations: { "drydock/environment": TENANT } } }]);
});

test("what an earlier run left is ours, with no state to say so", async () => {
  const pool = object("NodePool", "platform", from("drydock-system"));
  const left = [
    HOME,
    ours("shop"),
    ours("cnpg-system"),
    pool,
    definition(from("cnpg-system")),
    database("shop", LABELS),
  ];
  const { run, writes } = await clusterWith(left);
  await run(CLAIM);
  expect(writes).toEqual([]);
});

test.each([
  [
    "a namespace",
    [theirs("shop")],
    /Namespace shop exists\n.*kubectl annotate namespace shop drydock\/environment=demo\/dev/,
  ],
  ["a namespace with the home's name", [theirs("drydock-system")], /Namespace drydock-system exists/],
  ["a pool", [object("NodePool", "platform")], /NodePool platform exists\n.*another name/],
  [
    "an operator in another namespace",
    [HOME, theirs("db"), definition(from("db"))],
    /release db\/pg\n.*else's cloudnative-pg.*a database/,
  ],
  ["an operator that Helm did not install", [definition({})], /else's cloudnative-pg/],
  [
    "an operator in our namespace's place",
    [theirs("cnpg-system"), definition(from("cnpg-system"))],
    /system exists\n.*cnpg.io exists/,
  ],
  [
    "the CRD of a release from before we came",
    [HOME, ours("cnpg-system"), definition(from("cnpg-system", EARLIER))],
    /else's cloudnative-pg/,
  ],
  ["another environment", [ours("drydock-system", "demo/prod")], /another environment.*\n.*belongs to demo\/prod/],
  [
    "the data of the environment that made the cluster",
    [theirs("old"), database("old", LABELS)],
    /another environment.*\n.*old\/main/,
  ],
])("a claim refuses %s, and writes nothing", async (_name, objects, message) => {
  const { run, writes } = await clusterWith(objects);
  await expect(run(CLAIM)).rejects.toThrow(message);
  expect(writes).toEqual([]);
});

test("a claim refuses a cluster that does not serve an API that is needed", async () => {
  const { run, writes } = await clusterWith([]);
  const requires = { apiVersion: "gateway.networking.k8s.io/v1", lack: "it has none", fix: "add it" };
  await expect(run({ ...CLAIM, requires })).rejects.toThrow("it has none\n  next: add it");
  expect(writes).toEqual([]);
  await run({ ...CLAIM, requires: { ...requires, apiVersion: "karpenter.sh/v1" } });
});

test("a teardown is refused only where a CRD would take somebody else's object with it", async () => {
  const spare = async (crd, namespace) =>
    (await clusterWith([HOME, ours("shop"), theirs("billing"), definition(crd), database(namespace)])).run({
      kind: "spare-others",
    });
  await expect(spare(from("shop"), "billing")).rejects.toThrow(
    "Cluster billing/main would go with the CRD of the release pg",
  );
  await spare(from("shop"), "shop");
  await spare(from("billing"), "billing");
  await spare(from("shop", LATER, { "helm.sh/resource-policy": "keep" }), "billing");
});

test("a copy of our database in somebody's namespace is neither stopped nor deleted", async () => {
  const copy = [theirs("billing"), database("billing", LABELS), disk("copy", "billing", "drydock-retain")];
  const { run, read, writes } = await clusterWith([HOME, ours("shop"), disk("own", "shop", "drydock-retain"), ...copy]);
  await run({ kind: "stop-databases", pool: "platform" });
  expect(writes).toEqual([]);
  const remains = (tenant) => read((kube) => findRemains(kube, { name: "main" }, tenant));
  expect(await remains(TENANT)).toMatchObject([{ metadata: { name: "own" } }]);
  expect(await remains(undefined)).toHaveLength(3);
});

describe("what down finds to delete", () => {
  const belongings = async (objects) => (await clusterWith(objects)).read((kube) => findBelongings(kube, TENANT));
  const names = (objects) => objects.map(({ metadata }) => metadata.name);
  const namespaces = [HOME, ours("shop"), theirs("billing"), object("Namespace", "of-a-chart", from("shop"))];

  test("is our namespaces, their disks, and the CRDs that only we use", async () => {
    const found = await belongings([
      ...namespaces,
      definition(from("shop")),
      database("shop"),
      disk("own", "shop", "drydock-retain"),
      disk("default-class", "shop", "managed-csi", "Delete"),
      disk("lent", "shop", "their-class"),
      disk("borrowed-class", "billing", "drydock-retain"),
      disk("unrelated", "billing", "managed-csi", "Delete"),
    ]);
    expect(found.namespaces).toEqual(["drydock-system", "shop", "of-a-chart"]);
    expect([found.disks, found.definitions, found.orphans].map(names)).toEqual([
      ["own", "default-class"],
      ["clusters.postgresql.cnpg.io"],
      ["main"],
    ]);
    expect(found.staying).toEqual([expect.stringContaining("lent"), expect.stringContaining("borrowed-class")]);
  });

  test("is no namespace whose mark was taken off", async () => {
    const given = object("Namespace", "given", from("drydock-system", LATER, { "helm.sh/resource-policy": "keep" }));
    expect((await belongings([HOME, given])).namespaces).toEqual(["drydock-system"]);
  });

  test("is no CRD of which somebody else has an object", async () => {
    const found = await belongings([...namespaces, definition(from("shop")), database("billing")]);
    expect(found).toMatchObject({
      definitions: [],
      orphans: [],
      staying: [expect.stringContaining("Cluster billing/main")],
    });
  });

  test("is nothing of another environment's", async () => {
    const other = [
      ours("drydock-system", "demo/prod"),
      ours("shop", "demo/prod"),
      definition(from("shop")),
      disk("d", "shop", "drydock-retain"),
    ];
    expect(Object.values(await belongings(other)).flat()).toEqual([]);
  });
});
