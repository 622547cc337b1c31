import { vaultCheck, waitForVault } from "../../lib/runtime/secrets/vault";
import { Wait } from "../../lib/runtime/wait";
import { recorder } from "../support/context";
import { plan } from "../support/secrets";

jest.mock("node:timers/promises", () => ({ setTimeout: (ms) => new Promise((resolve) => setTimeout(resolve, ms)) }));
// What drydock itself writes has its own tests.
jest.mock("../../lib/runtime/secrets/secret", () => ({
  converge: async () => undefined,
  judgeSecret: () => undefined,
  pathsOf: () => ["/secrets"],
}));

const keys = { a: { keyVault: "one" }, b: { keyVault: "two" }, c: { keyVault: "three" } };
const TASK = { ...plan({ namespaces: ["shop"], keys }), vault: "kv" };
const MISSING = "Secret does not exist";
const REFUSED =
  'keyvault.BaseClient#GetSecret: Failure responding to request: StatusCode=403 -- Original Error: autorest/azure: Service returned an error. Status=403 Code="Forbidden" Message="Caller is not authorized"';
const metadata = { name: "broker", namespace: "shop", uid: "real", generation: 2 };
const COPY = { kind: "Secret", metadata, data: { a: "", b: "", c: "" } };
const ready = (status, message) => [{ type: "Ready", status, message }];
const external = (status) => ({ kind: "ExternalSecret", metadata, status });

let answer, real, trials, events, nudged, writable;

/** Answers as the operator does, by `answer(name)`: nothing for a value that it can read, or else the cause. */
const client = {
  create: async (_path, { metadata, spec }) => {
    const key = spec.data.map(({ remoteRef }) => remoteRef.key).find(answer);
    const uid = metadata.name;
    if (key) events[uid] = `error processing spec.data[0] (key: ${key}), err: ${answer(key)}`;
    trials.set(uid, { metadata: { ...metadata, uid }, status: { conditions: ready(key ? "False" : "True") } });
  },
  get: async (path) => (path.endsWith("/broker") ? real : trials.get(path.split("/").at(-1))),
  delete: async (path) => trials.delete(path.split("/").at(-1)),
  patch: async (path) => {
    nudged.push(path.split("/").at(-2));
    if (path.includes("secretstores")) return { metadata: { name: "drydock-vault", uid: "store" } };
    const synced = external({ conditions: ready("True"), syncedResourceVersion: `2-${nudged.length}` });
    if (writable) setTimeout(() => (real = synced), 1500);
    return real;
  },
  list: async (path) => {
    if (!path.includes("/events")) return [path === "/secrets" ? COPY : real];
    return Object.entries(events).map(([uid, message]) => ({ kind: "Event", involvedObject: { uid }, message }));
  },
  watch: async (path, onChange) => onChange(await client.list(path)),
};

beforeEach(() => {
  jest.useFakeTimers();
  [answer, trials, nudged, writable] = [() => undefined, new Map(), [], true];
  // As an earlier run left it.
  real = external({ conditions: ready("False", "could not get secret data from provider") });
  events = { real: `error processing spec.data[0] (key: one), err: ${MISSING}` };
});
afterEach(() => jest.useRealTimers());

/** How a wait of 100 s stands after so many seconds. */
async function after(seconds, recheck = false) {
  let outcome = "waiting";
  new Wait("secret broker", 100, { client, reporter: recorder() })
    .run((wait) => waitForVault(wait, TASK, recheck))
    .then(
      () => (outcome = "passed"),
      ({ message }) => (outcome = message),
    );
  await jest.advanceTimersByTimeAsync(seconds * 1000);
  return outcome;
}

test("every missing value is named at once, with its command", async () => {
  answer = (name) => name !== "three" && MISSING;
  expect((await after(0)).split("\n  ")).toEqual([
    "secret broker: the vault kv has no value for one, two",
    "next: az keyvault secret set --vault-name kv --name one --value ...",
    "next: az keyvault secret set --vault-name kv --name two --value ...",
    "next: then deploy again",
  ]);
  expect(trials.size).toBe(0);
});

test("a rerun believes no old event, and ends the operator's back-off", async () => {
  expect([await after(3), nudged]).toEqual(["passed", ["externalsecrets"]]);
});

test("a success from before the template changed does not count", async () => {
  real = external({ conditions: ready("True"), syncedResourceVersion: "2-old" });
  writable = false;
  expect(await after(90)).toBe("waiting");
});

test("a recheck leaves a whole Secret alone", async () => {
  real = external({ conditions: ready("True"), syncedResourceVersion: "2-old" });
  expect([await after(0, true), nudged]).toEqual(["passed", []]);
});

test("a refusal is ridden out", async () => {
  answer = () => REFUSED;
  setTimeout(() => (answer = () => undefined), 70_000);
  expect(await after(95)).toBe("passed");
});

test.each([
  [REFUSED, /vault kv refuses the namespace shop: Code="Forbidden".*\n.*infra-access/],
  ['SecretStore "drydock-vault" is not ready', /cannot sign in to Azure: AADSTS70021.*\n.*have infra deployed/],
  ["dial tcp: no such host", /cannot read the vault kv: .*no such host\n.*check that the vault kv exists/],
])("at the deadline it explains %#", async (cause, explanation) => {
  answer = () => cause;
  events.store = "AADSTS70021: No matching federated identity record found";
  expect(await after(101)).toMatch(explanation);
});

test("a failure to write the Secret is told without its event, which may quote a value", async () => {
  real = external({ conditions: ready("False", "could not update secret") });
  [writable, events] = [false, { real: "denied: hunter2" }];
  const outcome = await after(101);
  expect(outcome).toMatch(/could not update secret\n.*kubectl describe externalsecret -n shop broker/);
  expect(outcome).not.toContain("hunter2");
});

const synced = (version) => external({ conditions: ready("True"), syncedResourceVersion: version });
test.each([
  [[COPY, synced("2-a")], "healthy", "filled from the vault kv in shop"],
  [[COPY], "failed", "its ExternalSecret in shop does not exist"],
  [[COPY, synced("1-a")], "waiting", "External Secrets has not filled its copy in shop yet"],
  [[{ ...COPY, data: { a: "" } }, synced("2-a")], "waiting", "its copy in shop lacks b, c"],
])("health: %#", (live, state, reason) => {
  expect(vaultCheck(client, TASK).judge(live)).toMatchObject({ state, reason });
});
