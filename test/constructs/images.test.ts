import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { TerraformVariable } from "cdktf";
import { ImageApp } from "../../constructs/kubernetes/image-app";
import { ImageJob } from "../../constructs/kubernetes/image-job";
import { NapPool } from "../../constructs/kubernetes/nap-pool";
import { Secret } from "../../constructs/kubernetes/secret";
import { AWKWARD_FILES, mountedBytes } from "../support/files";
import { project, write } from "../support/project";
import { synth, synthOwn } from "../support/synth";

const IMAGE = { namespace: "shop", image: "example.com/api:1" };
const cluster = { kubeconfig: "kubeconfig" };

/** The software layer of an environment with the app `api`. */
function deployed(settings, { files = {}, ...others } = {}) {
  const folder = project({ dev: { ...others, apps: { ...others.apps, api: { ...IMAGE, ...settings } } } });
  for (const [name, bytes] of Object.entries(files)) write(folder, name, bytes);
  return synth(undefined, undefined, folder).software;
}

function own(Kind, props) {
  return synthOwn((stack) => {
    new HelmProvider(stack, "helm");
    const pool = new NapPool(stack, "pool", { cluster, name: "p" });
    new Kind(stack, "api", { cluster, name: "api", pool, ...IMAGE, ...props(stack) });
  });
}

const templateOf = (stack, kind = "Deployment") => stack.object(kind).spec.template;
const containerOf = (stack, kind) => templateOf(stack, kind).spec.containers[0];

describe("ports", () => {
  const stats = { port: 8125, protocol: "udp" };

  test("are named in the container and the Service, with the protocol that Istio reads", () => {
    const stack = deployed({ ports: { web: 8080, rpc: { port: 9090, protocol: "grpc" }, stats } });
    expect(containerOf(stack).ports).toEqual([
      { name: "web", containerPort: 8080 },
      { name: "rpc", containerPort: 9090 },
      { name: "stats", containerPort: 8125, protocol: "UDP" },
    ]);
    expect(stack.object("Service").spec.ports).toEqual([
      { name: "web", port: 8080, targetPort: 8080 },
      { name: "rpc", port: 9090, targetPort: 9090, appProtocol: "grpc" },
      { name: "stats", port: 8125, targetPort: 8125, protocol: "UDP" },
    ]);
  });

  test.each([
    [
      "gRPC, by connecting",
      { ports: { rpc: { port: 9090, protocol: "grpc" }, web: 80 } },
      { tcpSocket: { port: 9090 } },
    ],
    ["UDP, on the next port", { ports: { stats, web: 80 } }, { tcpSocket: { port: 80 } }],
    [
      "TLS, over HTTPS",
      { ports: { web: { port: 8443, protocol: "tls" } }, healthPath: "/ok" },
      { httpGet: { path: "/ok", port: 8443, scheme: "HTTPS" } },
    ],
  ])("a first port is probed: %s", (_name, settings, handler) => {
    expect(containerOf(deployed(settings)).livenessProbe).toEqual({ ...handler, periodSeconds: 10, timeoutSeconds: 3 });
  });

  test("UDP alone is not probed", () => {
    expect(containerOf(deployed({ ports: { stats } })).livenessProbe).toBeUndefined();
  });
});

describe("files", () => {
  const mounted = (content, path = "/etc/api/a") => deployed({ files: { [path]: "./a" } }, { files: { a: content } });

  test("keep their bytes, and plain text stays readable", () => {
    const names = Object.keys(AWKWARD_FILES);
    const stack = deployed({ files: Object.fromEntries(names.map((n) => [`/${n}`, n])) }, { files: AWKWARD_FILES });
    const map = stack.object("ConfigMap");
    expect(mountedBytes(templateOf(stack).spec, map)).toEqual(
      Object.fromEntries(names.map((name) => [`/${name}`, AWKWARD_FILES[name]])),
    );
    expect(Object.keys(map.data).map((key) => key.split("-")[1])).toEqual(["empty", "templates", "unicode"]);
    expect(stack.block("helm_release.app-api").values[0]).not.toMatch(/[$%]\{/);
  });

  test("restart the pods when they change, and only then", () => {
    const before = templateOf(mounted("one"));
    expect(templateOf(mounted("one"))).toEqual(before);
    expect(templateOf(mounted("two"))).not.toEqual(before);
  });

  test("get valid keys of their own, whatever their paths", () => {
    const paths = ["/a/b", "/a-b", "/a b", "/ü/..x", `/${"long/".repeat(60)}x`];
    const stack = deployed({ files: Object.fromEntries(paths.map((path) => [path, "a"])) }, { files: { a: "x" } });
    expect(Object.keys(stack.object("ConfigMap").data)).toEqual(
      paths.map(() => expect.stringMatching(/^\d[-.\w]{1,252}$/)),
    );
  });

  test("only a script is executable", () => {
    const mode = (content) => templateOf(mounted(content)).spec.volumes[0].configMap.items[0].mode;
    expect([mode("#!/bin/sh\n"), mode("# a comment\n")]).toEqual([0o755, 0o644]);
  });
});

test("limits may lie above requests, and envFrom keeps its order", () => {
  const stack = deployed({ cpu: { request: "100m", limit: "1" }, memory: { request: "1Gi" }, envFrom: ["b", "a"] });
  expect(containerOf(stack)).toMatchObject({
    resources: { requests: { cpu: "100m", memory: "1Gi" }, limits: { cpu: "1", memory: "1Gi" } },
    envFrom: [{ secretRef: { name: "b" } }, { secretRef: { name: "a" } }],
  });
});

test("a range scales on the app's own container, and leaves the pods as they were", () => {
  const stack = deployed({ replicas: { min: 1, max: 9, cpu: 50 } });
  expect(stack.object("HorizontalPodAutoscaler").spec).toMatchObject({
    scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "api" },
    minReplicas: 1,
    maxReplicas: 9,
    metrics: [{ containerResource: { container: "api", name: "cpu", target: { averageUtilization: 50 } } }],
  });
  expect(templateOf(stack)).toEqual(templateOf(deployed({ replicas: 4 })));
});

