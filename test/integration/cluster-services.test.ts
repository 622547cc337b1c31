import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { parseAllDocuments } from "yaml";
import { ensureTools } from "../../lib/clients/toolchain/install";
import { adjust } from "../../lib/model/adjust";
import { Api } from "../../sandbox/cluster/api";
import { tokenFor } from "../../sandbox/cluster/azure-rbac";
import { chartRepository } from "../../sandbox/cluster/charts";
import { HELD_KINDS } from "../../sandbox/cluster/charts/replaced";
import { Cluster } from "../../sandbox/cluster/cluster";
import { conditionOf, hasCondition } from "../../sandbox/cluster/objects";
import { kubeconfigOf } from "../../sandbox/kubeconfig";
import { listen } from "../../sandbox/loopback";
import { container } from "../sandbox/cluster/objects";
import { scratch } from "../support/project";

const upstream = process.env.DRYDOCK_UPSTREAM_DATA;
const crds = upstream ? ["crds", "crds-services"].map((name) => join(upstream, name)) : undefined;
const folder = scratch();
const closing = new AbortController();
const azure = { pulls: false, trusts: false, values: {} };
let releases = [];
let cluster, api, helm;

const object = (apiVersion, kind, name, rest = {}, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: "default", ...metadata },
  ...rest,
});
const live = async (wanted) => api.get(await api.pathOf(wanted));
const change = async (wanted, patch) => api.patch(await api.pathOf(wanted), patch);

async function until(read, expected) {
  for (const deadline = Date.now() + 40_000; ; await sleep(100)) {
    try {
      return expect({ value: await read() }).toMatchObject({ value: expected });
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

const becomes = (wanted, expected) => until(() => live(wanted), expected);
const reports = (wanted, expected) => until(async () => conditionOf(await live(wanted), "Ready"), expected);
const admitted = (wanted) => until(() => api.apply(wanted), {});

function warnsOf({ metadata: { name } }, text) {
  const events = () => api.list(`/api/v1/namespaces/default/events?fieldSelector=involvedObject.name%3D${name}`);
  return until(async () => (await events()).map(({ message }) => message).join("\n"), expect.stringContaining(text));
}

function pods(app, spec = {}) {
  const labels = { app };
  return {
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [container()], ...spec } },
  };
}

beforeAll(async () => {
  const [{ bin }, tools] = [await ensureTools(), await ensureTools("helm")];
  cluster = await Cluster.start({
    directory: join(folder, "cluster"),
    bin,
    crds,
    location: "eastus2",
    accessDelaySeconds: 0,
    azure: {
      mayPull: () => azure.pulls,
      signIn: () => {
        if (!azure.trusts) throw new Error("AADSTS700213");
        return "principal";
      },
      readSecret: (_principal, _url, name) => azure.values[name],
    },
  });
  cluster.setAdmins(["admin"]);
  const { server, certificateAuthorityData } = cluster;
  const token = tokenFor("admin");
  api = new Api({ server, certificateAuthorityData, token });
  const config = kubeconfigOf([{ name: "test", server, certificateAuthorityData }], { name: "admin", user: { token } });
  writeFileSync(join(folder, "kubeconfig"), JSON.stringify(config), { mode: 0o600 });

  const charts = await listen(createServer(chartRepository({ crds, releasesOf: () => releases })), closing.signal);
  helm = async (verb, name, chart, version, ...flags) => {
    const args = [verb, name, chart, "--repo", `http://${charts}/${chart}/${version}`, ...flags];
    const env = { HOME: folder, KUBECONFIG: join(folder, "kubeconfig") };
    return (await promisify(execFile)(join(tools.bin, "helm"), args, { env })).stdout;
  };
  await becomes(object("v1", "ServiceAccount", "default"), { kind: "ServiceAccount" });
});

afterAll(async () => {
  closing.abort();
  api?.close();
  await cluster?.stop();
});

test("an image is refused until the kubelet is granted its registry", async () => {
  const pod = object("v1", "Pod", "pull", { spec: { containers: [container({ image: "own.azurecr.io/app:1" })] } });
  await api.apply(pod);
  const waiting = { reason: "ImagePullBackOff", message: expect.stringContaining("401 Unauthorized") };
  await becomes(pod, { status: { containerStatuses: [{ state: { waiting } }] } });
  azure.pulls = true;
  await reports(pod, { status: "True" });
});

test("a Job completes or fails, and an autoscaler holds its least number of pods", async () => {
  const job = (name, command) => {
    const spec = { restartPolicy: "Never", containers: [container({ command: [command] })] };
    return object("batch/v1", "Job", name, { spec: { backoffLimit: 0, template: { spec } } });
  };
  const scaled = object("apps/v1", "Deployment", "scaled", { spec: pods("scaled") });
  const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "scaled" };
  const scaler = object("autoscaling/v2", "HorizontalPodAutoscaler", "scaled", {
    spec: { minReplicas: 3, maxReplicas: 9, scaleTargetRef },
  });
  for (const each of [job("good", "true"), job("bad", "false"), scaled, scaler]) await api.apply(each);
  await until(async () => hasCondition(await live(job("good")), "Complete"), true);
  await until(async () => hasCondition(await live(job("bad")), "Failed"), true);
  await becomes(scaled, { status: { readyReplicas: 3 } });
});

