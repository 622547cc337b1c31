import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { copyOfExample, UPSTREAM_CRDS } from "../examples/example";
import { drydock } from "../support/cli";
import { ROOT } from "../support/project";
import { startSandbox } from "../support/sandbox";

// One deployment of examples/store, from empty. Each test builds on those before it.
const folder = copyOfExample("store");
const fromVault = randomBytes(16).toString("hex");
const printed = [];
let sandbox;

async function succeeded(pending) {
  const { code, stdout, output } = await pending;
  printed.push(output);
  if (code !== 0) throw new Error(`exit ${code}:\n${output}`);
  return stdout;
}

function deploy(layer, as) {
  const command = [join(ROOT, "node_modules", ".bin", "cdktf"), "deploy", `dev-${layer}`];
  return succeeded(sandbox.exec([...command, "--auto-approve", "--no-color"], { as, env: { CI: "1" } }));
}

async function secret(name) {
  const { data } = await sandbox.get(["secret", name, "-n", "simulation"]);
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, atob(value)]));
}

beforeAll(async () => (sandbox = await startSandbox(folder, UPSTREAM_CRDS)));

test("cdktf alone deploys it, and the only other step is to fill the vault", async () => {
  await deploy("infra", "contributor");
  await deploy("infra-access", "owner");
  await succeeded(drydock(folder, ["sandbox", "secret", "documentdb-password"], { input: fromVault }));
  await deploy("software", "contributor");
});

test("a second plan is empty, and status finds it healthy", async () => {
  const stacks = JSON.parse(await succeeded(sandbox.drydock(["plan", "dev", "--json"])));
  expect(stacks.map(({ changes, waitsFor }) => waitsFor ?? changes)).toEqual([[], [], []]);
  await succeeded(sandbox.drydock(["status", "dev", "--no-plan"]));
});

test("the pods have their probes, requests and identities", async () => {
  const { template } = (await sandbox.get(["deployment", "makeline-service", "-n", "pets"])).spec;
  expect(template.spec.containers[0]).toMatchObject({
    livenessProbe: { httpGet: { path: "/liveness", port: 3001 } },
    readinessProbe: { httpGet: { path: "/health", port: 3001 } },
    resources: { requests: { cpu: "100m" }, limits: { cpu: "500m" } },
  });
  expect(template.metadata.labels["azure.workload.identity/use"]).toBe("true");
  const { items } = await sandbox.get(["serviceaccounts", "-n", "pets"]);
  const clients = items.flatMap(({ metadata }) => metadata.annotations?.["azure.workload.identity/client-id"] ?? []);
  expect(new Set(clients).size).toBe(3);
});

test("generated and vault values reach their Secrets, and no file or output", async () => {
  const generated = (await secret("broker")).RABBITMQ_DEFAULT_PASS;
  expect(generated).toMatch(/^[a-zA-Z0-9]{32}$/);
  expect(await secret("broker-client")).toEqual({ ORDER_QUEUE_USERNAME: "store", ORDER_QUEUE_PASSWORD: generated });
  expect(await secret("documentdb")).toEqual({ USERNAME: "store", PASSWORD: fromVault });

  const files = readdirSync(sandbox.home, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  expect(files).toEqual(
    expect.arrayContaining([/cdk\.tf\.json$/, /software\.tfstate$/].map((name) => expect.stringMatching(name))),
  );
  const forms = [generated, fromVault].flatMap((value) => [value, btoa(value)]);
  const leaks = (text) => forms.some((form) => text.includes(form));
  expect(files.filter((file) => leaks(readFileSync(file)))).toEqual([]);
  expect(printed.filter(leaks)).toEqual([]);
});
