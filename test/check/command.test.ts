import { readFileSync } from "node:fs";
import { join } from "node:path";
import { drydock } from "../support/cli";
import { project, ROOT, scratch, write } from "../support/project";
import { EVERYTHING } from "../support/synth";
import { HEAD } from "../config/support";

const POD = `kind: Pod
metadata:
  name: web
  namespace: legacy
spec:
  containers:
    - name: main
      image: nginx:latest
      resources: { requests: { cpu: 1, memory: 1Gi } }
`;
const annotated = (annotation) =>
  POD.replace("latest", "1").replace("spec:", `  annotations: { ${annotation} }\nspec:`);

async function check(folder, args = [], options = {}) {
  const { code, stdout } = await drydock(folder, ["check", "--json", ...args], options);
  const result = JSON.parse(stdout);
  return { ...result, code, found: result.findings.map(({ file, line, rule }) => `${file}:${line} ${rule}`) };
}
const piped = (input, folder = scratch()) => check(folder, ["--manifests", "-"], { input });

test("everything that we generate passes, with no program on PATH, and a remote chart is listed", async () => {
  const result = await check(project({ dev: EVERYTHING }), [], { env: { PATH: "" } });
  expect(result).toMatchObject({ code: 0, ok: true, findings: [], unchecked: [{ target: "apps.search" }] });
  expect(result.objects).toBeGreaterThan(30);
});

test("a broken environment hides neither its own other findings nor another's", async () => {
  const folder = scratch();
  write(folder, "environments/a.yaml", `${HEAD}grafanna: true\nprotect: true\n`);
  write(
    folder,
    "environments/b.yaml",
    `${HEAD}waivers:\n  - { rule: probs, reason: r }\n  - { rule: requests, reason: r }\n  - { rule: probes, reason: r }\n`,
  );
  const { code, found, unchecked } = await check(folder);
  expect([code, unchecked.map(({ file }) => file)]).toEqual([3, ["environments/a.yaml"]]);
  expect(found).toEqual([
    "environments/a.yaml:7 unknown-key",
    "environments/a.yaml:8 local-state",
    "environments/b.yaml:8 invalid-waiver",
    "environments/b.yaml:9 invalid-waiver",
    "environments/b.yaml:10 unused-waiver",
  ]);
});

test("warnings alone exit 0, and a waiver moves one aside with its reason", async () => {
  const waivers = [{ rule: "local-state", target: "protect", reason: "a trial" }];
  expect(await check(project({ a: { protect: true }, b: { protect: true, waivers } }))).toMatchObject({
    code: 0,
    findings: [{ file: "environments/a.yaml", severity: "warning" }],
    waived: [{ file: "environments/b.yaml", rule: "local-state", reason: "a trial" }],
  });
});

test("without helm a local chart is listed, and its waiver is not called unused", async () => {
  const waivers = [{ rule: "probes", target: "apps.web", reason: "r" }];
  const folder = project({ dev: { apps: { web: { namespace: "shop", chart: "./web" } }, waivers } });
  write(folder, "web/Chart.yaml", "name: web\nversion: 1.0.0\n");
  expect(await check(folder, [], { env: { PATH: "" } })).toMatchObject({
    findings: [],
    unchecked: [{ target: "apps.web", reason: "helm is not on PATH" }],
  });
});

test("a project's own resources are judged at their line, and a refused synth spoils only its environment", async () => {
  const folder = project({ dev: {}, ungated: {} });
  const required = (module) => `require(${JSON.stringify(require.resolve(module))})`;
  write(folder, "cdktf.json", JSON.stringify({ app: "node app.js" }));
  write(
    folder,
    "app.js",
    `const { runApp, Manifests } = ${required(join(ROOT, "dist/index.js"))};
const { DaemonSetV1 } = ${required("@cdktf/provider-kubernetes/lib/daemon-set-v1")};
runApp(({ environment, software }) => {
  const dependsOn = environment.name === "dev" ? [software.gate.passed] : [];
  const node = { apiVersion: "v1", kind: "Node", metadata: { name: "n" } };
  new Manifests(software, "node", { cluster: software.cluster, name: "own", objects: [node], dependsOn });
  const pod = { hostPid: true, container: [{ name: "a", image: "a:1", port: [{ containerPort: 1, hostPort: 1 }] }] };
  new DaemonSetV1(software, "agent", { metadata: { name: "a" }, spec: { template: { metadata: {}, spec: pod } }, dependsOn });
});`,
  );
  expect((await check(folder)).found).toEqual([
    "app.js:6 node-edit",
    "app.js:8 probes",
    "app.js:8 host-namespaces",
    "app.js:8 host-port",
    "environments/ungated.yaml:1 synth",
  ]);
});