test("a claim grows while it is mounted, and a retained disk goes only when its policy says so", async () => {
  const size = (storage) => ({ resources: { requests: { storage } } });
  const volumeClaimTemplates = [
    { metadata: { name: "data" }, spec: { accessModes: ["ReadWriteOnce"], ...size("1Gi") } },
  ];
  const set = object("apps/v1", "StatefulSet", "queue", { spec: { ...pods("queue"), volumeClaimTemplates } });
  const claim = object("v1", "PersistentVolumeClaim", "data-queue-0");
  await api.apply(set);
  await becomes(set, { status: { readyReplicas: 1 } });
  await change(claim, { spec: size("2Gi") });
  await becomes(claim, { status: { capacity: { storage: "2Gi" } } });

  await api.remove(set);
  await becomes(object("v1", "Pod", "queue-0"), undefined);
  await change(claim, { spec: size("3Gi") });
  await becomes(claim, { status: { capacity: { storage: "2Gi" }, conditions: [{ type: "FileSystemResizePending" }] } });

  const disk = { apiVersion: "v1", kind: "PersistentVolume", metadata: { name: (await live(claim)).spec.volumeName } };
  await change(disk, { spec: { persistentVolumeReclaimPolicy: "Retain" } });
  await api.remove(claim);
  await becomes(disk, { spec: { capacity: { storage: "3Gi" } }, status: { phase: "Released" } });
  await change(disk, { spec: { persistentVolumeReclaimPolicy: "Delete" } });
  await becomes(disk, undefined);
});

describe("External Secrets", () => {
  const API = "external-secrets.io/v1";
  const azurekv = {
    authType: "WorkloadIdentity",
    vaultUrl: "https://kv.vault.azure.net",
    tenantId: "tenant",
    serviceAccountRef: { name: "reader" },
  };
  const store = object(API, "SecretStore", "vault", { spec: { provider: { azurekv } } });
  const data = [{ secretKey: "key", remoteRef: { key: "payments" } }];
  const external = object(API, "ExternalSecret", "broker", { spec: { secretStoreRef: { name: "vault" }, data } });
  const secret = object("v1", "Secret", "broker");
  const force = (wanted, value) => change(wanted, { metadata: { annotations: { "force-sync": value } } });

  test("makes a Secret once it can sign in and the value is there, which lets a pod start", async () => {
    const pod = object("v1", "Pod", "reader", {
      spec: { containers: [container()], volumes: [{ name: "broker", secret: { secretName: "broker" } }] },
    });
    await api.apply(pod);
    await helm(
      "install",
      "external-secrets",
      "external-secrets",
      "2.9.0",
      "-n",
      "external-secrets",
      "--create-namespace",
    );
    await api.apply(
      object("v1", "ServiceAccount", "reader", {}, { annotations: { "azure.workload.identity/client-id": "client" } }),
    );
    await admitted(store);
    await admitted(external);
    await reports(store, { status: "False", reason: "InvalidProviderConfig" });
    await warnsOf(store, "AADSTS700213");
    await warnsOf(pod, 'secret "broker" not found');

    azure.trusts = true;
    await reports(store, { status: "True", reason: "Valid" });
    await force(external, "1");
    await warnsOf(external, "(key: payments), err: Secret does not exist");
    await reports(external, { status: "False", reason: "SecretSyncedError" });

    azure.values.payments = "one";
    await force(external, "2");
    await reports(external, { status: "True", reason: "SecretSynced" });
    await becomes(secret, { data: { key: btoa("one") } });
    await reports(pod, { status: "True" });
  });

  test("puts back a Secret that was changed, and refuses an ExternalSecret that reads nothing", async () => {
    await change(secret, { data: { key: btoa("edited") } });
    await becomes(secret, { data: { key: btoa("one") } });
    await expect(api.apply(object(API, "ExternalSecret", "empty", { spec: {} }))).rejects.toThrow(
      "either data or dataFrom",
    );
  });

  test("cannot be called from inside a strict mesh, not even to delete", async () => {
    const namespace = "external-secrets";
    const strict = object(
      "security.istio.io/v1",
      "PeerAuthentication",
      "strict",
      { spec: { mtls: { mode: "STRICT" } } },
      { namespace },
    );
    await api.patch(`/api/v1/namespaces/${namespace}`, { metadata: { labels: { "istio.io/rev": "asm-1-30" } } });
    await api.apply(strict);
    const deletion = async () => (await api.request("DELETE", `${await api.pathOf(external)}?dryRun=All`)).body.message;
    await until(deletion, expect.stringContaining("failed calling webhook"));
    await api.remove(strict);
    await until(deletion, undefined);
    await api.remove(external);
    await becomes(external, undefined);
  });
});

