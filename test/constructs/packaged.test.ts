import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Chart } from "../../constructs/kubernetes/chart";
import { ManifestsApp } from "../../constructs/kubernetes/manifests-app";
import { inPieces } from "../../constructs/kubernetes/wait";
import { deployment, documents, object } from "../support/packaged";
import { project, scratch, write } from "../support/project";
import { synth, synthOwn } from "../support/synth";

const REMOTE = { namespace: "shop", chart: "oci://example.com/web", version: "1.0.0" };

function software(settings, files = {}) {
  const folder = project({ dev: settings });
  for (const [file, content] of Object.entries(files)) write(folder, file, content);
  return { ...synth(undefined, undefined, folder).software, folder };
}

function adjustments(stack, app) {
  const { postrender } = stack.block(`helm_release.app-${app}`);
  return postrender && JSON.parse(postrender.args.slice(2).join(""));
}

test("a chart's changes go to the bundled runtime as typed, with no path of this machine", () => {
  const patch = [{ kind: "ConfigMap", merge: { data: { a: "${b} %{c}", gone: null } } }];
  const stack = software({
    apps: { web: { ...REMOTE, patch, pool: "platform", identity: { serviceAccount: "own" } } },
  });
  const { postrender } = stack.block("helm_release.app-web");
  expect(postrender).toMatchObject({
    binary_path: "node",
    args: ["assets/drydock-runtime/v1/runtime.cjs", "post-render", expect.not.stringContaining("${b}")],
  });
  expect(adjustments(stack, "web")).toMatchObject({
    patch,
    placement: { nodeSelector: { workload: "platform" } },
    identity: { serviceAccount: "own", clientId: expect.stringMatching(/^\$\{data\..*client_id\}$/) },
  });
  expect(readFileSync(stack.file, "utf8")).not.toContain(stack.folder);
});

test("a database's label is added only to a chart that could not be written before", () => {
  const client = { ...REMOTE, database: "main" };
  const apps = {
    old: client,
    placed: { ...client, pool: "platform" },
    far: { ...client, namespace: "far" },
    named: { ...client, database: "main/orders" },
  };
  const stack = software({ databases: { main: { namespace: "shop", databases: ["orders"] } }, apps });
  expect(adjustments(stack, "old")).toBeUndefined();
  for (const name of ["placed", "far", "named"]) expect(adjustments(stack, name).instance).toBe(name);
});

test("values files are laid over each other, and values over them", () => {
  const web = { ...REMOTE, valuesFiles: ["./a.yaml", "./b.json"], values: { map: { c: 3 } } };
  const files = {
    "a.yaml": "map: { a: 1, b: 1, c: 1 }\nlist: [1, 2]\nflag: on\ntext: ${x}\ngone: 1\n",
    "b.json": '{ "map": { "b": 2 }, "list": [3], "gone": null }',
  };
  const stack = software({ apps: { web } }, files);
  expect(stack.values("app-web")).toEqual({
    map: { a: 1, b: 2, c: 3 },
    list: [3],
    flag: true,
    text: "${x}",
    gone: null,
  });
  expect(stack.block("helm_release.app-web").values[0]).not.toContain("${");
});

test("manifests are tried in a dry run, and their custom resources are waited for", () => {
  const readyWhen = { "status.health": "green" };
  const search = { namespace: "shop", manifests: "./a.yaml", readyWhen, pool: "platform" };
  const index = object("example.com/v1", "Index", "a", { metadata: { namespace: "shop" } });
  const stack = software(
    { apps: { search } },
    { "a.yaml": documents(deployment("a"), { ...index, spec: { size: 1 } }) },
  );
  expect(stack.object("Deployment", "a").spec.template.spec.nodeSelector).toEqual({ workload: "platform" });
  const wait = (role) => stack.addresses.find((address) => address.includes(`app-search_${role}`)).split(".")[1];
  expect(stack.task(wait("preflight")).tasks.at(-1)).toMatchObject({
    kind: "admission",
    objects: [{ kind: "Deployment" }, index],
  });
  expect(stack.task(wait("healthy"))).toEqual({
    kind: "objects",
    namespace: "shop",
    name: "search",
    objects: [index],
    readyWhen,
    timeoutSeconds: 600,
  });
});

test("a long text is cut where Linux and Terraform both take the pieces", () => {
  const text = "😀".repeat(29_995) + "${TfToken[TOKEN.1]}".repeat(20);
  const pieces = inPieces(text);
  expect(pieces.join("")).toBe(text);
  expect(pieces.map((piece) => piece.replaceAll(/😀|\$\{TfToken\[TOKEN.1\]\}/gu, ""))).toEqual(["", ""]);
  expect(Buffer.byteLength(pieces[0])).toBeLessThan(2 ** 17);
});

test("in a program, an error names the construct, the file and the line", () => {
  const folder = scratch();
  write(folder, "bad.yaml", "a: 1\n\tb: 2\n");
  write(folder, "map.yaml", documents(object("v1", "ConfigMap", "a")));
  const common = { cluster: { kubeconfig: "config" }, name: "a", ...REMOTE };
  const app = (file, props) => () =>
    synthOwn((stack) => new ManifestsApp(stack, "app", { ...common, manifests: join(folder, file), ...props }));
  expect(app("bad.yaml")).toThrow(/own\/app: its manifests cannot be used\s+.*bad.yaml:2: /);
  expect(app("map.yaml", { patch: [{ kind: "Job", merge: {} }] })).toThrow("own/app: patch[0] matches no Job");
  expect(app("map.yaml", { readyWhen: { "status.a": "b" } })).toThrow("readyWhen is for custom resources");
  expect(() =>
    synthOwn((stack) => new Chart(stack, "app", { ...common, valuesFiles: [join(folder, "bad.yaml")] })),
  ).toThrow(/its valuesFiles cannot be used\s+.*bad.yaml:2: /);
});
