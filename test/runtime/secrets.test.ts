import { KubeStatusError } from "../../lib/clients/kube/errors";
import { makeSecret, secretCheck } from "../../lib/runtime/secrets/secret";
import { inspect, Wait } from "../../lib/runtime/wait";
import { recorder } from "../support/context";
import { BROKER_KEYS, encode, plan, valuesOf } from "../support/secrets";

let stored, version, writes, reporter, refusal;
beforeEach(() => ([stored, version, writes, reporter, refusal] = [new Map(), 0, [], recorder(), undefined]));

function store({ metadata, type = "Opaque", ...rest }) {
  const secret = { ...rest, type, metadata: { ...metadata, resourceVersion: String(++version) } };
  stored.set(`${metadata.namespace}/${metadata.name}`, JSON.parse(JSON.stringify(secret)));
}

/** Keeps Secrets, and refuses a write that has not seen the last one. */
const client = {
  get: async () => ({}),
  list: async (path) => [...stored.values()].filter(({ metadata }) => path.endsWith(`%3D${metadata.name}`)),
  request: async (method, path, { body }) => {
    if (refusal) return refusal(body);
    const [, namespace, name = body.metadata.name] = /namespaces\/(.+)\/secrets(?:\/(.+))?/.exec(path);
    const key = `${namespace}/${name}`;
    const seen = (body.preconditions ?? body.metadata).resourceVersion;
    if (stored.get(key)?.metadata.resourceVersion !== seen) return { status: 409, body: {} };
    writes.push(`${method} ${key}`);
    if (method === "DELETE") stored.delete(key);
    else store(body);
    return { status: 200 };
  },
};

const taskOf = (...secrets) => ({ name: "broker", secrets });
const make = (...plans) =>
  new Wait("secret", 5, { client, reporter }).run((wait) => makeSecret(wait, taskOf(...plans)));
const health = (secret = plan()) => inspect(client, secretCheck(client, taskOf(secret)));
const values = (namespace, name = "broker") => valuesOf(stored.get(`${namespace}/${name}`));
const edit = (key, data) => store({ ...stored.get(key), data: { ...stored.get(key).data, ...data } });
const saved = () =>
  [...stored.keys()].filter((key) => key.includes("-before-")).map((key) => valuesOf(stored.get(key)));

function byHand(namespace, texts, { metadata = {}, ...more } = {}) {
  const data = Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, encode(text)]));
  store({ metadata: { name: "broker", namespace, ...metadata }, data, ...more });
}

test("a value is generated once, for every namespace, and a second run writes nothing", async () => {
  await make(plan());
  const { password } = values("drydock-secrets");
  expect(password).toMatch(/^[A-Za-z0-9]{32}$/);
  const whole = { user: "app", password, url: `amqp://app:${password}@broker` };
  expect([values("shop"), values("tools")]).toEqual([whole, whole]);
  writes = [];
  await make(plan());
  expect(writes).toEqual([]);
  expect(await health()).toMatchObject({ state: "healthy", reason: "up to date in shop, tools" });
});

test("runs that race agree on one value", async () => {
  await Promise.all(["shop", "shop", "shop"].map((namespace) => make(plan({ namespaces: [namespace] }))));
  expect(writes).toEqual(["POST drydock-secrets/broker", "POST shop/broker"]);
  expect(values("shop").password).toBe(values("drydock-secrets").password);
});

test.each([
  ["another length", () => make(plan({ keys: { ...BROKER_KEYS, password: { generate: 8 } } }))],
  ["no namespace", () => make(plan({ namespaces: [] }))],
  ["the key's absence", () => make(plan({ keys: { user: "app" } }))],
  ["another type", () => make(plan({ type: "kubernetes.io/basic-auth" }))],
  ["the loss of every copy", () => ["shop", "tools"].forEach((each) => stored.delete(`${each}/broker`))],
  ["the loss of the original", () => stored.delete("drydock-secrets/broker")],
  ["a move without the original", () => (stored.delete("drydock-secrets/broker"), make(plan({ namespaces: ["x"] })))],
  ["an edit of a copy", () => edit("shop/broker", { password: encode("edited") })],
])("a generated value outlasts %s", async (_name, disturb) => {
  await make(plan());
  const before = values("shop");
  await disturb();
  await make(plan());
  expect([values("shop"), values("tools"), values("drydock-secrets").password]).toEqual([
    before,
    before,
    before.password,
  ]);
});

test("a literal that becomes generated gets a new value, since the old one is in Git", async () => {
  await make(plan({ keys: { password: "in-git" } }));
  await make(plan());
  expect(values("shop").password).toHaveLength(32);
});

test("a new value in the original reaches the copies", async () => {
  await make(plan());
  edit("drydock-secrets/broker", { password: encode("rotated") });
  await make(plan());
  expect(values("tools").url).toBe("amqp://app:rotated@broker");
});

test("emptying the original asks for a new value", async () => {
  await make(plan());
  const old = values("shop").password;
  edit("drydock-secrets/broker", { password: "" });
  await make(plan());
  expect(values("shop").password).toHaveLength(32);
  expect(values("shop").password).not.toBe(old);
});

test("health names what is wrong, and no value", async () => {
  await make(plan());
  edit("shop/broker", { password: encode("edited") });
  stored.delete("tools/broker");
  const reason = "its copy in shop differs in password; its copy in tools is missing";
  expect(await health()).toMatchObject({ state: "failed", reason });
});

