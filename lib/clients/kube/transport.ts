import { setMaxListeners } from "node:events";
import { type Agent, type ClientRequest, type IncomingMessage, request as httpRequest } from "node:http";
import { request as httpsRequest } from "node:https";
import { TLSSocket } from "node:tls";
import { parseJson } from "../../records";
import { Credentials } from "./credentials";
import { KubeConnectionError, type KubeResponse } from "./errors";
import type { Credential } from "./exec-plugin";
import type { Connection } from "./kubeconfig";
import { agentFor } from "./proxy";

export interface RequestOptions {
  /** Sent as JSON. */
  readonly body?: unknown;
  /** @default application/json */
  readonly contentType?: string;
  /** When it fires, the request rejects with its reason. */
  readonly signal?: AbortSignal;
  /** For the whole exchange, once signed in. @default 40, which outlasts the slowest webhook */
  readonly timeoutSeconds?: number;
  /** @default 64 MiB */
  readonly maxBytes?: number;
  /** Takes a 200 answer line by line, in place of `body`. The size limit then applies to each line. */
  readonly onLine?: (line: string) => void;
}

const CONNECT_SECONDS = 7;
const TLS_FAILURE = /CERT|^ERR_(SSL|TLS|OSSL)_|^UNABLE_TO_|^EPROTO$|^INVALID_(CA|PURPOSE)$/;

/** Authenticated HTTP exchanges with one API server, each bounded in time and size. */
export class Transport {
  private readonly closing = new AbortController();
  readonly closed = this.closing.signal;
  private readonly credentials: Credentials;
  private readonly agent: Agent;

  constructor(private readonly connection: Connection) {
    setMaxListeners(0, this.closed);
    this.credentials = new Credentials(connection, this.closed);
    this.agent = agentFor(connection, this.closed);
  }

  async send(method: string, path: string, options: RequestOptions): Promise<KubeResponse> {
    for (let renewed = false; ; renewed = true) {
      const credential = await this.abortable(options.signal, () => this.credentials.get());
      const response = await this.abortable(options.signal, (over) =>
        this.exchange(method, path, options, credential, over),
      );
      if (response.status !== 401) this.credentials.accepted(credential);
      if (response.status !== 401 || renewed || !this.credentials.rejected(credential)) return response;
    }
  }

  close(): void {
    this.closing.abort(new KubeConnectionError("network", "the connection to the cluster was closed"));
    this.agent.destroy();
  }

  /** Settles as soon as a signal fires, whatever `work` is waiting for. `over` then tells it to clean up. */
  private async abortable<T>(signal: AbortSignal | undefined, work: (over: AbortSignal) => Promise<T>): Promise<T> {
    const over = new AbortController();
    const sources = signal ? [signal, this.closed] : [this.closed];
    let abort = (): void => {};
    try {
      return await new Promise<T>((resolve, reject) => {
        abort = () => reject(sources.find((source) => source.aborted)?.reason);
        for (const source of sources) {
          source.throwIfAborted();
          setMaxListeners(0, source);
          source.addEventListener("abort", abort);
        }
        work(over.signal).then(resolve, reject);
      });
    } finally {
      for (const source of sources) source.removeEventListener("abort", abort);
      over.abort(null);
    }
  }

  private exchange(
    method: string,
    path: string,
    options: RequestOptions,
    credential: Credential,
    over: AbortSignal,
  ): Promise<KubeResponse> {
    const { timeoutSeconds = 40 } = options;
    return new Promise((resolve, reject) => {
      let connected = false;
      const fail = (error: Error): void => reject(this.classify(error, connected));
      const limit = (seconds: number, what: string): NodeJS.Timeout =>
        setTimeout(() => fail(new Error(`no ${what} within ${seconds}s`)), seconds * 1000);
      let request: ClientRequest;
      try {
        request = this.open(method, path, options, credential);
      } catch (error) {
        return fail(error as Error);
      }
      const connecting = limit(CONNECT_SECONDS, "connection");
      const answering = limit(timeoutSeconds, "complete answer");
      over.addEventListener("abort", () => {
        clearTimeout(connecting);
        clearTimeout(answering);
        request.destroy();
      });
      request
        .on("error", fail)
        .on("socket", (socket) => {
          const ready = (): void => {
            connected = true;
            clearTimeout(connecting);
          };
          if (request.reusedSocket) ready();
          else if (socket instanceof TLSSocket) socket.once("secureConnect", ready);
          else request.once("finish", ready);
        })
        .on("proxyConnect", ({ statusCode }: { statusCode: number }) => {
          // The agent would otherwise replay the proxy's refusal as the API server's answer.
          if (statusCode === 200) return;
          const kind = statusCode === 407 ? "credentials" : "unreachable";
          reject(new KubeConnectionError(kind, `the proxy answered ${statusCode} for ${this.connection.server.host}`));
        })
        .on("response", (response) => void read(response, options, credential).then(resolve, fail))
        .end(options.body === undefined ? undefined : JSON.stringify(options.body));
    });
  }

