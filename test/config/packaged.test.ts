import { readManifests } from "../../lib/config/manifests";
import { definition, deployment, documents, object, writeChart } from "../support/packaged";
import { scratch, write } from "../support/project";
import { HEAD, readBytes, said } from "./support";

const MAP = documents(object("v1", "ConfigMap", "a"));
const INDEX = documents(object("example.com/v1", "Index", "a"));

function folderWith(files) {
  const folder = scratch();
  writeChart(folder, "chart");
  for (const [file, content] of Object.entries(files)) write(folder, file, content);
  return folder;
}

const findings = (files, keys) =>
  said(readBytes(`${HEAD}apps:\n  app: { namespace: shop, ${keys} }\n`, folderWith(files)));

test("a folder is read in the order of its names, with each object in its namespace", () => {
  const exported = { status: { phase: "Bound" }, metadata: { namespace: "far", uid: "1", resourceVersion: "2" } };
  const list = { apiVersion: "v1", kind: "List", items: [object("v1", "PersistentVolumeClaim", "c", exported)] };
  const folder = folderWith({
    "k8s/b.json": JSON.stringify(list, null, "\t"),
    "k8s/a.YML": `---\n${MAP}mode: 0644\n---\n# nothing\n---\n${documents(object("storage.k8s.io/v1", "StorageClass", "b"))}`,
    "k8s/more/d.yaml": documents(object("v1", "Secret", "d", { type: "kubernetes.io/service-account-token" })),
    "k8s/README.md": "# not: [yaml",
    "k8s/.hidden.yaml": "not: [yaml",
  });
  const { manifests, problems } = readManifests("k8s", "shop", folder);
  expect(problems).toEqual([]);
  expect(manifests.map(({ object }) => object)).toEqual([
    object("v1", "ConfigMap", "a", { mode: 420, metadata: { namespace: "shop" } }),
    object("storage.k8s.io/v1", "StorageClass", "b"),
    object("v1", "PersistentVolumeClaim", "c", { metadata: { namespace: "far" } }),
    expect.objectContaining({ kind: "Secret" }),
  ]);
  expect(manifests.map(({ file, tree }) => `${file.name}:${tree.line}`).slice(0, 2)).toEqual([
    "k8s/a.YML:2",
    "k8s/a.YML:10",
  ]);
});

