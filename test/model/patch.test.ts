import { adjust } from "../../lib/model/adjust";
import { applyPatches } from "../../lib/model/patch";
import { deployment, object } from "../support/packaged";

const merged = (spec, change) =>
  applyPatches([object("v1", "Thing", "a", { spec })], [{ kind: "Thing", merge: { spec: change } }])[0].spec;
const [a, b] = [
  { name: "a", image: "a:1" },
  { name: "b", image: "b:1" },
];

test.each([
  ["maps merge", { x: { p: 1, q: 2 } }, { x: { q: 3, r: 4 } }, { x: { p: 1, q: 3, r: 4 } }],
  ["null removes, and is never set", { x: 1, y: 2 }, { x: null, z: { p: null } }, { y: 2, z: {} }],
  ["false and zero are values", { x: true, y: 1 }, { x: false, y: 0 }, { x: false, y: 0 }],
  ["a map takes the place of a null", { x: null }, { x: { p: 1 } }, { x: { p: 1 } }],
  ["items merge by name", { l: [a, b] }, { l: [{ name: "b", image: "b:2" }] }, { l: [a, { name: "b", image: "b:2" }] }],
  ["a new name comes last", { l: [a] }, { l: [b] }, { l: [a, b] }],
  [
    "an item with no name changes all",
    { l: [a, b] },
    { l: [{ x: 1 }] },
    {
      l: [
        { ...a, x: 1 },
        { ...b, x: 1 },
      ],
    },
  ],
  ["and then one", { l: [a, b] }, { l: [{ x: 1 }, { name: "b", x: null }] }, { l: [{ ...a, x: 1 }, b] }],
  ["but makes no container", {}, { initContainers: [{ x: 1 }] }, { initContainers: [] }],
  ["an item is deleted", { l: [a, b] }, { l: [{ name: "a", $patch: "delete" }] }, { l: [b] }],
  ["a list without names is replaced", { l: [{ key: "a" }] }, { l: [{ key: "b" }] }, { l: [{ key: "b" }] }],
  ["so is one of text", { l: ["a", "b"] }, { l: ["c"] }, { l: ["c"] }],
  ["an empty list clears", { l: [a] }, { l: [] }, { l: [] }],
  ["a list that is new is set as typed", {}, { l: [a, a] }, { l: [a, a] }],
  [
    "an operator's container needs no image",
    { containers: [{ name: "a" }] },
    { containers: [{ name: "b" }] },
    { containers: [{ name: "a" }, { name: "b" }] },
  ],
])("%s", (_name, spec, change, expected) => {
  const before = structuredClone(spec);
  expect(merged(spec, change)).toEqual(expected);
  expect(spec).toEqual(before);
});

test.each([
  [{ containers: [{ name: "c", x: 1 }] }, /patch\[0\] does not fit: Thing a has no c in its containers, only a, b/],
  [{ containers: [{ name: "c", $patch: "delete" }] }, /has no c in its containers/],
  [{ containers: [{ $patch: "delete" }] }, /no place for `\$patch: delete`/],
  [{ $patch: "replace" }, /no place for `\$patch: replace`/],
])("%j is refused", (change, message) => {
  expect(() => merged({ containers: [a, b] }, change)).toThrow(message);
});

describe("among several objects", () => {
  const objects = [deployment("api"), deployment("web"), object("v1", "Service", "api")];
  const merge = { spec: { paused: true } };
  const touched = (patch) => applyPatches(objects, [patch]).map((each, index) => each !== objects[index]);

  test("a name picks one, and without it each of the kind is changed", () => {
    expect(touched({ kind: "Deployment", name: "web", merge })).toEqual([false, true, false]);
    expect(touched({ kind: "Deployment", merge })).toEqual([true, true, false]);
  });

  test("a patch that matches nothing lists what there is", () => {
    expect(() => touched({ kind: "Deployment", name: "app", merge })).toThrow(
      "patch[0] matches no Deployment app; there is Deployment api, Deployment web\n",
    );
    expect(() => touched({ kind: "Job", merge })).toThrow("there is Deployment api, Deployment web, Service api");
  });
});

describe("adjust", () => {
  const pool = { key: "workload", value: "batch" };
  const placement = { nodeSelector: { workload: "batch" }, tolerations: [pool] };
  const identity = { serviceAccount: "api", clientId: "id" };
  const account = object("v1", "ServiceAccount", "api");
  const labelsOf = (objects) => objects.map(({ spec }) => spec?.template.metadata.labels);

  test("a pool reaches every kind of pod, once, and keeps what the pod and its patches ask for", () => {
    const { template } = deployment("a", { nodeSelector: { os: "linux" }, tolerations: [pool] }).spec;
    const foreign = object("batch.volcano.sh/v1", "Job", "c", { spec: { template } });
    const objects = [
      object("batch/v1", "CronJob", "a", { spec: { jobTemplate: { spec: { template } } } }),
      object("v1", "Pod", "b", { spec: { tolerations: null } }),
      deployment("d"),
      foreign,
    ];
    const patch = [{ kind: "Deployment", merge: { spec: { template: { spec: { tolerations: [{ key: "own" }] } } } } }];
    const [cron, pod, patched, other] = adjust(objects, { placement, patch });
    expect(cron.spec.jobTemplate.spec.template.spec).toMatchObject({
      nodeSelector: { os: "linux", workload: "batch" },
      tolerations: [pool],
    });
    expect(pod.spec).toEqual(placement);
    expect(patched.spec.template.spec.tolerations).toEqual([{ key: "own" }, pool]);
    expect(other).toBe(foreign);
  });

  test("an identity marks its service account, and only the pods that use it", () => {
    const [marked, ...pods] = adjust([account, deployment("a", { serviceAccountName: "api" }), deployment("b")], {
      identity,
    });
    expect(marked.metadata.annotations).toEqual({ "azure.workload.identity/client-id": "id" });
    expect(labelsOf(pods)).toEqual([{ app: "a", "azure.workload.identity/use": "true" }, { app: "b" }]);
  });

  test("a database's label is added only where there is none", () => {
    const label = "app.kubernetes.io/instance";
    const adjusted = adjust([deployment("a"), deployment("b", {}, { labels: { [label]: "own" } })], {
      instance: "api",
    });
    expect(labelsOf(adjusted).map((labels) => labels[label])).toEqual(["api", "own"]);
    expect(adjusted[0].spec.selector).toEqual({ matchLabels: { app: "a" } });
  });

  test.each([
    [[account], { placement }, "pool finds no pod to place; there is ServiceAccount api"],
    [
      [object("v1", "ServiceAccount", "x"), deployment("a")],
      { identity },
      "no ServiceAccount api; there is ServiceAccount x\n",
    ],
    [[account, deployment("a")], { identity }, "no pod that uses the ServiceAccount api; they use default"],
  ])("what would have no effect is refused: %#", (objects, adjustments, message) => {
    expect(() => adjust(objects, adjustments)).toThrow(message);
  });
});
