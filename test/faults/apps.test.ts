import { renameSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { project, ROOT, write, writeEnvironment } from "../support/project";
import { startSandbox } from "../support/sandbox";
import { app, bareTerraform, exits } from "../support/workloads";

// Apps over their life, which each test takes a step further.

const SHOP = { namespace: "shop", chart: "./shop", host: "shop.example.com", service: "shop-web" };
let apps = { shop: { ...SHOP, values: { objects: ["a", "b"] } }, scaled: app(), fixed: app() };
const folder = project();
let sandbox;

const change = (changed) =>
  writeEnvironment(folder, "dev", { gate: { settle: "1s" }, apps: (apps = { ...apps, ...changed }) });
const up = () => sandbox.drydock(["up", "dev", "--yes", "--layer", "software"]);
const kubectl = (...args) => exits(0, sandbox.kubectl(["-n", "shop", ...args]));
const get = (name) => sandbox.get(["-n", "shop", name]);

async function unhealthy(code) {
  const { stdout } = await exits(
    code,
    sandbox.drydock(["status", "dev", "--layer", "software", "--no-plan", "--json"]),
  );
  return JSON.parse(stdout)[0].items.flatMap(({ state, name, detail }) =>
    state === "unhealthy" ? `${name}: ${detail}` : [],
  );
}

/** Does as a failed `up` says. */
async function follow({ stderr }) {
  const [, command] = /next: .*run `kubectl (.*?)` and then `up` again/.exec(stderr);
  await exits(0, sandbox.kubectl(command.split(" ")));
  await exits(0, up());
}

function writeChart(name, ...objects) {
  write(folder, `${name}/Chart.yaml`, stringify({ apiVersion: "v2", name, version: "1.0.0" }));
  write(folder, `${name}/templates/all.yaml`, objects.map((object) => stringify(object)).join("---\n"));
}

function writeShop(service) {
  const data = { files: "{{ range $name, $_ := .Files }}{{ $name }}{{ end }}", values: "{{ len .Values }}" };
  writeChart(
    "shop",
    { apiVersion: "v1", kind: "Service", metadata: { name: service }, spec: { ports: [{ port: 8080 }] } },
    { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "shop" }, data },
  );
}

/** A Job that asks for less than AKS allows, in one release with a ConfigMap. */
function writeProgram(note, image = "ghcr.io/example/seed:1") {
  const metadata = { name: "seed", namespace: "shop", labels: { team: "shop" } };
  const containers = [{ name: "main", image, resources: { requests: { cpu: "50m", memory: "64Mi" } } }];
  const objects = [
    {
      apiVersion: "batch/v1",
      kind: "Job",
      metadata,
      spec: { template: { spec: { restartPolicy: "Never", containers } } },
    },
    { apiVersion: "v1", kind: "ConfigMap", metadata, data: { note } },
  ];
  write(
    folder,
    "main.cjs",
    `const { Manifests, runApp } = require(${JSON.stringify(join(ROOT, "dist"))});
runApp(({ software }) => {
  const { cluster, gate } = software;
  new Manifests(software, "seed", { cluster, name: "seed", objects: ${JSON.stringify(objects)}, dependsOn: [gate.passed] });
});`,
  );
}

beforeAll(async () => {
  change({});
  writeShop("shop-web");
  write(folder, "shop/old.conf", "text");
  writeProgram("one");
  write(folder, "cdktf.json", '{ "app": "node main.cjs" }');
  sandbox = await startSandbox(folder);
});

test("a host is published only once its Service has the port", async () => {
  const { stderr } = await exits(1, sandbox.drydock(["up", "dev", "--yes"]));
  expect(stderr).toMatch(/route to shop.example.com: .* no TCP port 80; there is shop-web \(port 8080\)\s+next: set/);
  expect((await get("httproutes")).items).toEqual([]);

  change({ shop: { ...apps.shop, port: 8080 } });
  await exits(0, up());
  expect((await get("httproute/shop")).status.parents[0].conditions).toMatchObject([
    { type: "Accepted", status: "True" },
    { type: "ResolvedRefs", status: "True" },
  ]);
});

test("neither a mutator, an autoscaler nor a chart's own `objects` is drift", async () => {
  expect((await get("job/seed")).spec.template.spec.containers[0].resources.requests.cpu).toBe("100m");
  await kubectl("autoscale", "deployment/scaled", "--max=5");
  await kubectl("scale", "deployment/scaled", "--replicas=3");
  await kubectl("rollout", "status", "deployment/scaled");
  expect(await unhealthy(0)).toEqual([]);
});