test.each([
  [{}, /^unknown-name .*there is no file or folder at .*k8s;/],
  [{ "k8s/notes.txt": "" }, /^invalid-value .*there is no Kubernetes object in/],
  [{ "k8s/a.yaml": "# later\n" }, /there is no Kubernetes object in/],
  [{ "k8s/a.yaml": MAP, "k8s/kustomization.yaml": "resources: [a.yaml]" }, /is a kustomization.*kubectl kustomize/],
  [{ "k8s/a.yaml": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization" }, /a.yaml:1: .*kustomization/],
  [{ "k8s/a.yaml": MAP.replace("ConfigMap", "secret") }, /a.yaml:1: "secret" is not a kind/],
  [{ "k8s/Chart.yaml": "name: a" }, /makes this a Helm chart/],
  [{ "k8s/a.yaml": `${MAP}\tdata: 1\n` }, /^syntax apps.app.manifests: k8s\/a.yaml:5: .*tab/],
  [{ "k8s/a.yaml": `${MAP}kind: Secret\n` }, /a.yaml:5: "kind" is already set on line 2/],
  [{ "k8s/a.yaml": `${MAP}---\nreplicas: 2\n` }, /a.yaml:6: this is no Kubernetes object/],
  [
    { "k8s/a.yaml": "apiVersion: batch/v1\nkind: Job\nmetadata: { generateName: a- }" },
    /this Job has no `metadata.name`/,
  ],
  [{ "k8s/a.yaml": `${MAP}size: 9007199254740993\n` }, /a.yaml:5: 9007199254740993 cannot reach/],
  [{ "k8s/a.yaml": documents(object("v1", "Namespace", "shop")) }, /^reserved .*listed under `namespaces`/],
  [{ "k8s/a.yaml": MAP, "k8s/b.yaml": MAP }, /b.yaml:1: ConfigMap a is also declared at k8s\/a.yaml:1/],
  [
    { "k8s/a.yaml": INDEX, "k8s/b.yaml": documents(definition("Index", {})) },
    /beside its own definition \(k8s\/b.yaml:1\).*dependsOn/,
  ],
  [{ "k8s/a.yaml": `${MAP}data: { a: ${"x".repeat(1.6e6)} }` }, /^limit .*split the app/],
])("manifests are refused: %#", (files, expected) => {
  expect(findings(files, "manifests: ./k8s")).toEqual([expect.stringMatching(expected)]);
});

test("a Secret's data is refused, in a manifest or a patch, and never repeated", () => {
  const secret = (rest) => ({ "a.yaml": documents(object("v1", "Secret", "a", rest)) });
  const all = [
    ...findings(secret({ stringData: { password: "hunter2" } }), "manifests: ./a.yaml"),
    ...findings(secret({}), "manifests: ./a.yaml, patch: [{ kind: Secret, merge: { data: { a: hunter2 } } }]"),
  ];
  expect(all).toEqual(Array(2).fill(expect.stringContaining("declare it under `secrets`")));
  expect(all.join()).not.toContain("hunter2");
});

test.each([
  [
    MAP,
    "patch: [{ kind: Job, merge: { a: 1 } }]",
    "unknown-name apps.app.patch[0]: matches no Job; there is ConfigMap a",
  ],
  [MAP, "patch: [{ kind: ConfigMap, merge: {} }]", "no-effect apps.app.patch[0].merge"],
  [MAP, "patch: [{ kind: configmap, merge: { a: 1 } }]", "invalid-value apps.app.patch[0].kind"],
  [MAP, "patch: [{ kind: ConfigMap }]", "missing-key apps.app.patch[0].merge"],
  [MAP, "patch: [5]", "invalid-value apps.app.patch[0]"],
  [INDEX, "pool: platform", "unknown-name apps.app.pool: finds no pod to place"],
  [documents(deployment("a")), "identity: true", "unknown-name apps.app.identity: finds no ServiceAccount app"],
  [MAP, "readyWhen: { status.health: green }", "no-effect apps.app.readyWhen"],
  [INDEX, "readyWhen: { health: green }", "invalid-value apps.app.readyWhen.health"],
  [MAP, "service: web", "no-effect apps.app.service"],
])("a key that does not fit the manifests is one finding: %#", (text, keys, start) => {
  expect(
    findings({ "a.yaml": text }, `manifests: ./a.yaml, ${keys}`).map((each) => each.slice(0, start.length)),
  ).toEqual([start]);
});

test.each([
  [undefined, /^unknown-name apps.app.valuesFiles\[0\]: there is no file at/],
  ["a: 1\nb: [\n", /^syntax .*v.yaml:\d: /],
  ["- a\n", /v.yaml:1: this does not hold `key: value` lines/],
  ["a: 1\n---\nb: 2\n", /v.yaml:3: a second YAML document/],
  ["a: 1\ntag: 1.10\n", /^helm-value .*v.yaml:2: Helm reads 1.10 as the number 1.1/],
])("a values file of %j", (text, expected) => {
  const files = text === undefined ? {} : { "v.yaml": text };
  expect(findings(files, "chart: ./chart, valuesFiles: [./v.yaml]")).toEqual([expect.stringMatching(expected)]);
});

test("a values file may be empty, or repeat a key, as for Helm", () => {
  expect(
    findings({ "a.yaml": "# none\n", "b.yaml": "a: 1\na: 2\n" }, "chart: ./chart, valuesFiles: [./a.yaml, ./b.yaml]"),
  ).toEqual([]);
});