  private open(method: string, path: string, options: RequestOptions, credential: Credential): ClientRequest {
    const { server, ca, serverName, insecure, impersonation } = this.connection;
    return (server.protocol === "http:" ? httpRequest : httpsRequest)(server.origin, {
      method,
      path: server.pathname.replace(/\/$/, "") + path,
      agent: this.agent,
      ca: ca?.length ? ca : undefined,
      cert: credential.cert,
      key: credential.key,
      ...(serverName && { servername: serverName }),
      rejectUnauthorized: !insecure,
      // Each policy that warns adds a header.
      maxHeaderSize: 2 ** 19,
      headers: {
        accept: "application/json",
        "user-agent": "drydock",
        ...impersonation,
        ...(credential.token && { authorization: `Bearer ${credential.token}` }),
        ...(options.body !== undefined && {
          "content-type": options.contentType ?? "application/json",
          "content-length": Buffer.byteLength(JSON.stringify(options.body)),
        }),
      },
    });
  }

  private classify({ code = "", message }: NodeJS.ErrnoException, connected: boolean): KubeConnectionError {
    const { host } = this.connection.server;
    const cause = message.trim() || code;
    // Under TLS 1.3 a server rejects a client certificate only after the handshake seems complete.
    if (connected ? code.includes("_ALERT_") : TLS_FAILURE.test(code)) {
      return new KubeConnectionError("tls", `TLS with ${host} failed: ${cause}`, {
        next: "check the certificates in the kubeconfig; a cluster that was made again has new ones",
      });
    }
    return connected
      ? new KubeConnectionError("network", `the answer from ${host} failed: ${cause}`)
      : new KubeConnectionError("unreachable", `cannot reach ${host}: ${cause}`);
  }
}

async function read(response: IncomingMessage, options: RequestOptions, { token }: Credential): Promise<KubeResponse> {
  const { maxBytes = 64 * 2 ** 20, onLine } = options;
  const status = response.statusCode ?? 0;
  let text = "";
  for await (const chunk of response.setEncoding("utf8") as AsyncIterable<string>) {
    text += chunk;
    if (onLine && status === 200 && chunk.includes("\n")) {
      const lines = text.split("\n");
      text = lines.pop() ?? "";
      for (const line of lines) if (line) onLine(line);
    }
    if (text.length > maxBytes) throw new Error(`an answer of more than ${maxBytes} bytes`);
  }
  // Error pages of proxies echo the request's headers. Hiding a very short token would garble ordinary words.
  const hide = (said: string): string => (token && token.length >= 12 ? said.replaceAll(token, "[redacted]") : said);
  const retryAfter = Number(response.headers["retry-after"]);
  return {
    status,
    warnings: (response.headersDistinct.warning ?? []).flatMap(warningsIn).map(hide),
    body: parseJson(hide(text)) ?? hide(text),
    ...(retryAfter >= 0 && { retryAfter }),
  };
}

/** A proxy may join several warnings into one header. */
function warningsIn(header: string): string[] {
  const quoted = [...header.matchAll(/\d{3} \S+ "((?:[^"\\]|\\.)*)"/g)];
  return quoted.length > 0 ? quoted.map(([, text = ""]) => text.replace(/\\(.)/g, "$1")) : [header];
}
