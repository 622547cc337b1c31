import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { extract } from "tar";
import { chartRepository } from "../../../sandbox/cluster/charts";
import { definitions } from "../../../sandbox/cluster/crds";

const folder = mkdtempSync(join(tmpdir(), "drydock-"));
const server = createServer(chartRepository({ charts: folder }));
const get = (path: string) => fetch(`http://127.0.0.1:${(server.address() as AddressInfo).port}/charts/${path}`);

beforeAll(() => once(server.listen(0, "127.0.0.1"), "listening"));
afterAll(() => {
  server.close().closeAllConnections();
  rmSync(folder, { recursive: true });
});

test.each([
  ["2.1.0", "2.1.0"],
  ["v1.21.1", "v1.21.1"],
  ["%5E2.1", "2.1.0"],
])("a stand-in asked for as %s is listed as %s", async (asked, version) => {
  expect(await (await get(`search/${asked}/index.yaml`)).json()).toMatchObject({ entries: { search: [{ version }] } });
});

test("a chart in the folder is served whole, under its own version", async () => {
  mkdirSync(join(folder, "own", "templates"), { recursive: true });
  writeFileSync(join(folder, "own", "Chart.yaml"), "name: own\nversion: 3.0.0\n");
  writeFileSync(join(folder, "own", "templates", "a.yaml"), "kind: ConfigMap\n");
  const index = await (await get("own/1.0.0/index.yaml")).json();
  expect(index).toMatchObject({ entries: { own: [{ version: "3.0.0", urls: ["own-3.0.0.tgz"] }] } });

  const cwd = mkdtempSync(join(folder, "unpacked-"));
  writeFileSync(join(cwd, "chart.tgz"), Buffer.from(await (await get("own/1.0.0/own-3.0.0.tgz")).arrayBuffer()));
  await extract({ file: join(cwd, "chart.tgz"), cwd, strict: true });
  expect(readFileSync(join(cwd, "own", "templates", "a.yaml"), "utf8")).toBe("kind: ConfigMap\n");
});

test.each(["search/1.0.0/other.yaml", "%2E%2E%2F/1.0.0/index.yaml"])("%s is not found", async (path) => {
  expect((await get(path)).status).toBe(404);
});

test("an upstream CRD replaces the minimal one of its name, and no other", () => {
  writeFileSync(
    join(folder, "crds.yaml"),
    "metadata:\n  name: others.example.com\n---\nmetadata:\n  name: nodepools.karpenter.sh\nspec: upstream\n",
  );
  expect(definitions(["NodePool", "Cluster"], folder)).toMatchObject([
    { spec: "upstream" },
    { spec: { scope: "Namespaced" } },
  ]);
});

test("CRDs come from each of several folders", () => {
  const folders = ["nodepools.karpenter.sh", "secretstores.external-secrets.io"].map((name) => {
    const own = mkdtempSync(join(folder, "crds-"));
    writeFileSync(join(own, "crd.yaml"), `metadata:\n  name: ${name}\nspec: upstream\n`);
    return own;
  });
  expect(definitions(["NodePool", "SecretStore"], folders)).toMatchObject([{ spec: "upstream" }, { spec: "upstream" }]);
});
