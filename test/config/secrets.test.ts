import { modelOf } from "../../lib/model/model";
import { parseTemplate } from "../../lib/model/secrets";
import { clean, read, said } from "./support";

const secret = (keys, more = "") => `secrets:\n  s: { namespaces: [shop], keys: { ${keys} }${more} }\n`;
const app = (keys) => `apps:\n  api: { namespace: shop, image: "a:1", ${keys} }\n`;
const BROKER = "secrets:\n  broker: { namespaces: [shop], keys: { user: app, password: { generate: 32 } } }\n";
const MAIN = "databases:\n  main: { namespace: data, databases: [order_book] }\n";
const OWN_VAULT = `keyVault: { id: /subscriptions/${"9".repeat(8)}-9999-9999-9999-${"9".repeat(12)}/resourceGroups/rg/providers/Microsoft.KeyVault/vaults/kv-own }\n`;

test.each([
  ["a{b}c", ["a", { key: "b" }, "c"]],
  ["{other/tls.key}", [{ secret: "other", key: "tls.key" }]],
  ["{{{a}}}", ["{", { key: "a" }, "}"]],
  ["{{a}}", ["{", "a", "}"]],
  ["${a}", ["$", { key: "a" }]],
  ["${TfToken[TOKEN.7]}{a}", ["${TfToken[TOKEN.7]}", { key: "a" }]],
  ["", []],
  ...["{", "a}", "{}", "{ a }", "{a/b/c}", '{"a":1}'].map((text) => [text, undefined]),
])("the template %s", (text, pieces) => expect(parseTemplate(text)).toEqual(pieces));

test("a secret is where its apps are, and needs the vault only if a vault's value reaches it", () => {
  const { secrets, operators } = modelOf(
    clean(`keyVault: true
secrets:
  root: { keys: { key: { keyVault: k }, user: app } }
  near: { keys: { a: { template: "{root/key}" } } }
  far: { namespaces: [tools], keys: { b: { template: "{c}" }, c: { template: "{near/a}" } } }
  plain: { keys: { d: { template: "{root/user}" } } }
${app("envFrom: [far], env: { D: { secret: plain, key: d } }")}`),
  );
  expect(secrets.map(({ name, namespaces, vault, reads }) => [name, namespaces, vault, reads])).toEqual([
    ["root", [], true, []],
    ["near", [], true, ["root"]],
    ["far", ["shop", "tools"], true, ["near"]],
    ["plain", ["shop"], false, ["root"]],
  ]);
  expect(operators).toEqual(["external-secrets"]);
});

