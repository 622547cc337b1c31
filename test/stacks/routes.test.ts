import { Ingress } from "../../index";
import { read, said } from "../config/support";
import { synth } from "../support/synth";

const app = (namespace, path, host = "shop.example.com") => ({ namespace, image: "a:1", host, path });
const dns = { zone: "example.com", resourceGroup: "dns" };
const findings = (apps) => said(read(`apps: ${JSON.stringify(apps)}`));

test("apps on one host share a listener and a certificate, and each has a route for its paths", () => {
  const apps = { web: app("shop"), api: app("shop", ["/v2/", "/api"]), search: app("data", "/search") };
  const { objects, object } = synth({ apps, dns }).software;
  expect(objects.filter(({ kind }) => kind === "Certificate").map(({ spec }) => spec.dnsNames)).toEqual([
    ["shop.example.com"],
  ]);
  const [, secure, ...others] = object("Gateway").spec.listeners;
  expect(others).toEqual([]);
  expect(secure.allowedRoutes.namespaces.selector).toEqual({
    matchExpressions: [{ key: "kubernetes.io/metadata.name", operator: "In", values: ["data", "shop"] }],
  });
  const prefixes = (name) =>
    object("HTTPRoute", name).spec.rules[0].matches?.map(({ path }) => `${path.type} ${path.value}`);
  expect(["web", "api", "search"].map(prefixes)).toEqual([
    undefined,
    ["PathPrefix /api", "PathPrefix /v2"],
    ["PathPrefix /search"],
  ]);
  for (const name of Object.keys(apps))
    expect(object("HTTPRoute", name).spec.parentRefs[0].sectionName).toBe(secure.name);
});

test("apps that share the zone's apex share its ExternalDNS", () => {
  const { addresses } = synth({
    dns,
    apps: { a: app("shop", "/a", dns.zone), b: app("shop", "/b", dns.zone) },
  }).software;
  expect(addresses.filter((address) => /^helm_release.*apex/.test(address))).toHaveLength(1);
});

test.each([
  ["one path", "/api", "/api"],
  ["one path, but for a closing slash", "/api", ["/x", "/api/"]],
  ["the whole host, and its root", undefined, "/"],
])("two apps on %s are refused, naming both", (_name, first, second) => {
  expect(findings({ a: app("shop", first), b: app("data", second) })).toEqual([
    expect.stringMatching(/^conflict apps.b.path: shop.example.com\/(api)? is also apps.a.(path|host) \(line 7\)/),
  ]);
});

test("a longer prefix, or another host, is no clash", () => {
  expect(
    findings({ a: app("shop", "/api"), b: app("shop", "/api/v2"), c: app("shop", "/api", "b.example.com") }),
  ).toEqual([]);
});

test.each(["api", "/api/*", "/a//b", "/a/../b", "/a?b=c", "/a#b", "/a%2Fb", "/é"])("%s is no prefix", (path) => {
  expect(findings({ a: app("shop", [path]) })).toEqual([expect.stringMatching(/^invalid-value apps.a.path\[0\]/)]);
});

test("a path needs a host", () => {
  expect(findings({ a: { namespace: "shop", image: "a:1", path: "/a" } })).toEqual([
    expect.stringMatching(/^no-effect apps.a.path/),
  ]);
});

test("the construct refuses a shared path too", () => {
  const site = { host: "a.example.com", paths: ["/a"], namespace: "shop", service: "a", port: 80 };
  const sites = ["a", "b"].map((name) => ({ ...site, name }));
  const add = ({ software }) => new Ingress(software, "own", { cluster: software.cluster, sites });
  expect(() => synth({}, add)).toThrow("a and b both claim a.example.com/a");
});

test("a namespace outside the mesh has no sidecars and no strict policy, and is still behind the gate", () => {
  const apps = { a: { namespace: "tools", image: "a:1" }, b: { namespace: "shop", image: "a:1" } };
  const { objects, object, task } = synth({ apps, namespaces: { tools: { mesh: false }, spare: {} } }).software;
  const of = (wanted) => objects.filter(({ kind }) => kind === wanted).map(({ metadata }) => metadata);
  expect(of("Namespace").map(({ name, labels }) => [name, Boolean(labels)])).toEqual([
    ["shop", true],
    ["spare", true],
    ["tools", false],
  ]);
  expect(of("PeerAuthentication").map(({ namespace }) => namespace)).toEqual(["shop", "spare"]);
  expect(task("gate").namespaces).toEqual(["shop", "spare", "tools"]);
  // So that leaving the mesh restarts the pods.
  expect(["a", "b"].map((name) => Boolean(object("Deployment", name).spec.template.metadata.annotations))).toEqual([
    false,
    true,
  ]);
});

test("a misspelt or reserved namespace is found", () => {
  const file = (name) =>
    said(read(`namespaces: { ${name}: { mesh: false } }\napps: { a: { namespace: tools, image: a:1 } }`));
  expect(file("tool")).toEqual([expect.stringMatching(/^unused-namespace namespaces.tool: .*"tools"/)]);
  expect(file("kube-system")).toEqual([expect.stringMatching(/^reserved namespaces.kube-system/)]);
  expect(file("other")).toEqual([]);
});

test("a namespace that is only given a Secret is made, and stays out of the mesh", () => {
  const { objects } = synth({ secrets: { shared: { namespaces: ["theirs"], keys: { a: "b" } } } }).software;
  expect(objects.map(({ kind, metadata }) => [kind, metadata.name, metadata.labels])).toContainEqual([
    "Namespace",
    "theirs",
    undefined,
  ]);
  expect(objects.filter(({ kind }) => kind === "PeerAuthentication")).toEqual([]);
});

test("External Secrets' namespace is the file's own until a key needs the operator", () => {
  const own = "apps: { eso: { namespace: external-secrets, image: a:1 } }\n";
  expect(said(read(own))).toEqual([]);
  expect(said(read(`${own}keyVault: true\nsecrets: { a: { namespaces: [a], keys: { b: { keyVault: c } } } }`))).toEqual(
    [expect.stringMatching(/^reserved apps.eso.namespace/)],
  );
});
