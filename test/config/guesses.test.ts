import { strictSchema } from "../../lib/config/schema/json-schema";
import { keysUnder } from "../../lib/config/schema/reference-page";
import { read } from "./support";

const onApp = (key) => read(`apps: { api: { namespace: shop, image: a:1, ${key}: x } }`).findings;

test.each([
  ["cron", "`schedule`"],
  ["ingress", "`host`"],
  ["resources", "`cpu` and `memory`"],
  ["batch", "`job: true`"],
  ["environment", "`env`"],
  ["depends_on", '"dependsOn"'],
  ["replicaCount", "`replicas`"],
  ["hpa", "`replicas: { min, max, cpu }`"],
  ["serviceAccountName", "`identity`"],
  ["imagePullPolicy", "`patch`"],
  ["persistence", "`volumes`"],
  ["name", "the entry's own key"],
  ["imgae", '"image"'],
  ["replica", '"replicas"'],
  ["shedule", '"schedule"'],
  ["volume", '"volumes"'],
])("%s on an app points to %s", (key, advice) => {
  expect(onApp(key)).toEqual([expect.objectContaining({ rule: "unknown-key", fix: expect.stringContaining(advice) })]);
});

test.each(["cost", "post", "sort", "match", "chat-room", "hostNetwork", "serviceType", "portal", "cool", "fields"])(
  "%s is only like a key, so none is suggested",
  (key) => {
    expect(onApp(key).map(({ fix }) => fix)).toEqual([
      expect.stringMatching(/^use one of image, .*readyWhen; or remove it$/),
    ]);
  },
);

test.each([
  ["registry: x", "`registries`"],
  ["services: {}", "`apps`"],
  ["keyVault: my-vault", "{ id:"],
  ["secrets: { a: { namespaces: [a], user: b, password: { generate: 32 } } }", "`keys`"],
  ["secrets: { a: { namespaces: [a], key: { b: c } } }", '"keys"'],
  ["databases: { main: { namespace: a, replicas: 2 } }", "`instances`"],
  ["namespaces: { a: { istio: false } }", "`mesh`"],
  ["secrets: { a: { namespaces: [a], stringData: { b: c } } }", "`keys`"],
  ["apps: { a: { namespace: a, image: a:1, identity: { roles: [{ role: Reader, scope: x }] } } }", "`on`"],
])("%s points to %s, in one finding", (text, advice) => {
  expect(read(text).findings.map(({ fix }) => fix)).toEqual([expect.stringContaining(advice)]);
});

test("advice on an app names a key that the file has", () => {
  const keys = keysUnder(strictSchema(), "").map(({ key }) => key.split(".").at(-1));
  for (const guess of ["cron", "tls", "grpc", "mounts", "wait", "links", "helm", "repo", "valueFiles", "sidecar"]) {
    expect(keys).toContain(/`(\w+)/.exec(onApp(guess)[0].fix)[1]);
  }
});

test.each([
  ["envFrom: [{ secretRef: { name: s } }]", "envFrom: [broker]"],
  ["volumes: { /data: { size: 8Gi } }", "/var/lib/data: 8Gi"],
  ["database: [main/orders, main]", "name one"],
  ["job: { retries: 3 }", "`patch`"],
  ["replicas: 2-10", "{ min: 2, max: 10 }"],
  ["replicas: { minReplicas: 2, maxReplicas: 4 }", "`min` and `max`"],
  ["ports: { web: { port: 443, protocol: https } }", "tls for HTTPS"],
  ["env: { X: { keyVault: key } }", "under `secrets`"],
  ["env: { X: { valueFrom: { secretKeyRef: {} } } }", "`secret` and `key`"],
  ["patch: [{ op: add, path: /a, value: 1 }]", "`merge`"],
  ["patch: [{ kind: Service, merge: { metadata: { name: b } } }]", "change those instead"],
  ["timeZone: Europe/Oslo", "UTC"],
])("%s on an app is one finding, which says %s", (text, advice) => {
  const { findings } = read(`apps: { api: { namespace: shop, image: a:1, ${text} } }`);
  expect(findings.map(({ fix }) => fix)).toEqual([expect.stringContaining(advice)]);
});