test("an identity reaches the service account and the pods, but no selector", () => {
  const stack = deployed({ identity: true });
  expect(stack.object("ServiceAccount", "api").metadata.annotations).toEqual({
    "azure.workload.identity/client-id": expect.stringMatching(/^\$\{data\..*client_id\}$/),
  });
  expect(templateOf(stack).metadata.labels["azure.workload.identity/use"]).toBe("true");
  expect(stack.object("Deployment").spec.selector).toEqual(deployed({}).object("Deployment").spec.selector);
});

test("a secret is waited for, and a new definition of it restarts the pods", () => {
  const withKey = (user, namespaces) =>
    deployed({ envFrom: ["s"] }, { secrets: { s: { keys: { user }, namespaces } } });
  const stack = withKey("a");
  expect(stack.upstream("helm_release.app-api")).toContainEqual(expect.stringContaining("secret"));
  expect(templateOf(withKey("a", ["other"]))).toEqual(templateOf(stack));
  expect(templateOf(withKey("b"))).not.toEqual(templateOf(stack));
});

test("a database in another namespace gives the credentials of the one that is named", () => {
  const databases = { main: { namespace: "data", databases: ["orders"] } };
  const { env } = containerOf(deployed({ database: "main/orders" }, { databases }));
  expect(env).toContainEqual({
    name: "DATABASE_URL",
    valueFrom: { secretKeyRef: { name: "main-orders", key: "uri" } },
  });
});

test("volumes make one pod with its disks, a group that may write to them, and a headless Service", () => {
  const stack = deployed({ volumes: { "/data": "2Gi" } });
  const { spec } = stack.object("StatefulSet");
  expect(stack.object("Deployment")).toBeUndefined();
  expect(spec).toMatchObject({ replicas: 1, serviceName: "api-headless", podManagementPolicy: "Parallel" });
  expect(spec.template.spec).toMatchObject({
    securityContext: { fsGroup: 1000, seccompProfile: { type: "RuntimeDefault" } },
    containers: [{ volumeMounts: [{ name: spec.volumeClaimTemplates[0].metadata.name, mountPath: "/data" }] }],
  });
  expect(stack.object("Service", "api-headless").spec.clusterIP).toBe("None");
  expect(stack.object("Service", "api")).toEqual(deployed({}).object("Service", "api"));
  expect(stack.upstream("helm_release.app-api")).toContain("terraform_data.app-api_volumes");
});

test("a patch comes before the transform, and turns the strict dry run on", () => {
  const patch = [{ kind: "Deployment", merge: { spec: { minReadySeconds: 5 } } }];
  const transform = ({ kind, spec }) => void (kind === "Deployment" && (spec.minReadySeconds *= 2));
  expect(own(ImageApp, () => ({ patch, transform })).object("Deployment").spec.minReadySeconds).toBe(10);
  const kinds = (stack) => stack.task("app-api_preflight").tasks.map(({ kind }) => kind);
  expect(kinds(deployed({ patch }))).toContain("admission");
});

