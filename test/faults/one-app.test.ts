import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { project, writeEnvironment } from "../support/project";
import { startSandbox } from "../support/sandbox";
import { app } from "../support/workloads";
import { exits } from "./runs";

// One environment over its life, which each test takes a step further.

const at = (tag) => ({ image: `example.com/app:${tag}` });
const apps = {
  queue: app(at(1)),
  api: app({ ...at(1), dependsOn: ["queue"], envFrom: ["broker"], host: "api.example.com" }),
  web: app({ ...at(1), dependsOn: ["api"] }),
  old: app(at(1)),
};
const secrets = { broker: { keys: { user: "app" } } };
const folder = project();
let sandbox;

function change(changes) {
  for (const [name, settings] of Object.entries(changes)) apps[name] = settings && { ...apps[name], ...settings };
  writeEnvironment(folder, "dev", { gate: { settle: "1s" }, secrets, apps });
}
const up = async (code, flags) => (await exits(code, sandbox, `up dev --yes ${flags}`)).output;
const state = () => JSON.parse(readFileSync(join(sandbox.home, "state", "dev-software.tfstate"), "utf8"));
const whole = async () => (await exits(0, sandbox, "up dev --yes")).output;
async function tags() {
  const { items } = await sandbox.get(["deployments", "-n", "shop"]);
  return items.map(({ metadata, spec }) => metadata.name + spec.template.spec.containers[0].image.slice(-2)).join(" ");
}

beforeAll(async () => {
  change({});
  sandbox = await startSandbox(folder);
  await exits(0, sandbox, "up dev --yes");
});

test("the named app alone changes, and the state keeps its order", async () => {
  change({ queue: at(2), api: at(2), web: at(2), old: undefined });
  expect(await up(0, "--app api")).toContain("app queue comes first, and its change in the file is left out");
  expect(await tags()).toBe("api:2 old:1 queue:1 web:1");
  const { resources } = state();
  const [api] = resources.find(({ name }) => name === "app-api").instances;
  expect(api.dependencies).toContain("terraform_data.app-queue_healthy");
  expect(resources.map(({ type }) => type)).toContain("azurerm_kubernetes_cluster");
  const part = readFileSync(join(sandbox.home, "work", "dev", "part", "dev-software", "cdk.tf.json"), "utf8");
  expect(JSON.parse(part).data).toBeUndefined();
});

test("a whole run then does all that was left out", async () => {
  await up(0, "--layer software");
  expect(await tags()).toBe("api:2 queue:2 web:2");
});

test("that run needed no azurerm, and the state still tells whose it is", async () => {
  expect(state().resources.filter(({ provider }) => provider.includes("azurerm"))).toEqual([]);
  const file = join(folder, "environments", "dev.yaml");
  const text = readFileSync(file, "utf8");
  writeEnvironment(folder, "dev", { project: "other", secrets, apps });
  expect(await up(1, "--layer software")).toMatch(/dev-software was deployed to \S+managedClusters/);
  writeFileSync(file, text);
});

test("a whole run notices what only Terraform's refresh would, a lost record and a lost storage class", async () => {
  await sandbox.kubectl(["delete", "secrets", "-n", "shop", "-l", "owner=helm,name=queue"]);
  expect(await whole()).toMatch(/app queue.*installed again/);
  await sandbox.kubectl(["delete", "storageclass", "drydock-retain"]);
  await whole();
  expect(await sandbox.get(["storageclass", "drydock-retain"])).toMatchObject({ reclaimPolicy: "Retain" });
  expect(await whole()).toContain("dev-software  ✓ up, with no changes");
});

test("a plan without a refresh still records a new order of teardown", async () => {
  const order = () => state().resources.find(({ name }) => name === "app-web").instances[0].dependencies;
  change({ web: { dependsOn: ["queue"] } });
  await whole();
  expect(order()).not.toContain("helm_release.app-api");
  change({ web: { dependsOn: ["api"] } });
  await whole();
  expect(order()).toContain("helm_release.app-api");
});

test("an app that has a host leaves nothing pending", async () => {
  change({ api: { env: { MODE: "fast" } } });
  await up(0, "--app api");
  const { stdout } = await exits(0, sandbox, "plan dev --layer software --json");
  expect(JSON.parse(stdout)).toMatchObject([{ changes: [] }]);
});

test("the app's own drift is repaired, and another's is left and told", async () => {
  for (const name of ["api", "queue"]) await sandbox.kubectl(["delete", "service", name, "-n", "shop"]);
  expect(await up(0, "--app api")).toContain("app queue was changed by hand, and is left so");
  expect((await sandbox.get(["services", "-n", "shop"])).items.map(({ metadata }) => metadata.name)).toEqual([
    "api",
    "web",
  ]);
});

test("a dependency that is not healthy stops it, however far back, unless it is named too", async () => {
  await sandbox.kubectl(["delete", "deployment", "queue", "-n", "shop"]);
  change({ web: at(3) });
  expect(await up(1, "--app web")).toContain("app queue is not healthy: Deployment queue: has been deleted");
  expect(await tags()).toBe("api:2 web:2");
  await up(0, "--app web --app queue");
  expect(await tags()).toBe("api:2 queue:2 web:3");
});

test("an app that Helm has lost is installed again", async () => {
  await sandbox.kubectl(["delete", "secrets", "-n", "shop", "-l", "owner=helm,name=web"]);
  await sandbox.kubectl(["delete", "deployment", "web", "-n", "shop"]);
  expect(await up(0, "--app web")).toContain("installed again");
  expect(await tags()).toBe("api:2 queue:2 web:3");
});

test("a new app needs its new dependency named, which may bring a volume", async () => {
  change({ cache: app({ ...at(1), volumes: { "/data": "1Gi" } }), feed: app({ ...at(1), dependsOn: ["cache"] }) });
  expect(await up(1, "--app feed")).toContain("next: run `drydock up dev --app feed --app cache`");
  await up(0, "--app feed --app cache");
  expect(await tags()).toBe("api:2 feed:1 queue:2 web:3");
});

test("a secret that has changed takes a whole run", async () => {
  secrets.broker.keys.user = "other";
  change({ api: at(4) });
  expect(await up(1, "--app api")).toMatch(/comes after secret broker, [^]*next: run `drydock up dev`/);
  expect(await tags()).toContain("api:2");
});

test.each([
  ["--app wep", 'did you mean "web"?'],
  ["--app broker", "to deploy that secret, run `drydock up dev` without --app"],
  ["--app api --layer infra", "cannot be used with"],
])("%s is bad input", async (flags, said) => {
  expect(await up(3, flags)).toContain(said);
});
