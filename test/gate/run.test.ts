import { once } from "node:events";
import { createServer } from "node:net";
import { runTask } from "../../lib/runtime/tasks";
import {
  admitted,
  AZURE_RBAC,
  byWebhook,
  CONVERGED,
  IMAGES,
  KUBERNETES_RBAC,
  status,
  UNEXEMPTED,
} from "../support/admission";
import { drydock } from "../support/cli";
import { recorder } from "../support/context";
import { runGateOn } from "../support/gate";
import { listen, questionIn, serve, TOKEN, writeKubeconfig } from "../support/loopback";
import { scratch } from "../support/project";

const servers = [];

afterAll(() => servers.forEach((server) => server.close()));

async function cluster(script) {
  const server = await serve(script);
  servers.push(server);
  return { kubeconfig: await writeKubeconfig(scratch(), { server: server.url }) };
}

const answering = (world) => (exchange) => world(questionIn(exchange));
const gate = ({ kubeconfig }, ...flags) =>
  drydock(scratch(), ["gate", "--kubeconfig", kubeconfig, "--namespace", "shop", ...flags]);

describe("a server that denies the control properly cannot pass the subjects with", () => {
  const POD = '{"kind":"Pod","metadata":{"name":"a"}}';
  const flood = (response) => {
    const write = () => void (response.destroyed || response.write(" ".repeat(65536), () => setImmediate(write)));
    write();
  };
  const hostile = {
    silence: () => {},
    "headers and then silence": ({ response }) => response.writeHead(201).flushHeaders(),
    "an endless body": ({ response }) => flood(response.writeHead(201)),
    "a whole object in a cut stream": ({ response }) =>
      void response.writeHead(201).write(POD, () => response.destroy()),
    "half an object": ({ response }) => void response.writeHead(201).end(POD.slice(0, 20)),
    "a sign-in page": () => ({ status: 200, body: "<html>Sign in</html>" }),
    "no body": ({ response }) => void response.writeHead(204).end(),
    "bytes that are not HTTP": ({ request }) => void request.socket.end("\0\xff\r\n\r\n"),
    "a reset": ({ request }) => void request.socket.destroy(),
    "another protocol": ({ request }) =>
      void request.socket.write("HTTP/1.1 101 x\r\nUpgrade: y\r\nConnection: upgrade\r\n\r\n"),
    "a message that is no text": () => ({ status: 503, body: { kind: "Status", message: { toString: 1 } } }),
    "JSON nested without end": () => ({ status: 503, body: "[".repeat(100_000) + "]".repeat(100_000) }),
    "a wait of a year": () => ({ status: 429, body: "later", retryAfter: 3e7 }),
  };
  // Started together, since each takes until the deadline.
  const reports = {};
  beforeAll(() => {
    process.setMaxListeners(0);
    for (const [name, misbehave] of Object.entries(hostile)) {
      reports[name] = cluster((exchange) =>
        (questionIn(exchange).control ? answering(CONVERGED) : misbehave)(exchange),
      ).then((target) => runGateOn(target, { namespaces: ["shop"], timeoutSeconds: 1 }).catch((error) => error));
    }
  });
  test.each(Object.keys(hostile))("%s", async (name) => {
    expect(await reports[name]).toMatchObject({ verdict: "timeout", cause: "unavailable" });
  });
});

