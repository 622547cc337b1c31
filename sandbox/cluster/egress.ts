import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer as createProxy } from "node:http";
import { createServer as createTlsServer, type Server } from "node:https";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Duplex } from "node:stream";
import { json } from "node:stream/consumers";
import { selfSignedCertificate, type Certificate } from "../tls";

export type WebhookCall = { path: string; connection: object };

/** Answers one of the API server's reviews. Throwing drops the connection, as a webhook that is down does. */
export type Webhook<Review> = (review: Review, call: WebhookCall) => object | Promise<object>;

/** The smallest limit on a socket's path among the systems that the sandbox runs on. */
const SOCKET_PATH_LIMIT = 103;

/**
 * The far end of the API server's egress selector. Every connection that the API server makes arrives on one Unix
 * socket and is answered in this process, whatever address it asked for, so none can leave the machine.
 */
export class Egress {
  private readonly webhooks = new Map<string, Webhook<never>>();
  private readonly connections = new Set<Duplex>();
  private readonly proxy = createProxy();
  private readonly tls: Server;

  private constructor(
    private readonly socket: string,
    certificate: Certificate,
  ) {
    this.tls = createTlsServer({ ...certificate, keepAliveTimeout: 0 }, (request, response) => {
      const { hostname, pathname: path } = new URL(request.url ?? "", `https://${request.headers.host}`);
      const webhook = this.webhooks.get(hostname) ?? this.webhooks.get(path);
      if (!webhook) return void request.socket.destroy();
      json(request)
        .then((review) => webhook(review as never, { path, connection: request.socket }))
        .then((answer) => response.setHeader("content-type", "application/json").end(JSON.stringify(answer)))
        .catch(() => request.socket.destroy());
    });
    this.proxy.on("connect", (_request, connection: Duplex) => {
      this.connections.add(connection);
      connection.on("error", () => connection.destroy()).on("close", () => this.connections.delete(connection));
      connection.write("HTTP/1.1 200 OK\r\n\r\n");
      this.tls.emit("connection", connection);
    });
  }

  static async listen(directory: string, certificate: Certificate): Promise<Egress> {
    const fits = (folder: string): boolean => Buffer.byteLength(`${folder}/egress-XXXXXX/socket`) <= SOCKET_PATH_LIMIT;
    const folder = mkdtempSync(join([directory, tmpdir()].find(fits) ?? "/tmp", "egress-"));
    const egress = new Egress(join(folder, "socket"), certificate);
    await once(egress.proxy.listen(egress.socket), "listening");
    return egress;
  }

  /** For `--egress-selector-config-file`. With `cluster` alone, webhooks given by URL would still be dialled. */
  get configuration(): object {
    const connection = { proxyProtocol: "HTTPConnect", transport: { uds: { udsName: this.socket } } };
    return {
      apiVersion: "apiserver.k8s.io/v1beta1",
      kind: "EgressSelectorConfiguration",
      egressSelections: ["cluster", "controlplane"].map((name) => ({ name, connection })),
    };
  }

  servePath<Review>(path: string, webhook: Webhook<Review>): void {
    this.webhooks.set(path, webhook);
  }

  /** Serves a Service's name, and returns the `caBundle` that trusts it. */
  async serveHost<Review>(host: string, webhook: Webhook<Review>): Promise<string> {
    const certificate = await selfSignedCertificate([host]);
    this.tls.addContext(host, certificate);
    this.webhooks.set(host, webhook);
    return Buffer.from(certificate.cert).toString("base64");
  }

  close(): void {
    for (const connection of this.connections) connection.destroy();
    this.proxy.close();
    rmSync(dirname(this.socket), { recursive: true, force: true });
  }
}
