import { createHash } from "node:crypto";
import { scratch, write } from "../support/project";
import { HEAD, readBytes, said } from "./support";

const folder = scratch();
write(folder, "config/a.json", "{}");
write(folder, "key.pem", "-----BEGIN EC PRIVATE KEY-----\n");
write(folder, "crlf.sh", "#!/bin/sh\r\ntrue\r\n");
write(folder, "marked.sh", "\ufeff#!/bin/sh\n");
write(folder, "plain.sh", "#!/bin/sh\nprintf '\r\n'\n");
write(folder, "long.txt", "a".repeat(300 * 1024));
write(folder, "huge.txt", "a".repeat(600 * 1024));
write(folder, "noise.bin", createHash("shake256", { outputLength: 200 * 1024 }).digest());

const image = (more) => `{ namespace: shop, image: a:1, ${more} }`;
const findings = (text) => said(readBytes(HEAD + text, folder));
const ofApp = (more, name = "api") => findings(`apps: { ${name}: ${image(more)} }\n`);
const port = (number, protocol) => `{ port: ${number}, protocol: ${protocol} }`;
const patch = (target) => `patch: [{ ${target}, merge: { metadata: { labels: { a: b } } } }]`;

test.each([
  ["port: 80, ports: { web: 80 }", "conflict apps.api.port: apps.api.ports"],
  ["ports: { a: 80, b: 80 }", "conflict apps.api.ports.b: 80 is also apps.api.ports.a"],
  ["ports: { a: 80, b: 15090 }", "reserved apps.api.ports.b: Istio's sidecar"],
  [`host: a.example.com, ports: { a: ${port(53, "udp")}, b: 80 }`, "conflict apps.api.host: the gateway"],
  [`host: a.example.com, ports: { a: ${port(443, "tls")} }`, "conflict apps.api.host: the gateway"],
  [`healthPath: /ok, ports: { a: ${port(90, "grpc")} }`, "conflict apps.api.healthPath: a probe"],
  [`healthPath: /ok, ports: { a: ${port(53, "udp")} }`, "conflict apps.api.healthPath: a probe"],
  [`host: a.example.com, ports: { a: ${port(5672, "tcp")} }`, "conflict apps.api.host: the gateway"],
  ["host: a.example.com, ports: { https: 8443 }", "app-doubt apps.api.ports.https: by its name"],
  ["host: a.example.com, ports: { tcp-x: 80 }", "takes this port for tcp"],
  ["files: { /a: crlf.sh }", "app-doubt apps.api.files./a: this script has Windows line endings"],
  ["files: { /a: marked.sh }", "this script has a byte-order mark"],
  ["job: true, patch: [{ kind: Job, merge: { spec: { ttlSecondsAfterFinished: 0 } } }]", "app-doubt apps.api.patch[0]"],
  ["cpu: { request: 2, limit: 500m }", "conflict apps.api.cpu.limit: the limit 500m is below"],
  ["memory: { request: 1Gi, limit: 1G }", "conflict apps.api.memory.limit"],
  ["replicas: { min: 3, max: 2 }", "conflict apps.api.replicas.max"],
  ["job: true, schedule: '0 1 * * *'", "conflict apps.api.job"],
  ["job: true, host: a.example.com", "no-effect apps.api.host"],
  ["job: true, port: 15000", "no-effect apps.api.port"],
  ["job: true, replicas: { min: 1, max: 2 }", "no-effect apps.api.replicas"],
  ["job: true, volumes: { /data: 1Gi }", "no-effect apps.api.volumes"],
  ["schedule: '0 1 * * *', ports: { a: 80 }", "no-effect apps.api.ports"],
  ["schedule: '0 1 * * *', healthCommand: [ok]", "no-effect apps.api.healthCommand"],
  ["files: { /a: ./none }", "unknown-name apps.api.files./a: ./none does not exist"],
  ["files: { /a: ./config }", "unknown-name apps.api.files./a: ./config is not a file"],
  ["files: { /a: ./key.pem/b }", "unknown-name apps.api.files./a: ./key.pem/b"],
  ["files: { /a: ./huge.txt }", "limit apps.api.files./a: ./huge.txt has 600 KiB"],
  ["files: { /a: ./long.txt, /b: ./long.txt }", "limit apps.api.files: these take 600 KiB,"],
  ["files: { /a: ./noise.bin }", "KiB even compressed"],
  ["files: { /a: ./key.pem }", "secret-in-file apps.api.files./a"],
  ["files: { /a: config/a.json, /a/b: config/a.json }", "conflict apps.api.files./a/b"],
  ["files: { /a: config/a.json }, volumes: { /a: 1Gi }", "conflict apps.api.volumes./a"],
  ["volumes: { /proc/a: 1Gi }", "reserved apps.api.volumes./proc/a"],
  [`volumes: { /a: 1Gi }, ${patch("kind: Deployment")}`, "unknown-name apps.api.patch[0]: matches no Deployment"],
  [patch("kind: Service, name: web"), "matches no Service web; there is Service api"],
  [`port: none, ${patch("kind: Service")}`, "matches no Service"],
  // What could not be read draws no second finding.
  ["ports: { a: x, b: y }", "invalid-value", 2],
  ["cpu: { request: much, limit: 1m }", "invalid-value apps.api.cpu.request"],
  ["replicas: { min: 3 }", "missing-key apps.api.replicas.max"],
  ["files: { /a: /etc/a }", "invalid-value apps.api.files./a"],
  [patch("kind: deployment"), "invalid-value apps.api.patch[0].kind"],
])("{ %s } draws a finding", (more, expected, count = 1) => {
  expect(ofApp(more)).toEqual(Array(count).fill(expect.stringContaining(expected)));
});

test.each([
  `ports: { dns: ${port(53, "udp")}, dns-tcp: 53 }, healthPath: /ok`,
  `host: a.example.com, ports: { rpc: ${port(90, "grpc")} }`,
  "files: { /data/a: config/a.json, /data/ab: long.txt }, volumes: { /data: 1Gi, /data/logs: 1Gi }",
  `host: a.example.com, ports: { https: ${port(80, "http")}, tcp-x: 81 }`,
  "files: { /a: plain.sh }",
  "job: true, port: none",
  "job: false, schedule: '0 1 * * *'",
  "replicas: { min: 2, max: 2 }, cpu: { request: 1, limit: 1000m }",
  `job: true, ${patch("kind: Job, name: api")}`,
  `files: { /a: config/a.json }, ${patch("kind: ConfigMap")}`,
  `volumes: { /a: 1Gi }, ${patch("kind: Service, name: api-headless")}`,
  `replicas: { min: 1, max: 2 }, ${patch("kind: HorizontalPodAutoscaler")}`,
])("{ %s } is accepted", (more) => {
  expect(ofApp(more)).toEqual([]);
});

test("outside the mesh, the sidecar's ports are free", () => {
  expect(findings(`namespaces: { shop: { mesh: false } }\napps: { api: ${image("port: 15000")} }\n`)).toEqual([]);
});

test.each(["schedule: '0 1 * * *'", "volumes: { /a: 1Gi }"])("with %s, a name has 52 characters", (more) => {
  expect(ofApp(more, "a".repeat(52))).toEqual([]);
  expect(ofApp(more, "a".repeat(53))).toEqual([expect.stringContaining("has at most 52 characters")]);
});

test("no app may have the name of a headless Service", () => {
  expect(findings(`apps: { a: ${image("volumes: { /a: 1Gi }")}, a-headless: ${image("")} }\n`)).toEqual([
    expect.stringContaining("conflict apps.a-headless: this is also the name of a Service of apps.a"),
  ]);
});