test("what is changed by hand beside them is, and up puts back only that", async () => {
  await kubectl("scale", "deployment/fixed", "--replicas=0");
  await kubectl("label", "--overwrite", "job/seed", "team=other");
  await kubectl("label", "--overwrite", "deployment/scaled", "app.kubernetes.io/name=other");
  await kubectl("delete", "service/shop-web");
  expect((await unhealthy(1)).sort()).toEqual([
    "route to shop.example.com: there is no Service shop/shop-web; the release shop has no Service",
    "software: Deployment shop/fixed: spec.replicas is 0, not 1",
    'software: Deployment shop/scaled: metadata.labels.app.kubernetes.io/name is "other", not "scaled"',
    'software: Job shop/seed: metadata.labels.team is "other", not "shop"',
    "software: Service shop/shop-web has been deleted",
  ]);
  await exits(0, up());
  expect(await unhealthy(0)).toEqual([]);
  expect((await get("deployment/scaled")).spec.replicas).toBe(3);
});

test("an upgrade keeps the autoscaler's count and the Job, and sees a renamed file and values taken away", async () => {
  const { uid } = (await get("job/seed")).metadata;
  const image = "ghcr.io/example/app:2.0.0";
  change({ scaled: app({ image }), fixed: app({ replicas: 2 }), shop: { ...SHOP, port: 8080 } });
  writeProgram("two");
  renameSync(join(folder, "shop/old.conf"), join(folder, "shop/new.conf"));
  await exits(0, bareTerraform(sandbox, "software", "apply"));
  expect((await get("deployment/scaled")).spec).toMatchObject({
    replicas: 3,
    template: { spec: { containers: [{ image }] } },
  });
  expect((await get("deployment/fixed")).spec.replicas).toBe(2);
  expect((await get("job/seed")).metadata.uid).toBe(uid);
  expect((await get("configmap/seed")).data).toEqual({ note: "two" });
  expect((await get("configmap/shop")).data).toEqual({ files: "new.conf", values: "0" });
});

describe("a change to an immutable field says what to do, and that works", () => {
  const selector = async () => (await get("deployment/fixed")).spec.selector.matchLabels;

  test("from an image to a chart", async () => {
    const labels = { app: "fixed" };
    const probe = { tcpSocket: { port: 80 } };
    const containers = [{ name: "main", image: app().image, readinessProbe: probe, livenessProbe: probe }];
    const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } };
    writeChart("fixed", { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "fixed" }, spec });
    change({ fixed: { namespace: "shop", chart: "./fixed" } });
    const failure = await exits(1, up());
    expect(failure.stderr).toContain("Deployment fixed exists, and this would change its spec.selector");
    await follow(failure);
    expect(await selector()).toEqual(labels);
  });

  test("and back", async () => {
    change({ fixed: app() });
    await follow(await exits(1, up()));
    expect(await selector()).toHaveProperty(["app.kubernetes.io/name"], "fixed");
  });

  test("a Job's image", async () => {
    writeProgram("two", "ghcr.io/example/seed:2");
    await follow(await exits(1, up()));
    expect((await get("job/seed")).spec.template.spec.containers[0].image).toBe("ghcr.io/example/seed:2");
  });
});

test("Terraform alone notices that an upgrade has renamed the Service", async () => {
  writeShop("shop-front");
  const { stdout } = await exits(1, bareTerraform(sandbox, "software", "apply"));
  expect(stdout).toContain("there is no Service shop/shop-web; the release shop has shop-front (port 8080)");
});

describe("an app of the project's own, with a transform", () => {
  function writeTools(field) {
    writeShop("shop-web");
    write(
      folder,
      "main.cjs",
      `const { ImageApp, runApp } = require(${JSON.stringify(join(ROOT, "dist"))});
runApp(({ software }) => {
  const props = { cluster: software.cluster, namespace: "shop", image: "${app().image}", pool: software.pool("platform") };
  const transform = ({ kind, spec }) => void (kind === "Deployment" && (spec.template.spec.${field} = 120));
  const first = new ImageApp(software, "app-first", { ...props, name: "first", transform });
  new ImageApp(software, "second", { ...props, name: "second", dependsOn: [first.deployed] });
});`,
    );
  }

  test("is refused for a misspelt field, and holds back what depends on it", async () => {
    writeTools("terminationGracePeriod");
    expect((await exits(1, up())).stderr).toMatch(/Deployment first: refused: .*terminationGracePeriod: field not/);
    expect((await get("deployments")).items.map(({ metadata }) => metadata.name)).toEqual(["fixed", "scaled"]);
  });

  test("is deployed as it was transformed, which is no drift", async () => {
    writeTools("terminationGracePeriodSeconds");
    await exits(0, up());
    expect((await get("deployment/first")).spec.template.spec.terminationGracePeriodSeconds).toBe(120);
    const { stdout } = await exits(0, sandbox.drydock(["status", "dev", "--layer", "software", "--json"]));
    const own = JSON.parse(stdout)[0].items.filter(({ name }) => /first|second/.test(name));
    expect(own).toMatchObject(["app-first", "second"].map((name) => ({ name, section: "platform", state: "healthy" })));
  });
});