test.each([
  [secret("a: {}"), /^missing-key secrets.s.keys.a: has no value/],
  [secret("a: { generat: 32 }"), /^unknown-key .*did you mean "generate"/],
  [secret("a: { generate: 32, template: x }"), /^conflict secrets.s.keys.a: has generate and template/],
  [secret(""), /^missing-key secrets.s.keys: has no key/],
  [secret("a: { keyVault: k }"), /^missing-key secrets.s.keys.a.keyVault: .*no vault; add `keyVault: true`/],
  [OWN_VAULT, /^secret-doubt keyVault: no key is read/],
  [secret('a: { template: "{b" }'), /^invalid-value secrets.s.keys.a.template: has a brace/],
  [secret('user: x, a: { template: "{usr}" }'), /^unknown-name .*s has no key usr; did you mean "user"/],
  [secret('a: { template: "{constructor}" }'), /^unknown-name .*s has no key constructor/],
  [secret('a: { template: "{constructor/a}" }'), /^unknown-name .*constructor is neither/],
  [MAIN + secret('a: { template: "{main-order_book/uri}" }'), /^unknown-name .*did you mean "main-order-book"/],
  [MAIN + secret('a: { template: "{main-app/pasword}" }'), /^unknown-name .*did you mean "password"/],
  [secret('a: { template: "{a}" }'), /^cycle secrets.s.keys.a: .*s\/a -> s\/a/],
  [secret('a: { template: "{b}" }, b: { template: "{s/a}" }'), /^cycle .*s\/a -> s\/b -> s\/a/],
  [
    `${secret('a: { template: "{t/b}" }, c: x')}  t: { keys: { b: y, d: { template: "{s/c}" } } }`,
    /^cycle secrets.t: .*s -> t -> s; move the keys/,
  ],
  [secret("DB_PASSWORD: hunter2"), /^secret-in-file secrets.s.keys.DB_PASSWORD/],
  [secret("apiKey: { template: hunter2 }"), /^secret-in-file/],
  [secret('url: "amqp://app:hunter2@broker"'), /^secret-in-file secrets.s.keys.url/],
  [secret('user: x, url: "amqp://{user}@broker"'), /^secret-doubt secrets.s.keys.url: is plain text/],
  [secret("tls.crt: x", ", type: kubernetes.io/tls"), /^missing-key secrets.s.type: .*the key tls.key/],
  [secret("user: x", ", type: kubernetes.io/basic-auth"), /^missing-key .*username or password/],
  [secret("a: x", ", type: tls"), /^secret-doubt .*did you mean "kubernetes.io\/tls"/],
  [secret("a: x", ", type: opaque"), /^secret-doubt .*did you mean "Opaque"/],
  [secret("a: x", ", type: kubernetes.io/service-account-token"), /^reserved secrets.s.type/],
  [secret(`a: ${"x".repeat(33000)}`), /^limit secrets.s.keys: holds more than 32 KiB/],
  ["secrets:\n  s: { keys: { a: x } }", /^secret-doubt secrets.s: nothing uses it/],
  ["secrets:\n  s: { namespaces: [drydock-secrets], keys: { a: x } }", /^reserved secrets.s.namespaces/],
  ["secrets:\n  s: { namespaces: [kube-system], keys: { a: x } }", /^reserved secrets.s.namespaces\[0\]/],
  ["secrets:\n  s-drydock-template: { namespaces: [shop], keys: { a: x } }", /^reserved secrets.s-drydock-template/],
  [`${MAIN}secrets:\n  main-app: { namespaces: [shop], keys: { a: x } }`, /^conflict secrets.main-app/],
  [BROKER + app("secrets: [brokr]"), /^unknown-name apps.api.secrets\[0\]: .*did you mean "broker"/],
  [MAIN + app("secrets: [main-order-book]"), /^unknown-name .*`database: main\/order_book`/],
  [BROKER + app("env: { A: { secret: broker, key: pasword } }"), /^unknown-name apps.api.env.A.key: .*"password"/],
  [BROKER + app("env: { A: { secret: brokre, key: user } }"), /^secret-doubt apps.api.env.A.secret: .*"broker"/],
  [BROKER + app("envFrom: [brokers]"), /^secret-doubt apps.api.envFrom\[0\]: .*"broker"/],
  [BROKER + app("imagePullSecrets: [broker]"), /^conflict apps.api.imagePullSecrets\[0\]: .*dockerconfigjson/],
  [
    MAIN + secret('a: { template: "{main-app/uri}" }') + app("envFrom: [s]"),
    /^secret-doubt apps.api: .*`database: main`/,
  ],
])("one finding: %#", (text, finding) => {
  const findings = said(read(text));
  expect(findings).toEqual([expect.stringMatching(finding)]);
  expect(findings.join()).not.toContain("hunter2");
});

test.each([
  ["a vault that is still to be filled", "keyVault: true"],
  ["keys that only sound sensitive", secret('bypass: x, token-url: y, SECRET_NAME: z, password: ""')],
  ["JSON as plain text", secret(`config: '{"a": {"b": 1}}'`)],
  ["a type of one's own", secret("a: x", ", type: example.com/licence")],
  ["a password in a URL, by reference", secret('p: { generate: 16 }, url: { template: "amqp://app:{p}@broker" }')],
  ["Secrets that something else makes", BROKER + app("envFrom: [broker-tls], env: { A: { secret: other, key: k } }")],
  ["a client", MAIN + secret('a: { template: "{main-order-book/uri}" }') + app("envFrom: [s], database: main")],
])("no finding: %s", (_name, text) => expect(said(read(text))).toEqual([]));
