import fc from "fast-check";
import { join } from "node:path";
import { mermaidGraph } from "../../lib/commands/review/graph";
import { code } from "../../lib/commands/review/markdown";
import { loadEnvironment } from "../../lib/config/load";
import { modelOf } from "../../lib/model/model";
import { project, ROOT } from "../support/project";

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
