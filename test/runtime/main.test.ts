import { once } from "node:events";
import { createServer } from "node:https";
import { join } from "node:path";
import { selfSignedCertificate } from "../../sandbox/tls";
import { run } from "../support/cli";
import { ROOT, scratch, write } from "../support/project";
import { live } from "./objects";

const STOP = { kind: "stop-databases", pool: "platform", timeoutSeconds: 20 };

/** Runs the built runtime against an API server that answers with `answer(path)`: a status and a body. */
async function runAgainst(task, answer, { otherAuthority = false } = {}) {
  const { cert, key } = await selfSignedCertificate();
  const server = createServer({ cert, key }, (request, response) => {
    const [status, body] = answer(request.url);
    response.writeHead(status).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const authority = otherAuthority ? (await selfSignedCertificate()).cert : cert;
  const cluster = {
    server: `https://127.0.0.1:${server.address().port}`,
    "certificate-authority-data": btoa(authority),
  };
  const folder = scratch();
  const config = {
    clusters: [{ name: "it", cluster }],
    users: [{ name: "it", user: { token: "token" } }],
    contexts: [{ name: "it", context: { cluster: "it", user: "it" } }],
    "current-context": "it",
  };
  write(folder, "kubeconfig", JSON.stringify(config));
  const env = {
    DRYDOCK_TASK: JSON.stringify(task),
    DRYDOCK_CLUSTER: JSON.stringify({ kubeconfig: join(folder, "kubeconfig") }),
  };
  return run(process.execPath, [join(ROOT, "dist", "runtime.cjs")], { env }).finally(() => server.close());
}

test("there is nothing to stop without CloudNativePG, or on a cluster that was made again", async () => {
  expect(await runAgainst(STOP, () => [404, {}])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("there are none"),
  });
  const remade = await runAgainst(STOP, () => [500, {}], { otherAuthority: true });
  expect(remade).toMatchObject({ code: 0, stderr: expect.stringContaining("seems to be gone") });
});

test("a refusal is not taken for a cluster that is gone", async () => {
  expect(await runAgainst(STOP, () => [403, { message: "forbidden" }])).toMatchObject({ code: 1 });
});

test("an outage is waited out until the deadline", async () => {
  const { code, stderr } = await runAgainst({ ...STOP, timeoutSeconds: 0.5 }, () => [503, { message: "restarting" }]);
  expect([code, stderr]).toEqual([4, expect.stringMatching(/timed out.*\s+last seen: .*restarting/)]);
});

test("a restore onto a database that exists is refused, and ends the tasks beside it", async () => {
  const existing = { ...live("Cluster", "main"), apiVersion: "postgresql.cnpg.io/v1" };
  const restored = { ...existing, metadata: { ...existing.metadata, annotations: { "drydock/restored-from": "old" } } };
  const tasks = [
    { kind: "admission", objects: [restored], timeoutSeconds: 900 },
    { kind: "release", namespace: "shop", name: "slow", timeoutSeconds: 900 },
  ];
  const answers = {
    "/apis/postgresql.cnpg.io/v1": [200, { resources: [{ name: "clusters", kind: "Cluster", namespaced: true }] }],
    "/apis/postgresql.cnpg.io/v1/namespaces/shop/clusters/main": [200, existing],
  };
  const { code, stderr } = await runAgainst({ kind: "all", tasks }, (path) => answers[path] ?? [503, {}]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/would not be restored from old.*\s+next: .*new name/)]);
});
