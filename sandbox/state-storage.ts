import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { createServer, request, type Server } from "node:https";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { DrydockError, UserError } from "../lib/errors";
import type { Entra } from "./arm/entra";
import { mayUseBlobs } from "./arm/rights";
import type { Store } from "./arm/store";
import { CONTAINER } from "./arm/types/services";
import { asksForSettings, emptyDataPlane } from "./data-plane";
import { freePort, startProcess, type RunningProcess } from "./process";
import type { Certificate } from "./tls";

export const STALE_LOCK_ID = "5a9db0c5-dead-4000-8000-000000000000";
const ACCOUNT = "sandbox";
const START_SECONDS = 90;

/** Azurite's entry point, from the project or from beside drydock. */
export function findAzurite(projectDirectory: string): string {
  try {
    return createRequire(__filename).resolve("azurite/dist/src/blob/main.js", { paths: [projectDirectory, __dirname] });
  } catch {
    throw new UserError("remote state in the sandbox needs Azurite, which is not installed", {
      next: "run `npm install --save-dev azurite@3.35`",
    });
  }
}

interface StorageOptions {
  readonly azurite: string;
  readonly directory: string;
  readonly certificate: Certificate;
  readonly entra: Entra;
  readonly store: Store;
}

/** Blob storage for every container that exists in Resource Manager, all kept in one account of one Azurite. */
export class StateStorage {
  /** Takes the connections to `<account>.blob.<suffix>`. */
  readonly front: Server;
  private readonly created = new Map<string, Promise<unknown>>();
  private lastState?: { readonly path: string; readonly name: string };

  private constructor(
    private readonly options: StorageOptions,
    private readonly port: number,
    private readonly azurite: RunningProcess,
  ) {
    this.front = createServer(options.certificate, (incoming, outgoing) => {
      this.forward(incoming, outgoing).catch(() => outgoing.destroy());
    });
  }

  static async start(options: StorageOptions): Promise<StateStorage> {
    const { azurite, directory, certificate } = options;
    const [cert = "", key = "", log = ""] = ["pem", "key", "log"].map((ending) => join(directory, `azurite.${ending}`));
    writeFileSync(cert, certificate.cert);
    writeFileSync(key, certificate.key, { mode: 0o600 });
    const port = await freePort();
    const args = [
      ...["--blobHost", "127.0.0.1", "--blobPort", String(port), "--cert", cert, "--key", key, "--oauth", "basic"],
      ...["--disableTelemetry", "--inMemoryPersistence", "--skipApiVersionCheck", "--silent"],
    ];
    const env = { AZURITE_ACCOUNTS: `${ACCOUNT}:${randomBytes(32).toString("base64")}` };
    const running = startProcess(process.execPath, [azurite, ...args], { log, env, cwd: directory });
    const storage = new StateStorage(options, port, running);
    let exited = false;
    void running.exited.then(() => (exited = true));
    for (const deadline = Date.now() + START_SECONDS * 1000; !exited && Date.now() < deadline; await sleep(100)) {
      if (await storage.call("GET", "?comp=list").catch(() => undefined)) return storage;
    }
    await storage.stop();
    throw new DrydockError("Azurite did not start", { next: `read ${log}` });
  }

  get hasState(): boolean {
    return this.lastState !== undefined;
  }

  /** Locks the state that was written last, as Terraform on another machine would have a day ago. */
  async leaveStaleLock(): Promise<void> {
    if (!this.lastState) return;
    const { path, name } = this.lastState;
    const lease = { "x-ms-lease-action": "acquire", "x-ms-lease-duration": "-1" };
    await this.call("PUT", `${path}?comp=lease`, { ...lease, "x-ms-proposed-lease-id": STALE_LOCK_ID });
    const Created = new Date(Date.now() - 24 * 3600_000);
    const lock = { ID: STALE_LOCK_ID, Operation: "OperationTypeApply", Who: "runner@another-machine", Created };
    await this.call("PUT", `${path}?comp=metadata`, {
      "x-ms-lease-id": STALE_LOCK_ID,
      "x-ms-meta-terraformlockid": Buffer.from(JSON.stringify({ ...lock, Path: name })).toString("base64"),
    });
  }

  stop(): Promise<void> {
    return this.azurite.stop(0);
  }

  private async forward(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    if (asksForSettings(incoming)) return emptyDataPlane(incoming, outgoing);
    const { method = "GET", url = "", headers } = incoming;
    const [account = ""] = headers.host?.split(".") ?? [];
    const [, container = "", rest = ""] = /^\/([^/?]*)(.*)$/.exec(url) ?? [];
    const refuse = (status: number, code: string, message: string): void => {
      outgoing.writeHead(status, { "Content-Type": "application/xml", "x-ms-error-code": code });
      outgoing.end(`<?xml version="1.0"?><Error><Code>${code}</Code><Message>${message}</Message></Error>`);
    };
    const actor = this.options.entra.identify(headers.authorization);
    if (!actor) return refuse(403, "KeyBasedAuthenticationNotPermitted", "Only Entra tokens are accepted.");
    if (!mayUseBlobs(actor.caller, container)) {
      return refuse(403, "AuthorizationPermissionMismatch", "This request is not authorized for this operation.");
    }
    const suffix = `/storageAccounts/${account}/blobServices/default/containers/${container}`;
    const resource = this.options.store.list(CONTAINER).find(({ id }) => id.endsWith(suffix));
    if (!resource) return refuse(404, "ContainerNotFound", "The specified container does not exist.");

    const inside = createHash("sha1").update(`${resource.id} ${resource.properties.etag}`).digest("hex");
    if (!this.created.has(inside)) this.created.set(inside, this.call("PUT", `${inside}?restype=container`));
    await this.created.get(inside);
    if (method === "PUT" && rest.endsWith(".tfstate")) this.lastState = { path: inside + rest, name: container + rest };
    const answer = await this.send(method, inside + rest, headers, incoming);
    await pipeline(answer, outgoing.writeHead(answer.statusCode ?? 502, answer.rawHeaders));
  }

  /** A request of the sandbox's own. */
  private async call(method: string, path: string, headers: OutgoingHttpHeaders = {}): Promise<IncomingMessage> {
    const token = this.options.entra.issue("owner", ACCOUNT, "https://storage.azure.com");
    const own = { authorization: `Bearer ${token}`, "x-ms-version": "2023-11-03", "content-length": 0 };
    return (await this.send(method, path, { ...own, ...headers }, Readable.from([]))).resume();
  }

  private async send(
    method: string,
    path: string,
    headers: OutgoingHttpHeaders,
    body: Readable,
  ): Promise<IncomingMessage> {
    const host = `127.0.0.1:${this.port}`;
    const options = { method, headers: { ...headers, host }, ca: this.options.certificate.cert, agent: false };
    const [answer] = await once(body.pipe(request(`https://${host}/${ACCOUNT}/${path}`, options)), "response");
    return answer as IncomingMessage;
  }
}