test("a project's own app runs once for all its environments, and not for an unrelated folder's manifests", async () => {
  const app = `require("fs").appendFileSync("runs", "x"); require(${JSON.stringify(ROOT)}).runApp();`;
  const runsIn = async (folder, args) => {
    write(folder, "cdktf.json", JSON.stringify({ app: "node app.js" }));
    write(folder, "app.js", app);
    write(folder, "runs", "");
    const { environments } = await check(folder, args, { input: POD });
    return [environments, readFileSync(join(folder, "runs"), "utf8").length];
  };
  expect(await runsIn(project({ dev: {}, prod: {} }), [])).toEqual([["dev", "prod"], 1]);
  expect(await runsIn(scratch(), ["--manifests", "-"])).toEqual([[], 0]);
});

describe("--manifests", () => {
  test("a workload of an unknown kind is listed as unchecked", async () => {
    const rollout =
      "apiVersion: argoproj.io/v1alpha1\nkind: Rollout\nspec: { template: { spec: { containers: [{}] } } }";
    expect((await piped(rollout)).unchecked).toMatchObject([{ reason: expect.stringContaining("containers") }]);
  });

  test("works in a folder with no environments, on files from Windows, and points at the field", async () => {
    const folder = scratch();
    write(folder, "m.yaml", Buffer.from(`\uFEFF---\n# nothing\n---\n${POD}`.replaceAll("\n", "\r\n"), "utf16le"));
    expect(await check(folder, ["--manifests", "m.yaml"])).toMatchObject({
      code: 3,
      found: ["m.yaml:10 probes", "m.yaml:11 image-tag"],
    });
  });

  test("lets off only a namespace that every checked environment excludes", async () => {
    const folder = project({ dev: { safeguards: { excludedNamespaces: ["legacy"] } }, prod: {} });
    expect((await check(folder, ["dev", "--manifests", "-"], { input: POD })).found).toEqual([]);
    expect((await piped(POD, folder)).found).toHaveLength(2);
  });

  test.each([
    ["a waiver", annotated("drydock/waive-probes: it serves nothing"), 0, []],
    [
      "a waiver with no reason",
      annotated('drydock/waive-probes: ""'),
      3,
      ["<stdin>:5 invalid-waiver", "<stdin>:8 probes"],
    ],
    ["a repeated key", "kind: Secret\nkind: ConfigMap\n", 0, ["<stdin>:2 repeated-key"]],
    ["no input", "", 3, ["<stdin>:1 syntax"]],
    ["a template that was not rendered", "kind: Secret\ntype: {{ .Values.type }}\n", 3, ["<stdin>:2 syntax"]],
  ])("%s", async (_name, input, code, found) => expect(await piped(input)).toMatchObject({ code, found }));

  test("a missing file is bad input", async () => {
    const { code, stderr } = await drydock(scratch(), ["check", "--manifests", "none.yaml"]);
    expect([code, stderr]).toEqual([3, expect.stringMatching(/none.yaml does not exist\n {2}next: /)]);
  });
});

test("text gives place, rule and fix; GitHub annotations keep a file's text from becoming a command", async () => {
  const folder = scratch();
  write(folder, "sub/a,b.yaml", 'kind: Node\nmetadata: { name: "5%\\n::error::x" }\n');
  const options = { env: { GITHUB_WORKSPACE: folder } };
  const lines = async (...args) =>
    (await drydock(join(folder, "sub"), ["check", "--manifests", "a,b.yaml", ...args], options)).stdout.split("\n");
  const summary = "✗ 0 environments, 1 object: 1 error, 0 warnings";
  expect(await lines()).toEqual([
    "✗ a,b.yaml:1: Node/5%\\u000a::error::x: nodes cannot be edited one by one [node-edit]",
    "  fix: set labels and taints on a pool",
    summary,
    "",
  ]);
  expect(await lines("--format", "github")).toEqual([
    "::error file=sub/a%2Cb.yaml,line=1,title=node-edit::Node/5%25%0A::error::x: nodes cannot be edited one by one%0Afix: set labels and taints on a pool",
    summary,
    "",
  ]);
});

test("objects that hold a number from Terraform are listed as not checked", async () => {
  const folder = project();
  write(folder, "cdktf.json", JSON.stringify({ app: "node app.js" }));
  write(
    folder,
    "app.js",
    `const { ImageApp, runApp } = require(${JSON.stringify(ROOT)});
const { Fn } = require(${JSON.stringify(require.resolve("cdktf"))});
runApp(({ software }) => new ImageApp(software, "web", {
  cluster: software.cluster, name: "web", namespace: "default", image: "a:1", pool: software.pool("platform"),
  replicas: Fn.lengthOf(["a"]),
}));`,
  );
  const { code, stdout } = await drydock(folder, ["check", "--json"]);
  expect([code, JSON.parse(stdout).unchecked]).toEqual([
    0,
    [{ file: "app.js", line: 3, target: "web", reason: "only Terraform knows its content" }],
  ]);
});
