import { once } from "node:events";
import { writeFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer, type ServerOptions } from "node:https";
import type { AddressInfo, Server, Socket } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { KubeResponse } from "../../lib/clients/kube/errors";
import { selfSignedCertificate, type Certificate } from "../../sandbox/tls";
import type { Question } from "./admission";

export const TOKEN = "a-bearer-token-that-must-stay-secret";

export interface Listening {
  readonly port: number;
  close(): void;
}

export async function listen(server: Server): Promise<Listening> {
  const sockets = new Set<Socket>();
  server.on("connection", (socket: Socket) =>
    sockets.add(socket.on("error", () => {}).on("close", () => sockets.delete(socket))),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    close: () => {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

let shared: Promise<Certificate> | undefined;
export function certificate(): Promise<Certificate> {
  return (shared ??= selfSignedCertificate(["cluster.test"]));
}

export interface Exchange {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly body: string;
}

/** Returns an answer, or nothing if it has dealt with the response itself. */
export type Script = (exchange: Exchange) => Partial<KubeResponse> | void | Promise<Partial<KubeResponse> | void>;

/** An HTTPS server on loopback that answers as it is told to. */
export async function serve(script: Script, options: ServerOptions = {}): Promise<Listening & { url: string }> {
  const server = createServer({ ...(await certificate()), ...options }, async (request, response) => {
    const body = await text(request).catch(() => undefined);
    const answer = body === undefined ? undefined : await script({ request, response, body });
    if (!answer) return;
    for (const warning of answer.warnings ?? []) response.appendHeader("warning", `299 - ${JSON.stringify(warning)}`);
    response.writeHead(answer.status ?? 200, {
      "content-type": "application/json",
      ...(answer.retryAfter !== undefined && { "retry-after": String(answer.retryAfter) }),
    });
    response.end(typeof answer.body === "string" ? answer.body : JSON.stringify(answer.body ?? {}));
  });
  const listening = await listen(server);
  return { ...listening, url: `https://127.0.0.1:${listening.port}` };
}

export function questionIn({ body }: Exchange): Question {
  const { kind, metadata } = JSON.parse(body) as { kind: string; metadata: { namespace: string } };
  return { kind, namespace: metadata.namespace, control: body.includes(':latest"') };
}

/** Writes a kubeconfig that trusts `certificate()`, unless `cluster` says otherwise. */
export async function writeKubeconfig(
  folder: string,
  cluster: object,
  user: object = { token: TOKEN },
): Promise<string> {
  const authority = Buffer.from((await certificate()).cert).toString("base64");
  const config = {
    "current-context": "test",
    contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
    clusters: [{ name: "test", cluster: { "certificate-authority-data": authority, ...cluster } }],
    users: [{ name: "test", user }],
  };
  const file = join(folder, "kubeconfig");
  writeFileSync(file, JSON.stringify(config));
  return file;
}
