import { readFile } from "node:fs/promises";
import { KubeConnectionError } from "./errors";
import { runPlugin, type Credential } from "./exec-plugin";
import type { Connection } from "./kubeconfig";

const RENEW_EARLY_MS = 60_000;
const REREAD_FILE_MS = 60_000;

/** Hands out the current credential, and gets one new one however many requests ask at once. */
export class Credentials {
  private current?: { readonly credential: Credential; readonly renewAt: number; worked: boolean };
  private pending?: Promise<Credential>;

  constructor(
    private readonly connection: Connection,
    private readonly closed: AbortSignal,
  ) {}

  async get(): Promise<Credential> {
    if (this.current && Date.now() < this.current.renewAt) return this.current.credential;
    return (this.pending ??= this.renew().finally(() => (this.pending = undefined)));
  }

  accepted(credential: Credential): void {
    if (this.current?.credential === credential) this.current.worked = true;
  }

  /** Records a 401, and tells whether another credential is worth a try. One that never worked is simply wrong. */
  rejected(credential: Credential): boolean {
    if (this.current?.credential !== credential) return true;
    if (!this.current.worked || !(this.connection.exec ?? this.connection.tokenFile)) return false;
    this.current = undefined;
    return true;
  }

  private async renew(): Promise<Credential> {
    const previous = this.current;
    let credential: Credential;
    try {
      credential = await this.obtain();
    } catch (error) {
      // Renewal starts early, so a hiccup at the identity provider can be ridden out on the old credential.
      if (!previous || (previous.credential.expires ?? 0) <= Date.now()) throw error;
      credential = previous.credential;
    }
    if (credential.token !== undefined && !/^[\x20-\x7e]+$/.test(credential.token)) {
      throw new KubeConnectionError("credentials", "the token is empty or holds characters that HTTP cannot carry");
    }
    const left = (credential.expires ?? Infinity) - Date.now();
    // A plugin may hand back its cached token until that expires; the floor keeps it from being run for every request.
    const keep = this.connection.tokenFile ? REREAD_FILE_MS : Math.max(left - RENEW_EARLY_MS, left / 2, 1000);
    const worked = Boolean(previous?.worked) && previous?.credential.token === credential.token;
    this.current = { credential, renewAt: Date.now() + keep, worked };
    return credential;
  }

  private async obtain(): Promise<Credential> {
    const { server, token, tokenFile, cert, key, exec } = this.connection;
    // Like kubectl, send no secret in the clear.
    if (server.protocol === "http:") return {};
    if (tokenFile) {
      const text = await readFile(tokenFile, "utf8").catch((error: Error) => {
        throw new KubeConnectionError("credentials", `cannot read the token file: ${error.message}`);
      });
      return { token: text.trim(), cert, key };
    }
    if (token || !exec) return { token, cert, key };
    const issued = await runPlugin(exec, this.connection, this.closed);
    return issued.cert ? issued : { ...issued, cert, key };
  }
}
