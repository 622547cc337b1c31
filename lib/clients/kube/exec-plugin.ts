import { spawn } from "node:child_process";
import { KubeConnectionError } from "./errors";
import type { Connection, ExecPlugin } from "./kubeconfig";

export interface Credential {
  readonly token?: string;
  readonly cert?: Buffer | string;
  readonly key?: Buffer | string;
  /** Milliseconds since the epoch. */
  readonly expires?: number;
}

const MAX_OUTPUT = 2 ** 20;
const UNATTENDED_SECONDS = 60;
const INTERACTIVE_SECONDS = 300;

export async function runPlugin(plugin: ExecPlugin, connection: Connection, signal: AbortSignal): Promise<Credential> {
  const stdout = await outputOf(plugin, connection, signal);
  try {
    const { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp } = JSON.parse(stdout).status;
    const expires = Date.parse(expirationTimestamp) || undefined;
    if (token || (cert && key)) return { token: token?.trim() || undefined, cert, key, expires };
  } catch {
    // The parser's message would quote the output, which may be a bare token.
  }
  throw failure(plugin, "printed no ExecCredential with a token or a client certificate");
}

function outputOf(plugin: ExecPlugin, connection: Connection, signal: AbortSignal): Promise<string> {
  const interactive = Boolean(process.stdin.isTTY && process.stderr.isTTY) && plugin.interactiveMode !== "Never";
  const seconds = interactive ? INTERACTIVE_SECONDS : UNATTENDED_SECONDS;
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const terminal = interactive ? "inherit" : undefined;
    const child = spawn(plugin.command, (plugin.args ?? []).map(String), {
      env: environmentOf(plugin, connection, interactive),
      stdio: [terminal ?? "ignore", "pipe", terminal ?? "pipe"],
      windowsHide: true,
    });
    let stdout = "";
    let stderr = "";
    const finish = (error?: unknown): void => {
      clearTimeout(timer);
      signal.removeEventListener("abort", abort);
      // A child of the plugin can hold the pipes open after the plugin has gone.
      child.stdout?.destroy();
      child.stderr?.destroy();
      if (child.pid !== undefined) child.kill("SIGKILL");
      if (error) reject(error);
      else resolve(stdout);
    };
    const abort = (): void => finish(signal.reason);
    let timer = setTimeout(() => finish(failure(plugin, `gave no answer in ${seconds}s`, stderr)), seconds * 1000);
    signal.addEventListener("abort", abort);
    child.stdout?.setEncoding("utf8").on("data", (chunk: string) => {
      if ((stdout += chunk).length > MAX_OUTPUT) finish(failure(plugin, "printed more than 1 MiB"));
    });
    child.stderr?.setEncoding("utf8").on("data", (chunk: string) => (stderr = (stderr + chunk).slice(0, 4000)));
    child.on("error", ({ code }: NodeJS.ErrnoException) => {
      const next = plugin.installHint?.trim() || `install ${plugin.command} and put it on PATH`;
      finish(
        new KubeConnectionError("credentials", `cannot run the sign-in plugin ${plugin.command} (${code})`, { next }),
      );
    });
    const ended = (code: number | null, by: string | null): void =>
      finish(code === 0 ? undefined : failure(plugin, `ended with ${by ?? `exit code ${code}`}`, stderr));
    child.on("close", ended).on("exit", (code, by) => {
      clearTimeout(timer);
      timer = setTimeout(ended, 500, code, by);
    });
  });
}

function environmentOf(plugin: ExecPlugin, connection: Connection, interactive: boolean): NodeJS.ProcessEnv {
  const cluster = {
    server: connection.server.href.replace(/\/$/, ""),
    "certificate-authority-data": connection.ca?.toString("base64"),
    "tls-server-name": connection.serverName,
    "insecure-skip-tls-verify": connection.insecure,
    "proxy-url": connection.proxy,
  };
  const spec = { interactive, cluster: plugin.provideClusterInfo ? cluster : undefined };
  return {
    ...process.env,
    ...Object.fromEntries((plugin.env ?? []).map((variable) => [variable?.name, variable?.value])),
    KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion: plugin.apiVersion, kind: "ExecCredential", spec }),
  };
}

function failure(plugin: ExecPlugin, what: string, stderr = ""): KubeConnectionError {
  // A plugin in debug mode logs its tokens.
  const said = stderr.replace(/\beyJ[\w.-]+|(?<=\bbearer |token"?[=:] ?"?)[\w.~+/=-]{16,}/gi, "[redacted]");
  return new KubeConnectionError("credentials", `the sign-in plugin ${plugin.command} ${what}`, {
    details: said.split(/\r?\n/).filter(Boolean).slice(0, 6),
    next: "sign in again (for AKS, `az login`), then repeat the command",
  });
}