describe("a job", () => {
  const JOB = { job: true, files: { "/a": "a" }, envFrom: ["s"] };
  const USUAL = { files: { a: "one" }, secrets: { s: { keys: { user: "a" } } } };
  const jobOf = (settings, others) => deployed({ ...JOB, ...settings }, { ...USUAL, ...others }).object("Job");
  const usual = jobOf();

  test("can finish in the mesh, says why it failed, and is neither probed nor served", () => {
    const stack = deployed({ job: true });
    expect(stack.values("app-api").objects.map(({ kind }) => kind)).toEqual(["ServiceAccount", "Job"]);
    expect(templateOf(stack, "Job")).toMatchObject({
      metadata: { annotations: { "sidecar.istio.io/nativeSidecar": "true" } },
      spec: { restartPolicy: "Never", containers: [{ terminationMessagePolicy: "FallbackToLogsOnError" }] },
    });
    expect(Object.keys(containerOf(stack, "Job")).filter((key) => /probe|port/i.test(key))).toEqual([]);
    expect(stack.task("app-api_healthy")).toMatchObject({ kind: "job", namespace: "shop", name: "api" });
  });

  test("keeps its name from one release of drydock to the next, or every user's would run again", () => {
    expect(usual.metadata.name).toBe("api-1f7977c7");
  });

  test.each([
    ["image", { image: "example.com/api:2" }],
    ["args", { args: ["again"] }],
    ["env", { env: { A: "b" } }],
    ["files", {}, { files: { a: "two" } }],
    ["patch", { patch: [{ kind: "Job", name: "api", merge: { spec: { backoffLimit: 0 } } }] }],
    ["patch of its files", { patch: [{ kind: "ConfigMap", merge: { data: { "0-a": "two" } } }] }],
  ])("runs again for a new %s", (_name, settings, others = {}) => {
    expect(jobOf(settings, others).metadata.name).not.toBe(usual.metadata.name);
  });

  test.each([
    ["timeout", { timeout: "30m" }],
    ["Istio revision", {}, { cluster: { istioRevisions: ["asm-1-30"] } }],
    ["place in the mesh", {}, { namespaces: { shop: { mesh: false } } }],
    ["dependency", { dependsOn: ["first"] }, { apps: { first: IMAGE } }],
    ["definition of a secret", {}, { secrets: { s: { keys: { user: "b" } } } }],
  ])("stays as it is for a new %s", (_name, settings, others = {}) => {
    expect(jobOf(settings, others)).toEqual(usual);
  });

  test("is named by Terraform where only Terraform knows its spec", () => {
    const stack = own(ImageJob, (scope) => ({ args: [new TerraformVariable(scope, "to", {}).stringValue] }));
    const [, local] = /^api-\$\{substr\(sha256\(local\.(\w+)\), 0, 8\)\}$/.exec(stack.object("Job").metadata.name);
    expect(stack.json.locals[local]).toContain('"args":["${var.to}"]');
  });
});

test("a schedule is in UTC, never overlaps, and labels its runs so that status finds them", () => {
  const { metadata, spec } = deployed({ schedule: "0 1 * * *" }).object("CronJob");
  expect(metadata.name).toBe("api");
  expect(spec).toMatchObject({ schedule: "0 1 * * *", timeZone: "Etc/UTC", concurrencyPolicy: "Forbid" });
  expect(spec.jobTemplate).toEqual({
    metadata: { labels: metadata.labels },
    spec: deployed({ job: true }).object("Job").spec,
  });
});

test.each([
  [() => ({ port: 80, ports: { web: { port: 80 } } }), "both port and ports"],
  [() => ({ ports: { Web_UI: { port: 80 } } }), "Web_UI cannot name a port"],
  [() => ({ cpu: "2", limits: { cpu: "1" } }), "cpu limit 1 is below the request 2"],
  [() => ({ name: "a".repeat(53), volumes: { "/data": "1Gi" } }), "StatefulSet has at most 52"],
  [() => ({ autoscale: { max: 1 } }), "cannot scale from 2 to 1"],
  [() => ({ volumes: { "/data": "1Gi" } }), "volumes need a keeper"],
  [() => ({ files: { "/a": "no-such-file" } }), "its files cannot be used"],
  [() => ({ patch: [{ kind: "Job", merge: {} }] }), "own/api: patch[0] matches no Job"],
  [() => ({ patch: [{ kind: "Service", merge: { metadata: { name: "b" } } }] }), "patch turned v1 Service shop/api"],
  [
    (scope) => ({ secrets: [new Secret(scope, "s", { cluster, name: "s", namespaces: ["b"], keys: { a: "b" } })] }),
    "where the Secret s is not made",
  ],
])("the construct refuses props that cannot work (%#)", (props, message) => {
  expect(() => own(ImageApp, props)).toThrow(message);
});

test.each([
  [{ schedule: "nightly" }, "is not a cron schedule"],
  [{ schedule: "0 0 31 2 *" }, "is not a cron schedule"],
  [{ schedule: "0 1 * * *", name: "a".repeat(53) }, "CronJob has at most 52"],
  [{ limits: { memory: "64Mi" } }, "memory limit 64Mi is below the request 128Mi"],
])("a job refuses %j", (props, message) => {
  expect(() => own(ImageJob, () => props)).toThrow(message);
});
