import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { vaultOf } from "../../lib/model/names";
import { drydock } from "../support/cli";
import { MINIMAL, project, writeEnvironment } from "../support/project";
import { startSandbox } from "../support/sandbox";
import { BROKER_KEYS, encode, valuesOf } from "../support/secrets";
import { app, exits } from "../support/workloads";

// One deployment, which each test takes a step further.

const PAYMENTS = {
  key: { keyVault: "payments-key" },
  hook: { keyVault: "payments-hook" },
  salt: { generate: 16 },
  all: { template: "{{{key}}} {salt} {broker/url}" },
};
const SECRETS = { broker: { namespaces: ["tools"], keys: BROKER_KEYS }, payments: { keys: PAYMENTS } };
const SETTINGS = { keyVault: true, secrets: SECRETS, apps: { api: app({ envFrom: ["broker", "payments"] }) } };

const folder = project({ dev: SETTINGS });
const printed = [];
let sandbox;
let first;

async function run(code, ...args) {
  const { output } = await exits(code, sandbox.drydock(args));
  printed.push(output);
  return output;
}
const up = (code = 0) => run(code, "up", "dev", "--yes", "--layer", "software");
const change = (settings) => writeEnvironment(folder, "dev", { ...SETTINGS, ...settings });
const kubectl = (...args) => exits(0, sandbox.kubectl(args));
const setInVault = (name, input) => exits(0, drydock(folder, ["sandbox", "secret", name], { input }));
const filesIn = (directory) =>
  readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.parentPath.includes(".terraform"))
    .map((entry) => join(entry.parentPath, entry.name));

/** The values of every Secret of ours, by `namespace/name`. */
async function secrets() {
  const { items } = await sandbox.get(["secrets", "-A", "-l", "drydock/secret"]);
  return Object.fromEntries(items.map((each) => [`${each.metadata.namespace}/${each.metadata.name}`, valuesOf(each)]));
}

beforeAll(async () => {
  const upstream = process.env.DRYDOCK_UPSTREAM_DATA;
  sandbox = await startSandbox(folder, upstream ? ["--crds", join(upstream, "crds-services")] : []);
  await run(0, "up", "dev", "--yes", "--layer", "infra");
  await run(0, "up", "dev", "--yes", "--layer", "infra-access");
});

test("each value that the vault lacks is named, and the app waits", async () => {
  const output = await up(1);
  for (const name of ["payments-key", "payments-hook"]) {
    expect(output).toMatch(new RegExp(`az keyvault secret set --vault-name kv\\w+ --name ${name} --value`));
  }
  expect((await sandbox.get(["deployments", "-n", "shop"])).items).toEqual([]);
});

test("once they are set, a Secret mixes them with generated and composed values", async () => {
  await setInVault("payments-key", 'a "{{ key }}" from the vault');
  await setInVault("payments-hook", "a hook from the vault");
  await up();
  first = await secrets();
  const { salt } = first["drydock-secrets/payments"];
  const url = `amqp://app:${first["drydock-secrets/broker"].password}@broker`;
  expect([first["shop/broker"].url, first["tools/broker"].url]).toEqual([url, url]);
  expect(first["shop/payments"]).toEqual({
    key: 'a "{{ key }}" from the vault',
    hook: "a hook from the vault",
    salt,
    all: `{a "{{ key }}" from the vault} ${salt} ${url}`,
  });
  const { items } = await sandbox.get(["externalsecrets", "-A"]);
  expect(items.map(({ metadata }) => metadata.name)).toEqual(["payments"]);
  expect(await run(0, "plan", "dev", "--layer", "software")).toMatch(/no changes/i);
});

test("status reports a deleted copy, an edited one and a lost original, and up puts them back", async () => {
  await kubectl("delete", "secret", "-n", "tools", "broker");
  await kubectl("patch", "secret", "-n", "shop", "broker", "-p", JSON.stringify({ data: { password: encode("x") } }));
  await kubectl("delete", "secret", "-n", "drydock-secrets", "payments");
  const output = await run(1, "status", "dev", "--no-plan");
  expect(output).toContain("its copy in shop differs in password; its copy in tools is missing");
  expect(output).toContain("its original in drydock-secrets lacks salt");
  await up();
  expect(await secrets()).toEqual(first);
});

test("a changed definition reaches the Secrets composed from it, and a needless copy goes", async () => {
  const keys = { ...BROKER_KEYS, user: "shop", password: { generate: 64 } };
  change({ secrets: { ...SECRETS, broker: { keys } } });
  await up();
  const now = await secrets();
  expect(now["shop/payments"].all).toBe(first["shop/payments"].all.replace("//app:", "//shop:"));
  expect(now["tools/broker"]).toBeUndefined();
});

test("no value is in a file, in the output or in Helm's records", async () => {
  const { items } = await sandbox.get(["secrets", "-A", "-l", "owner=helm"]);
  const records = items.map((each) => gunzipSync(Buffer.from(valuesOf(each).release, "base64")).toString());
  const texts = [...filesIn(sandbox.home).map((file) => readFileSync(file, "latin1")), ...printed, ...records];
  expect(texts.filter((text) => text.includes('"terraform_version"') && text.includes("amqp://"))).not.toEqual([]);
  const { salt, hook } = first["shop/payments"];
  for (const value of [salt, hook, first["shop/broker"].password].flatMap((each) => [each, encode(each)])) {
    expect(texts.some((text) => text.includes(value))).toBe(false);
  }
});

test("the values outlast a teardown of software, and then the loss of its state", async () => {
  change({});
  await run(0, "down", "dev", "--yes", "--layer", "software");
  await up();
  expect(await secrets()).toEqual(first);
  const states = filesIn(sandbox.home).filter((file) => /software.*\.tfstate/.test(file));
  expect(states).not.toEqual([]);
  for (const file of states) rmSync(file);
  await up();
  expect(await secrets()).toEqual(first);
});

test("an emptied original is made anew, and reaches a template that the vault fills", async () => {
  await kubectl("patch", "secret", "-n", "drydock-secrets", "broker", "-p", '{"stringData":{"password":""}}');
  await up();
  const now = await secrets();
  const [old, fresh] = [first, now].map((each) => each["tools/broker"].password);
  expect(fresh).not.toBe(old);
  expect(now["shop/payments"].all).toBe(first["shop/payments"].all.replace(old, fresh));
});

test("with its last key from the vault go the operator and the template, and no generated value", async () => {
  change({ secrets: { ...SECRETS, payments: { keys: { salt: PAYMENTS.salt } } } });
  await up();
  const now = await secrets();
  expect(now["shop/payments"]).toEqual({ salt: first["shop/payments"].salt });
  expect(now["shop/payments-drydock-template"]).toBeUndefined();
  expect((await sandbox.get(["deployments", "-n", "external-secrets"])).items).toEqual([]);
});

test("the vault outlives down", async () => {
  const { id } = vaultOf({ ...MINIMAL, name: "dev", keyVault: true });
  await run(0, "down", "dev", "--yes");
  expect((await sandbox.arm("GET", id)).status).toBe(200);
});
