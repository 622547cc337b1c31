import { check } from "../../lib/commands/check/check";
import { contextIn } from "../support/context";
import { project, write } from "../support/project";
import { guid } from "../support/synth";

const REGISTRY = `/subscriptions/${guid(9)}/resourceGroups/g/providers/Microsoft.ContainerRegistry/registries/contoso`;
const image = "contoso.azurecr.io/a:1";

async function findings(settings, manifest) {
  const folder = project({ dev: settings });
  write(folder, "a.yaml", JSON.stringify(manifest ?? {}));
  const result = await check({ ...contextIn(folder), environments: [], manifests: [] });
  return result.findings.map(({ rule, file, target }) => `${rule} ${file} ${target}`);
}

const packaged = { apps: { a: { namespace: "shop", manifests: "./a.yaml" } } };
const job = (spec) => ({
  apiVersion: "batch/v1",
  kind: "Job",
  metadata: { name: "a" },
  spec: { template: { spec: { restartPolicy: "Never", containers: [{ name: "a", image }], ...spec } } },
});
const patched = (template, more) => ({
  apps: {
    a: { namespace: "shop", image: "a:1", patch: [{ kind: "Deployment", merge: { spec: { template } } }], ...more },
  },
});

test("an image in manifests needs its registry listed, or a pull secret", async () => {
  expect(await findings(packaged, job())).toEqual(["registry-access a.yaml apps.a"]);
  expect(await findings({ ...packaged, registries: [REGISTRY] }, job())).toEqual([]);
  expect(await findings(packaged, job({ imagePullSecrets: [{ name: "acr" }] }))).toEqual([]);
});

test("so does one that a patch adds, and an app's own is reported once", async () => {
  const added = { spec: { initContainers: [{ name: "first", image }] } };
  expect(await findings(patched(added))).toEqual(["registry-access environments/dev.yaml apps.a"]);
  expect(await findings(patched(added, { image }))).toEqual(["registry-access environments/dev.yaml apps.a.image"]);
});

test("a number where Kubernetes takes text is refused", async () => {
  const scraped = (port) => patched({ metadata: { annotations: { "prometheus.io/port": port } } });
  expect(await findings(scraped(9090))).toEqual(["not-text environments/dev.yaml apps.a"]);
  expect(await findings(scraped("9090"))).toEqual([]);
});

test("an object in a namespace that nothing makes is doubted", async () => {
  const elsewhere = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a", namespace: "other" } };
  expect(await findings(packaged, elsewhere)).toEqual(["app-doubt environments/dev.yaml apps.a.manifests"]);
  expect(await findings({ ...packaged, namespaces: { other: {} } }, elsewhere)).toEqual([]);
});
