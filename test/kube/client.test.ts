import { HttpsProxyAgent } from "https-proxy-agent";
import { KubeClient } from "../../lib/clients/kube/client";
import { agentFor } from "../../lib/clients/kube/proxy";
import { status } from "../support/admission";
import { serve, writeKubeconfig } from "../support/loopback";
import { scratch } from "../support/project";

const open = [];
afterAll(() => open.forEach((closable) => closable.close()));

/** A server that gives these answers in turn. */
async function client(...answers) {
  const urls = [];
  const server = await serve((exchange) => {
    const answer = answers[urls.push(exchange.request.url) - 1];
    return typeof answer === "function" ? answer(exchange) : answer;
  });
  const kube = new KubeClient({ kubeconfig: await writeKubeconfig(scratch(), { server: server.url }) });
  open.push(server, kube);
  return { kube, urls };
}

const pod = (name, resourceVersion = "1") => ({ metadata: { name, resourceVersion } });
const list = (...names) => ({
  body: {
    kind: "PodList",
    apiVersion: "v1",
    metadata: { resourceVersion: "1" },
    items: names.map((name) => pod(name)),
  },
});
const events = (...pairs) => ({
  body: pairs.map(([type, object]) => `${JSON.stringify({ type, object })}\n`).join(""),
});

test("only `request` returns a refusal, and 404 means absent", async () => {
  const { kube } = await client(
    { ...status(429, "slow down"), retryAfter: 2, warnings: ['a "b"'] },
    status(403, "no"),
    status(404, ""),
    list("a"),
  );
  expect(await kube.request("GET", "/")).toMatchObject({ status: 429, retryAfter: 2, warnings: ['a "b"'] });
  await expect(kube.get("/x")).rejects.toMatchObject({ status: 403, message: "GET /x: 403 no" });
  expect(await kube.get("/")).toBeUndefined();
  expect(await kube.list("/")).toEqual([{ apiVersion: "v1", kind: "Pod", ...pod("a") }]);
});

test("discovery is cached, but a kind that was missing is looked for again", async () => {
  const resources = [
    { name: "clusters/status", kind: "Cluster" },
    { name: "clusters", kind: "Cluster", namespaced: true },
  ];
  const { kube, urls } = await client(status(404, ""), { body: { resources } });
  const object = { apiVersion: "cnpg.io/v1", kind: "Cluster", metadata: { name: "main", namespace: "shop" } };
  await expect(kube.pathOf(object)).rejects.toMatchObject({ status: 404 });
  for (let times = 0; times < 2; times++)
    expect(await kube.pathOf(object)).toBe("/apis/cnpg.io/v1/namespaces/shop/clusters/main");
  expect(urls).toHaveLength(2);
});

test.concurrent("a watch resumes after a clean end, and lists again after 410 or a cut", async () => {
  const { kube, urls } = await client(
    list("a"),
    events(["ADDED", pod("b", "2")], ["BOOKMARK", pod("", "7")]),
    events(["DELETED", pod("a", "8")], ["ERROR", { code: 410, message: "too old" }]),
    list("c"),
    ({ response }) => void response.write('{"type":"ADD', () => response.destroy()),
    list("d"),
  );
  const seen = [];
  const stop = new AbortController();
  await kube.watch(
    "/pods",
    (pods) => seen.push(pods.map(({ metadata }) => metadata.name).join("")) === 5 && stop.abort(),
    stop.signal,
  );
  expect(seen).toEqual(["a", "ab", "b", "c", "d"]);
  expect(urls[2]).toContain("resourceVersion=7");
});

test.concurrent("a watch ends on a refusal, and on an error of its listener", async () => {
  const { signal } = new AbortController();
  await expect((await client(status(403, "no"))).kube.watch("/pods", () => {}, signal)).rejects.toMatchObject({
    status: 403,
  });
  const { kube } = await client(list(), events(["ADDED", pod("a")]));
  const listener = (pods) => {
    if (pods.length > 0) throw new Error("never recovers");
  };
  await expect(kube.watch("/pods", listener, signal)).rejects.toThrow("never recovers");
});

test.each([
  ["https://aks.example.test", "example.test", false],
  ["https://aks.example.test", ".example.test", false],
  ["https://aks.notexample.test", "example.test", true],
  ["https://10.1.2.3", "other.test, 10.0.0.0/8", false],
  ["https://11.1.2.3", "10.0.0.0/8,10.0.0.0/99", true],
])("%s with NO_PROXY=%s is proxied: %s", (server, bypass, proxied) => {
  const proxy = "http://127.0.0.1:1";
  const replaced = jest.replaceProperty(process, "env", { HTTPS_PROXY: proxy, NO_PROXY: bypass });
  const agent = agentFor({ server: new URL(server) }, new AbortController().signal);
  replaced.restore();
  expect(agent instanceof HttpsProxyAgent).toBe(proxied);
});
