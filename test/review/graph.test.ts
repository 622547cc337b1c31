import fc from "fast-check";
import { join } from "node:path";
import { mermaidGraph } from "../../lib/commands/review/graph";
import { code } from "../../lib/commands/review/markdown";
import { loadEnvironment } from "../../lib/config/load";
import { modelOf } from "../../lib/model/model";
import { drydock } from "../support/cli";
import { project, ROOT, write } from "../support/project";

const image = { namespace: "shop", image: "example.com/a:1" };
const edges = (graph) => graph.split("\n").flatMap((line) => (line.includes("-->") ? line.trim() : []));
const environment = loadEnvironment(
  "dev",
  project({
    dev: {
      databases: { main: { namespace: "shop" } },
      apps: {
        api: { ...image, database: "main" },
        end: { ...image, database: "main", dependsOn: ["api"] },
        solo: image,
      },
    },
  }),
);

test("draws layers, gate and workloads, without the arrows that others imply", () => {
  expect(edges(mermaidGraph(modelOf(environment)))).toEqual([
    "gate --> ground",
    "w_main --> w_api",
    "w_api --> w_end",
    "ground --> w_main",
    "ground --> w_solo",
    "infra --> access --> gate",
  ]);
});

test("the large example has forty apps, six deep", () => {
  const { apps } = loadEnvironment("shop", join(ROOT, "examples", "forty-apps"));
  const depth = (name) => 1 + Math.max(0, ...apps[name].dependsOn.map(depth));
  expect([Object.keys(apps).length, Math.max(...Object.keys(apps).map(depth))]).toEqual([40, 6]);
});

test("any text stays inside its Mermaid label and its Markdown code span", () => {
  const text = fc.string({ unit: fc.constantFrom(...'"`<>[]()#;&|*_\na'), minLength: 1 });
  fc.assert(
    fc.property(text, (host) => {
      const graph = mermaidGraph(modelOf({ ...environment, apps: { solo: { dependsOn: [], host } } }));
      const [, label] = /w_solo\(\["solo<br>((?:[a]|#\d+;)*)"\]\)\n/.exec(graph);
      expect(label.replace(/#(\d+);/g, (_all, point) => String.fromCodePoint(point))).toBe(host);

      const [, mark, inner] = /^(`+)(.*?)\1$/.exec(code(host));
      expect(inner).not.toContain(mark);
      expect(inner.trim()).toBe(host.replace(/\s+/g, " ").trim());
    }),
    { seed: 7 },
  );
});

describe("with an app of the project's own", () => {
  function graphOf(customize, terraformModules = ["a/b/c", { source: "./local" }]) {
    const folder = project({ dev: { apps: { api: image } } });
    const app = `const { runApp, ImageApp, RoleGrant } = require(${JSON.stringify(ROOT)}); runApp(${customize});`;
    write(folder, "main.cjs", app);
    write(folder, "local/main.tf", "");
    write(folder, "cdktf.json", JSON.stringify({ app: "node main.cjs", terraformModules }));
    return drydock(folder, ["graph"]);
  }

  test("draws what it adds, after what that waits for", async () => {
    const { code, stdout } = await graphOf(`({ software, infraAccess }) => {
      const props = { cluster: software.cluster, namespace: "shop", image: "a:1", pool: software.pool("platform") };
      const first = new ImageApp(software, "first", { ...props, name: "first", dependsOn: [software.healthy("api")] });
      new ImageApp(software, "second", { ...props, name: "second", dependsOn: [first.deployed] });
      new RoleGrant(infraAccess, "audit", { principal: { id: "a", type: "Group" }, role: "Reader", on: "/x", reason: "r" });
    }`);
    expect([code, ...edges(stdout)]).toEqual([
      0,
      "gate --> ground",
      "ground --> w_api",
      "w_api --> own_2_first",
      "own_2_first --> own_2_second",
      "infra --> access --> gate",
    ]);
    expect(stdout).toContain('own_1_audit[["audit<br>in infra-access"]]');
  });

  test("draws a local module, and a construct inside one of the platform's", async () => {
    const { code, stdout } = await graphOf(`({ software }) => {
      const { TerraformHclModule } = require(${JSON.stringify(require.resolve("cdktf"))});
      const pool = software.pool("platform");
      const extra = new TerraformHclModule(software, "extra", { source: "./local", dependsOn: [software.healthy("api")] });
      const props = { cluster: software.cluster, namespace: "shop", image: "a:1", pool };
      new ImageApp(pool, "agent", { ...props, name: "agent", dependsOn: [extra] });
    }`);
    expect([code, ...edges(stdout)]).toEqual([
      0,
      "gate --> ground",
      "ground --> w_api",
      "own_2_extra --> own_2_pool_dplatform_uagent",
      "w_api --> own_2_extra",
      "infra --> access --> gate",
    ]);
  });

  test("a construct's `deployed` is drawn as that construct", async () => {
    const { stdout } = await graphOf(`({ software }) => {
      const { TerraformHclModule } = require(${JSON.stringify(require.resolve("cdktf"))});
      new TerraformHclModule(software, "early", { source: "a/b/c", dependsOn: [software.gate.deployed] });
    }`);
    expect(edges(stdout)).toEqual([
      "gate --> ground",
      "ground --> w_api",
      "gate --> own_2_early",
      "infra --> access --> gate",
    ]);
  });

  test.each([[null], [{}], [[null]]])("runs it though `terraformModules` is %j", async (modules) => {
    const { code, stderr } = await graphOf("() => {}", modules);
    expect([code, stderr]).toEqual([0, ""]);
  });

  test("still draws the file if that app fails, and says so", async () => {
    const { code, stdout, stderr } = await graphOf('() => { throw new Error("broken"); }');
    expect([code, edges(stdout)]).toEqual([0, expect.arrayContaining(["ground --> w_api"])]);
    expect(stderr).toMatch(/only the file is drawn[^]*broken/);
  });
});

test("draws secrets between what they are composed from and what reads them, and says how each app runs", () => {
  const dev = {
    databases: { main: { namespace: "shop", databases: ["orders"] } },
    secrets: { link: { keys: { url: { template: "{main-orders/uri}" } } } },
    apps: {
      migrate: { ...image, job: true, envFrom: ["link"] },
      report: { ...image, schedule: "0 1 * * *" },
      api: { ...image, host: "a.example.com", path: ["/a", "/b"], dependsOn: ["migrate"] },
    },
  };
  const graph = mermaidGraph(modelOf(loadEnvironment("dev", project({ dev }))));
  expect(edges(graph)).toEqual(
    expect.arrayContaining(["w_main --> s_link", "s_link --> w_migrate", "w_migrate --> w_api"]),
  );
  for (const text of ['"migrate<br>job"', '"report<br>at 0 1 ', '"api<br>a.example.com/a<br>a.example.com/b"']) {
    expect(graph).toContain(text);
  }
});
