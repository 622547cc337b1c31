import { read, said } from "./support";

const DATABASE = "databases: { main: { namespace: data, databases: [orders] } }\n";
const api = (more, namespace = "shop") =>
  `${DATABASE}apps: { api: { namespace: ${namespace}, image: a:1, ${more} } }\n`;
const env = (secret, key) => `env: { X: { secret: ${secret}, key: ${key} } }`;
const template = (text, namespace = "shop") =>
  `${DATABASE}secrets: { s: { namespaces: [${namespace}], keys: { p: { generate: 32 }, t: { template: "${text}" } } } }\n`;
const VAULT = "keyVault: true\nsecrets: { s: { namespaces: [shop], keys: { a: { keyVault: a } } } }\n";
const chart = (name) => `${VAULT}apps: { a: { namespace: a, chart: "oci://r.example.com/${name}", version: 1 } }`;
const pull = (value) =>
  `secrets: { s: { namespaces: [a], type: kubernetes.io/dockerconfigjson, keys: { .dockerconfigjson: ${value} } } }`;
const named = (name) => `${VAULT}apps: { ${name}: { namespace: shop, image: a:1 } }`;

// What is said; a file that draws it, and nothing else; the nearest file that does not.
// prettier-ignore
test.each([
  [/^unknown-name apps.api.env.X: main-orders has no key url; .*"uri"/, api(`database: main/orders, ${env("main-orders", "url")}`), api(`database: main/orders, ${env("main-orders", "uri")}`)],
  [/^unknown-name apps.api.envFrom\[0\]: .*not made in shop; .*database: main\/orders/, api("envFrom: [main-orders]"), api("envFrom: [main-orders], database: main/orders")],
  [/^secret-doubt apps.api.env.X: main-app is not made in shop; compose/, api(`database: main/orders, ${env("main-app", "uri")}`), api(`database: main, ${env("main-app", "uri")}`)],
  [/^secret-doubt apps.api.env.X: the network policy/, api(env("main-app", "pgpass"), "data"), api(`database: main, ${env("main-app", "pgpass")}`, "data")],
  [/^secret-doubt .*template: the \$ before \{p\}/, template("x:${p}@h"), template("x:{p}@h$")],
  [/^secret-doubt .*template: doubled braces/, template("x:{{p}}@h"), template("{{other}}")],
  [/^secret-doubt .*template: .*only in data; write main-rw.data.svc/, template("{main-app/host}"), template("{main-app/host}", "data")],
  [/^invalid-value .*dockerconfigjson: is not JSON/, pull('"user:pw"'), pull("'{ \"auths\": {} }'")],
  [/^app-doubt apps.a.chart: .*already installs external-secrets/, chart("external-secrets"), chart("other")],
  [/^conflict apps.drydock-vault: .*rename the app/, named("drydock-vault"), named("vault")],
  [/^reserved apps.api.namespace/, api("", "drydock-secrets"), api("", "secrets")],
  [/^unknown-name apps.api.dependsOn\[0\]: .*secrets: \[s\]/, VAULT + api("dependsOn: s"), VAULT + api("secrets: s")],
])("%s", (finding, breaking, passing) => {
  expect(said(read(breaking))).toEqual([expect.stringMatching(finding)]);
  expect(said(read(passing))).toEqual([]);
});
