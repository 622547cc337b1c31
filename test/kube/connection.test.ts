import { existsSync, readFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { connect, createServer } from "node:net";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { KubeClient } from "../../lib/clients/kube/client";
import { selfSignedCertificate } from "../../sandbox/tls";
import { status } from "../support/admission";
import { certificate, listen, serve, TOKEN, writeKubeconfig } from "../support/loopback";
import { scratch, write } from "../support/project";

const open = [];
const keep = (closable) => (open.push(closable), closable);
const variables = { ...process.env };
afterEach(() => {
  open.splice(0).forEach((closable) => closable.close());
  for (const name of ["HTTPS_PROXY", "NO_PROXY", "https_proxy", "no_proxy"]) process.env[name] = variables[name] ?? "";
});

const echo = ({ request }) => ({
  body: { url: request.url, ...request.headers, peer: request.socket.authorized, name: request.socket.servername },
});

async function client({ cluster = () => ({}), user, files = {}, script = echo, options } = {}) {
  const folder = scratch();
  for (const [name, content] of Object.entries(files)) write(folder, name, content);
  const server = keep(await serve(script, options));
  const kubeconfig = await writeKubeconfig(folder, { server: server.url, ...cluster(server) }, user);
  return Object.assign(keep(new KubeClient({ kubeconfig })), { folder: dirname(kubeconfig) });
}

const base64 = (text) => Buffer.from(text).toString("base64");
const mutual = async () => ({ requestCert: true, rejectUnauthorized: false, ca: (await certificate()).cert });

describe("a kubeconfig", () => {
  test("with a token, a path prefix and someone to act as", async () => {
    const kube = await client({
      cluster: ({ url }) => ({ server: `${url}/k8s/c-1/` }),
      user: { token: "abc", as: "ada" },
    });
    expect(await kube.get("/api?x=1")).toMatchObject({
      url: "/k8s/c-1/api?x=1",
      authorization: "Bearer abc",
      "impersonate-user": "ada",
    });
  });

  test("with files beside it", async () => {
    const { cert, key } = await certificate();
    const kube = await client({
      files: { "pki/ca": cert, "pki/key": key, token: "from-file\n" },
      cluster: () => ({ "certificate-authority-data": undefined, "certificate-authority": "pki/ca" }),
      user: { tokenFile: "token", "client-certificate": "pki/ca", "client-key": "pki/key" },
      options: await mutual(),
    });
    expect(await kube.get("/")).toMatchObject({ authorization: "Bearer from-file", peer: true });
  });

  test("with tls-server-name, which is checked", async () => {
    const named = (name) => client({ cluster: () => ({ "tls-server-name": name }) });
    expect(await (await named("cluster.test")).get("/")).toMatchObject({ name: "cluster.test" });
    await expect((await named("other.test")).get("/")).rejects.toMatchObject({ kind: "tls" });
  });

  test("that trusts another authority fails, unless it skips verification", async () => {
    const other = { "certificate-authority-data": base64((await selfSignedCertificate()).cert) };
    await expect((await client({ cluster: () => other })).get("/")).rejects.toMatchObject({ kind: "tls" });
    const insecure = await client({ cluster: () => ({ ...other, "insecure-skip-tls-verify": true }) });
    expect(await insecure.get("/")).toMatchObject({ url: "/" });
  });

  test("with a key that is none fails as TLS", async () => {
    const user = {
      "client-certificate-data": base64((await certificate()).cert),
      "client-key-data": base64("nonsense"),
    };
    await expect((await client({ user })).get("/")).rejects.toMatchObject({ kind: "tls" });
  });

  test.each([`token: ${TOKEN}: [`, "- a list", "clusters: 3\ncurrent-context: a"])(
    "that is broken is refused unquoted: %s",
    (text) => {
      const folder = scratch();
      write(folder, "config", text);
      const refusal = expect.objectContaining({ exitCode: 3, message: expect.not.stringContaining(TOKEN) });
      expect(() => new KubeClient({ kubeconfig: join(folder, "config") })).toThrow(refusal);
    },
  );
});

describe("an exec plugin", () => {
  /** `code` runs with `run` as the number of this invocation, and `issue(status)` to answer. */
  async function plugged(code, rest = {}) {
    const log = join(scratch(), "runs");
    const prelude = `fs.appendFileSync(process.env.LOG, process.pid + "\\n");
      const run = fs.readFileSync(process.env.LOG, "utf8").trim().split("\\n").length;
      const issue = (status) => console.log(JSON.stringify({ status }));`;
    const exec = {
      apiVersion: "v1",
      command: process.execPath,
      args: ["-e", prelude + code],
      env: [{ name: "LOG", value: log }],
      provideClusterInfo: true,
    };
    const runs = () => (existsSync(log) ? readFileSync(log, "utf8").split("\n").filter(Boolean) : []);
    return { kube: await client({ user: { exec }, ...rest }), runs };
  }

  test("runs once for a burst, and is told of the cluster", async () => {
    const { kube, runs } = await plugged(
      `issue({ token: "" + JSON.parse(process.env.KUBERNETES_EXEC_INFO).spec.cluster.server.slice(0, 5) })`,
    );
    const answers = await Promise.all(Array.from({ length: 9 }, () => kube.get("/")));
    expect(answers.map(({ authorization }) => authorization)).toEqual(Array(9).fill("Bearer https"));
    expect(runs()).toHaveLength(1);
  });

  test("may issue a client certificate", async () => {
    const { cert, key } = await certificate();
    const { kube } = await plugged(`issue(${JSON.stringify({ clientCertificateData: cert, clientKeyData: key })})`, {
      options: await mutual(),
    });
    expect(await kube.get("/")).toMatchObject({ peer: true });
  });

  test("is run again before its token expires, and a failure then is ridden out", async () => {
    const { kube } = await plugged(
      `if (run === 2) process.exit(1); issue({ token: "t" + run, expirationTimestamp: new Date(Date.now() + 3600e3) })`,
    );
    const start = Date.now();
    const now = jest.spyOn(Date, "now");
    const tokens = [];
    for (const seconds of [0, 3000, 3560, 3590]) {
      now.mockReturnValue(start + seconds * 1000);
      tokens.push((await kube.get("/")).authorization);
    }
    now.mockRestore();
    expect(tokens).toEqual(["Bearer t1", "Bearer t1", "Bearer t1", "Bearer t3"]);
  });

  test("is run again once after a 401 on a token that used to work", async () => {
    let valid = "Bearer t1";
    const script = ({ request }) => (request.headers.authorization === valid ? {} : status(401, "Unauthorized"));
    const { kube, runs } = await plugged(`issue({ token: "t" + run })`, { script });
    const burst = async () =>
      (await Promise.all([1, 2, 3].map(() => kube.request("GET", "/")))).map((answer) => answer.status);
    expect(await burst()).toEqual([200, 200, 200]);
    valid = "Bearer t2";
    expect(await burst()).toEqual([200, 200, 200]);
    valid = "none";
    expect([...(await burst()), ...(await burst())]).toEqual(Array(6).fill(401));
    expect(runs()).toHaveLength(3);
  });

  test.each([
    ["fails", `console.error("AADSTS700024 expired, Bearer ${TOKEN}"); process.exit(1)`, "AADSTS700024"],
    ["prints a bare token", `console.log("${TOKEN}")`, "no ExecCredential"],
    ["issues a token with a line break", `issue({ token: "${TOKEN}\\nx" })`, "HTTP cannot carry"],
  ])("that %s is reported without the token", async (_name, code, message) => {
    const error = await (await plugged(code)).kube.get("/").catch((thrown) => thrown);
    expect(error).toMatchObject({ kind: "credentials", message: expect.stringContaining(message) });
    expect(error.message).not.toContain(TOKEN);
  });

  test("that is not installed shows its hint", async () => {
    const kube = await client({ user: { exec: { command: "./no-such-plugin", installHint: "get it here" } } });
    await expect(kube.get("/")).rejects.toThrow(/cannot run .*no-such-plugin.*\n +next: get it here/);
  });

  test("that hangs holds up no deadline, and is ended", async () => {
    const { kube, runs } = await plugged(`process.on("SIGTERM", () => {}); setInterval(() => {}, 1000)`);
    const deadline = new AbortController();
    const request = kube.get("/", deadline.signal);
    while (runs().length === 0) await sleep(20);
    deadline.abort(new Error("deadline"));
    await expect(request).rejects.toThrow("deadline");
    kube.close();
    const alive = () =>
      Promise.resolve()
        .then(() => process.kill(Number(runs()[0]), 0))
        .catch(() => false);
    for (let tries = 0; tries < 250 && (await alive()); tries++) await sleep(20);
    expect(await alive()).toBe(false);
  });
});

describe("a proxy", () => {
  // Only the proxies know this name, and they lead it to loopback.
  const behindProxy = ({ port }) => ({ server: `https://cluster.test:${port}` });
  const tunnel = (socket, port) => socket.pipe(connect(port, "127.0.0.1").on("error", () => {})).pipe(socket);
  async function httpProxy(answer = "200 OK") {
    const seen = [];
    const server = createHttpServer().on("connect", (request, socket) => {
      seen.push(request.url);
      socket.write(`HTTP/1.1 ${answer}\r\n\r\n`);
      tunnel(socket, Number(request.url.split(":")[1]));
    });
    return { url: `http://127.0.0.1:${keep(await listen(server)).port}`, seen };
  }

  test("in HTTPS_PROXY is used, though not for loopback", async () => {
    const { url, seen } = await httpProxy();
    Object.assign(process.env, { HTTPS_PROXY: url, https_proxy: url, NO_PROXY: "", no_proxy: "" });
    for (const cluster of [undefined, behindProxy])
      expect(await (await client({ cluster })).get("/")).toMatchObject({ url: "/" });
    expect(seen).toEqual([expect.stringContaining("cluster.test:")]);
  });

  test("in proxy-url that refuses is not taken for the API server", async () => {
    const { url } = await httpProxy("403 Forbidden");
    const kube = await client({ cluster: (server) => ({ ...behindProxy(server), "proxy-url": url }) });
    await expect(kube.request("GET", "/")).rejects.toMatchObject({
      kind: "unreachable",
      message: expect.stringContaining("proxy answered 403"),
    });
  });

  test("that speaks SOCKS resolves the name", async () => {
    const socks = createServer((socket) =>
      socket.once("data", () => {
        socket.write(Buffer.from([5, 0]));
        socket.once("data", (request) => {
          socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
          tunnel(socket, request.readUInt16BE(request.length - 2));
        });
      }),
    );
    const { port } = keep(await listen(socks));
    const kube = await client({
      cluster: (server) => ({ ...behindProxy(server), "proxy-url": `socks5://127.0.0.1:${port}` }),
    });
    expect(await kube.get("/")).toMatchObject({ name: "cluster.test" });
  });
});