test("Elasticsearch and Kibana turn green only while their operator runs", async () => {
  const version = "8.15.2";
  const search = object("elasticsearch.k8s.elastic.co/v1", "Elasticsearch", "logs", {
    spec: { version, nodeSets: [{ name: "all", count: 2 }] },
  });
  const kibana = object("kibana.k8s.elastic.co/v1", "Kibana", "logs", {
    spec: { version, count: 1, elasticsearchRef: { name: "logs" } },
  });
  await helm("install", "elastic-operator", "eck-operator", "3.3.0", "--set", "replicaCount=0");
  for (const each of [search, kibana]) await admitted(each);
  expect((await live(search)).status).toBeUndefined();

  await change(object("apps/v1", "StatefulSet", "elastic-operator"), { spec: { replicas: 1 } });
  await becomes(search, { status: { health: "green", availableNodes: 2 } });
  await becomes(kibana, { status: { health: "green" } });
  await becomes(object("v1", "Secret", "logs-es-elastic-user"), { data: { elastic: expect.any(String) } });
  await becomes(object("v1", "Service", "logs-kb-http"), { spec: { ports: [{ port: 5601 }] } });
});

test("a replaced chart holds what the file patches, and serves the kinds that come after it", async () => {
  const inPod = (spec) => ({ spec: { template: { spec } } });
  const server = {
    name: "server",
    livenessProbe: { httpGet: { path: "/live" } },
    volumeMounts: [{ name: "data", mountPath: "/data" }],
  };
  const patches = [
    {
      kind: "StatefulSet",
      name: "cache-master",
      merge: inPod({ containers: [server], initContainers: [{ name: "chown", args: ["-R"] }] }),
    },
    { kind: "Deployment", merge: inPod({ containers: [{ readinessProbe: { exec: { command: ["ping"] } } }] }) },
    { kind: "Service", name: "cache-console", merge: { spec: { ports: [{ name: "web", appProtocol: "http" }] } } },
    { kind: "Deployment", merge: inPod({ containers: [{ name: "metrics", $patch: "delete" }] }) },
    ...HELD_KINDS.map((kind) => ({ kind, merge: { metadata: { labels: { patched: "yes" } } } })),
  ];
  const policy = object("example.com/v1", "CachePolicy", "one", { spec: {} });
  const kinds = [{ apiVersion: policy.apiVersion, kind: policy.kind, readyWhen: { "status.phase": "Running" } }];
  const service = { name: "cache", port: 6379 };
  releases = [
    { namespace: "default", name: "cache", service, patches, serviceAccount: "cache", hasPool: false, kinds },
  ];

  const rendered = parseAllDocuments(await helm("template", "cache", "redis", "1.0.0", "--include-crds")).map((each) =>
    each.toJS(),
  );
  const objects = adjust(rendered, { patch: patches, identity: { serviceAccount: "cache", clientId: "client" } });
  for (const each of objects) await api.apply({ ...each, metadata: { namespace: "default", ...each.metadata } });
  await becomes(object("apps/v1", "StatefulSet", "cache-master"), { status: { readyReplicas: 1 } });
  await becomes(object("apps/v1", "Deployment", "cache"), { status: { readyReplicas: 1 } });
  await admitted(policy);
  await becomes(policy, { status: { phase: "Running" } });

  const unlisted = parseAllDocuments(await helm("template", "other", "redis", "1.0.0")).map((each) => each.get("kind"));
  expect(unlisted.sort()).toEqual(["Deployment", "Service"]);
});
