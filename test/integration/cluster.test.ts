import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { admissionRule, webhookConfiguration } from "../../sandbox/cluster/admission";
import { Api } from "../../sandbox/cluster/api";
import { tokenFor } from "../../sandbox/cluster/azure-rbac";
import { Cluster } from "../../sandbox/cluster/cluster";
import { conditionOf, isReady, ZONE, type Manifest, type Node, type Pod } from "../../sandbox/cluster/objects";
import { ensureTools } from "../../lib/clients/toolchain/install";
import { container, nodePool, ON_POOL, zoneSpread } from "../sandbox/cluster/objects";

let root: string;
let cluster: Cluster;
let api: Api;

function signIn(user: string): Api {
  const { server, certificateAuthorityData } = cluster;
  return new Api({ server, certificateAuthorityData, token: tokenFor(user) });
}

async function eventually(check: () => Promise<void>): Promise<void> {
  for (const deadline = Date.now() + 40_000; ; await sleep(100)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

function deployment(name: string, replicas: number, spec: object): Manifest {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [container()], ...spec } };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name, namespace: "default" },
    spec: { replicas, selector: { matchLabels: labels }, template },
  };
}

const podsOf = (app: string) => api.list<Pod>(`/api/v1/namespaces/default/pods?labelSelector=app%3D${app}`);
const nodesOf = (pool: string) => api.list<Node>(`/api/v1/nodes?labelSelector=karpenter.sh/nodepool%3D${pool}`);
const nodeClass = { apiVersion: "karpenter.azure.com/v1beta1", kind: "AKSNodeClass", metadata: { name: "work" } };

beforeAll(async () => {
  root = mkdtempSync(join(tmpdir(), "drydock-"));
  // Too long a path for a Unix socket.
  const directory = join(root, "d".repeat(110));
  const { bin } = await ensureTools();
  const crds = process.env.DRYDOCK_UPSTREAM_DATA && join(process.env.DRYDOCK_UPSTREAM_DATA, "crds");
  cluster = await Cluster.start({
    directory,
    bin,
    crds,
    location: "eastus2",
    accessDelaySeconds: 0,
    policyDelaySeconds: 0,
  });
  cluster.setAdmins(["admin"]);
  cluster.setPolicy({ assigned: true, probesExempt: false, excludedNamespaces: [] });
  api = signIn("admin");
  await eventually(async () => void (await api.apply({ ...nodeClass, spec: {} })));
  await api.apply(nodePool());
});

afterAll(async () => {
  api?.close();
  await cluster?.stop();
  rmSync(root, { recursive: true, force: true });
});

test("a user without the role is refused in Azure's words", async () => {
  const stranger = signIn("stranger");
  await expect(stranger.list("/api/v1/namespaces")).rejects.toThrow("does not have access to the resource in Azure");
  stranger.close();
});

test("not even an admin may write to a system namespace, or run a privileged pod", async () => {
  const pod = (namespace: string, extra: object): Manifest => ({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "p", namespace },
    spec: { containers: [{ ...container(), ...extra }] },
  });
  const refusal = async (object: Manifest) => JSON.stringify((await api.dryRun(object)).body);
  await eventually(async () => {
    expect(await refusal(pod("kube-system", {}))).toContain("aks-managed-protect-system-namespaces");
    expect(await refusal(pod("default", { securityContext: { privileged: true } }))).toContain("baseline-privileged");
    expect(await refusal(pod("default", { securityContext: { capabilities: { add: ["NET_ADMIN"] } } }))).toContain(
      "baseline-capabilities",
    );
    expect((await api.dryRun(pod("default", {}))).status).toBe(201);
  });
});

test("pods spread over the zones of their pool, and one without the toleration stays Pending", async () => {
  await api.apply(deployment("spread", 3, { ...ON_POOL, topologySpreadConstraints: [zoneSpread("spread", 3)] }));
  await api.apply(deployment("intolerant", 1, { nodeSelector: ON_POOL.nodeSelector }));
  await eventually(async () => expect((await podsOf("spread")).filter(isReady)).toHaveLength(3));

  const nodes = await nodesOf("work");
  const zones = (await podsOf("spread")).map(
    ({ spec }) => nodes.find(({ metadata }) => metadata.name === spec.nodeName)?.metadata.labels?.[ZONE],
  );
  expect(zones.sort()).toEqual(["eastus2-1", "eastus2-2", "eastus2-3"]);
  expect(nodes).toHaveLength(3);
  expect((await podsOf("intolerant")).map((pod) => conditionOf(pod, "PodScheduled")?.reason)).toEqual([
    "Unschedulable",
  ]);
  expect(await nodesOf("default")).toEqual([]);
});

test("a disruption budget holds the drain of a deleted pool, and the nodes hold their class", async () => {
  const budget = {
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: { name: "spread", namespace: "default" },
    spec: { minAvailable: 2, selector: { matchLabels: { app: "spread" } } },
  };
  await api.apply(budget);
  await api.remove(nodePool());
  await api.remove(nodeClass);
  await eventually(async () => expect(await nodesOf("work")).toHaveLength(2));
  // Long enough for several more evictions to be tried.
  await sleep(1500);
  expect((await podsOf("spread")).filter(isReady)).toHaveLength(2);
  expect(await api.get(await api.pathOf(nodeClass))).toBeDefined();

  await api.remove(budget);
  await eventually(async () => expect(await api.get(await api.pathOf(nodeClass))).toBeUndefined());
  expect(await nodesOf("work")).toEqual([]);
});

test("the API server does not dial the address that a webhook names", async () => {
  let connections = 0;
  const listener = createServer((socket) => socket.destroy(void connections++)).listen(0, "127.0.0.1");
  await once(listener, "listening");
  const url = `https://127.0.0.1:${(listener.address() as AddressInfo).port}/`;
  const webhook = { name: "own.example.com", clientConfig: { url }, rules: [admissionRule([""], ["configmaps"])] };
  try {
    await api.apply(webhookConfiguration("Validating", "own", [webhook]));
    await eventually(async () => {
      const answer = await api.dryRun({
        apiVersion: "v1",
        kind: "ConfigMap",
        metadata: { name: "c", namespace: "default" },
      });
      expect(JSON.stringify(answer.body)).toContain("failed calling webhook");
    });
    expect(connections).toBe(0);
  } finally {
    listener.close();
  }
});

test("objects and stand-ins outlive a restart of the API server", async () => {
  await cluster.restartApiServer();
  expect(await podsOf("intolerant")).toHaveLength(1);
  await api.apply(deployment("later", 1, {}));
  await eventually(async () => expect((await podsOf("later")).filter(isReady)).toHaveLength(1));
});