describe("drydock gate", () => {
  test.concurrent("does not pass on a first look when the server then falls silent", async () => {
    let requests = 0;
    const target = await cluster((exchange) => (requests++ < 12 ? CONVERGED(questionIn(exchange)) : undefined));
    expect(await gate(target, "--timeout", "1s")).toMatchObject({
      code: 4,
      stderr: expect.stringContaining("no usable answer"),
    });
  });

  test.concurrent("passes a converged cluster that sheds every third request", async () => {
    let requests = 0;
    const shed = { status: 429, body: "Too many requests", retryAfter: 0 };
    const target = await cluster((exchange) => (++requests % 3 === 0 ? shed : CONVERGED(questionIn(exchange))));
    expect(await gate(target, "--timeout", "30s")).toMatchObject({ code: 0 });
  });

  test.concurrent("takes a sign-in plugin that hangs with it when it is interrupted", async () => {
    const plugin = createServer();
    const { port, close } = await listen(plugin);
    servers.push({ close });
    const exec = {
      command: process.execPath,
      args: ["-e", `net.connect(${port}, "127.0.0.1").write("" + process.ppid)`],
    };
    const ended = gate({
      kubeconfig: await writeKubeconfig(scratch(), { server: `https://127.0.0.1:${port}` }, { exec }),
    });
    const [socket] = await once(plugin, "connection");
    process.kill(Number(String(await once(socket, "data"))), "SIGINT");
    await once(socket, "close");
    expect(await ended).toMatchObject({ signal: "SIGINT" });
  });

  test.concurrent("passes by dry runs alone, and reports as JSON", async () => {
    const requests = new Set();
    const target = await cluster((exchange) => {
      requests.add(`${exchange.request.method} ${exchange.request.url}`);
      return CONVERGED(questionIn(exchange));
    });
    const { code, stdout, stderr } = await gate(target, "--json");
    expect([code, stderr]).toEqual([0, expect.stringContaining("✓ gate: passed")]);
    expect(JSON.parse(stdout)).toMatchObject({
      verdict: "pass",
      cause: "converged",
      evidence: { bursts: 2 },
      timings: { requests: 27 },
    });
    expect([...requests].sort()).toEqual([
      "POST /api/v1/namespaces/shop/pods?dryRun=All",
      "POST /apis/batch/v1/namespaces/shop/jobs?dryRun=All",
    ]);
  });

  test.concurrent("says what it waits for, once, and at the deadline points to infra-access", async () => {
    const { code, stdout, stderr } = await gate(await cluster(answering(UNEXEMPTED)), "--timeout", "3s", "--json");
    expect(code).toBe(4);
    expect(stderr.match(/waiting for the probe exemption .* so far, .* left/g)).toHaveLength(1);
    expect(stderr).toMatch(/last answer: 403 .*\n +likely cause: infra-access.*\n +next: /);
    expect(JSON.parse(stdout).timings.waited).toEqual({ exemption: expect.any(Number) });
  });

  test.concurrent("fails on a final refusal without waiting for the other answers", async () => {
    const target = await cluster((exchange) => (questionIn(exchange).kind === "Job" ? byWebhook(IMAGES) : undefined));
    const { code, stdout } = await gate(target, "--json");
    expect(code).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({ cause: "denied", evidence: { answers: [{ asked: "job" }] } });
  });

  test.concurrent("does not print a token that the server echoes", async () => {
    const { code, output } = await gate(
      await cluster(({ request }) => status(403, `no: ${request.headers.authorization}`)),
      "--json",
    );
    expect([code, output]).toEqual([1, expect.stringContaining("no: Bearer [redacted]")]);
    expect(output).not.toContain(TOKEN);
  });

  test.concurrent("fails, rather than times out, on a port that never speaks TLS", async () => {
    const server = await listen(createServer((socket) => socket.destroy()));
    servers.push(server);
    const kubeconfig = await writeKubeconfig(scratch(), { server: `https://127.0.0.1:${server.port}` });
    expect(await gate({ kubeconfig }, "--timeout", "1s")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("cannot reach"),
    });
  });

  test.concurrent.each([
    [["--timeout", "20"], "with its unit"],
    [["--timeout", "9999h"], "at most a week"],
    [["--namespace", "a,b"], "not a namespace"],
    [["--context", "other"], 'no context "other"'],
    [["--image", "db"], "needs a digest or a tag"],
  ])("refuses %j", async (flags, message) => {
    const target = await cluster(answering(CONVERGED));
    expect(await gate(target, ...flags)).toMatchObject({ code: 3, stderr: expect.stringContaining(message) });
  });
});

describe("the wait for access", () => {
  const waitForAccessOn = (target, timeoutSeconds) => runTask({ kind: "access", timeoutSeconds }, target, recorder());

  test.concurrent("outlasts Azure RBAC, also when a yes is followed by a no", async () => {
    const script = [AZURE_RBAC, admitted({ kind: "Namespace" }), AZURE_RBAC];
    let requests = 0;
    await waitForAccessOn(await cluster(() => script[requests++] ?? script[1]), 60);
    expect(requests).toBe(1 + 5 + 5);
  });

  test.concurrent.each([
    ["names the role and the layer", AZURE_RBAC, 1, /RBAC Cluster Admin, which infra-access grants/],
    ["does not wait for Kubernetes RBAC", KUBERNETES_RBAC, 600, /forbids the request/],
  ])("%s", async (_name, answer, seconds, message) => {
    const failure = waitForAccessOn(await cluster(() => answer), seconds);
    await expect(failure).rejects.toMatchObject({ exitCode: 1, message: expect.stringMatching(message) });
  });
});