test("a key and a copy that are no longer declared go; what was added by hand stays", async () => {
  await make(plan({ namespaces: ["shop", "tools", "old"] }));
  for (const key of ["shop/broker", "old/broker"]) edit(key, { own: encode("mine") });
  await make(plan({ namespaces: ["shop"], keys: { user: "app" } }));
  expect([values("shop"), values("tools"), values("old").own]).toEqual([
    { user: "app", own: "mine" },
    undefined,
    "mine",
  ]);
  expect(stored.get("old/broker").metadata).toMatchObject({ labels: {}, annotations: {} });
  expect((await health(plan({ namespaces: ["shop"], keys: { user: "app" } }))).state).toBe("healthy");
});

describe("a Secret that was made by hand", () => {
  test("gives its value to a generated key, keeps its other keys, and is never deleted", async () => {
    byHand("shop", { password: "chosen", user: "app", own: "mine" });
    await make(plan());
    expect(values("tools").url).toBe("amqp://app:chosen@broker");
    await make(plan({ namespaces: [] }));
    expect([values("shop").own, values("shop").password, saved()]).toEqual(["mine", "chosen", []]);
  });

  test.each([
    ["a declared key differs", { user: "other" }, {}],
    ["its type differs", { own: "mine" }, { type: "example.com/other" }],
    ["it is immutable", { own: "mine" }, { immutable: true }],
  ])("is saved first if %s", async (_name, texts, more) => {
    byHand("shop", texts, more);
    await make(plan());
    expect(saved()).toEqual([texts]);
    expect(values("shop")).toMatchObject({ ...texts, user: "app" });
    expect(reporter.said).toContainEqual(expect.stringMatching(/^! .* kept in broker-before-1$/));
  });

  test.each([
    ["another made by hand", () => byHand("tools", { password: "second" })],
    ["the original", () => make(plan({ namespaces: ["tools"] }))],
  ])("stops the run if it disagrees with %s", async (_name, prepare) => {
    await prepare();
    byHand("shop", { password: "chosen" });
    writes = [];
    const { message } = await make(plan()).catch((error) => error);
    expect(message).toMatch(/password is to have one value.*do not agree.*\n.*kubectl patch secret broker/);
    expect(message).not.toContain("chosen");
    expect(writes).toEqual([]);
  });

  test("in another namespace is left alone, even if it is a copy of ours", async () => {
    byHand("elsewhere", { password: "unrelated" });
    await make(plan());
    const ours = stored.get("shop/broker");
    store({ ...ours, metadata: { ...ours.metadata, namespace: "copied" } });
    await make(plan());
    expect([values("elsewhere"), values("copied")]).toEqual([{ password: "unrelated" }, values("shop")]);
    expect(values("shop").password).toHaveLength(32);
  });
});

test("a Secret that has an owner is neither changed nor taken as a source", async () => {
  byHand("shop", { password: "theirs" }, { metadata: { ownerReferences: [{ uid: "1" }] } });
  await expect(make(plan())).rejects.toThrow("shop/broker belongs to another object");
  expect(writes).toEqual([]);
});

test("a copy of a Secret of the same name follows it byte for byte, and leaves it alone", async () => {
  store({ metadata: { name: "broker", namespace: "data" }, data: { key: "/wD+" } });
  const copy = (template) =>
    plan({ namespaces: ["shop"], keys: { key: { template } } }, { broker: { namespace: "data" } });
  await make(copy("{broker/key}"));
  expect([stored.get("shop/broker").data, writes]).toEqual([{ key: "/wD+" }, ["POST shop/broker"]]);
  await expect(make(copy("{broker/other}"))).rejects.toThrow(
    "data/broker, which it is composed from, has no key other",
  );
});

test("with a key from the vault, only a template is written, and it goes when the key does", async () => {
  const keys = { password: { generate: 8 }, key: { keyVault: "pay-key" }, both: { template: "{{{{{password}:{key}" } };
  await make(plan({ keys, namespaces: ["shop"] }));
  const text = (value) => `{{ "${encode(value)}" | b64dec }}`;
  const password = text(values("drydock-secrets").password);
  expect(values("shop")).toBeUndefined();
  expect(values("shop", "broker-drydock-template")).toEqual({
    password,
    key: "{{ .kv_pay_key }}",
    both: `${text("{")}${text("{")}${password}${text(":")}{{ .kv_pay_key }}`,
  });
  await make(plan());
  expect(values("shop", "broker-drydock-template")).toBeUndefined();
});

test("a value made by hand is saved before the vault's takes its place", async () => {
  byHand("shop", { key: "by hand" });
  await make(plan({ keys: { key: { keyVault: "pay-key" } } }));
  expect([saved(), values("shop")]).toEqual([[{ key: "by hand" }], { key: "by hand" }]);
});

test("a refusal that echoes the Secret is cut down to who refused", async () => {
  let sent;
  refusal = (body) => {
    sent = body;
    const message = `admission webhook "a.example.com" denied the request: ${JSON.stringify([body, valuesOf(body)])}`;
    return { status: 403, warnings: [message], body: { message } };
  };
  const error = await make(plan()).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(KubeStatusError);
  expect(error.message).toContain('403 admission webhook "a.example.com" denied the request (the full answer');
  const everything = JSON.stringify([error, error.stack, reporter.said]);
  for (const value of [sent.data.password, valuesOf(sent).password]) expect(everything).not.toContain(value);
});
