import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { parseDocument } from "yaml";
import { UserError } from "../../errors";
import { decode } from "../../text";
import type { KubeconfigTarget, KubeTarget, ServerTarget } from "./contract";
import { fitKubelogin } from "./kubelogin";

/** An API server and a bearer token for it. */
export interface TokenTarget extends Omit<ServerTarget, "exec"> {
  readonly token: string;
}

export interface ExecPlugin {
  readonly apiVersion: string;
  readonly command: string;
  readonly args?: readonly string[] | null;
  readonly env?: readonly { readonly name: string; readonly value: string }[] | null;
  readonly installHint?: string;
  readonly provideClusterInfo?: boolean;
  readonly interactiveMode?: string;
}

export interface Connection {
  readonly server: URL;
  readonly ca?: Buffer;
  readonly serverName?: string;
  readonly insecure?: boolean;
  readonly proxy?: string;
  readonly token?: string;
  readonly tokenFile?: string;
  readonly cert?: Buffer;
  readonly key?: Buffer;
  readonly exec?: ExecPlugin;
  readonly impersonation?: Readonly<Record<string, string | string[]>>;
}

type Fields = Readonly<Record<string, unknown>>;

export function connectionOf(target: KubeTarget | TokenTarget): Connection {
  if ("kubeconfig" in target) return readKubeconfig(target);
  const address = { server: serverUrl(target.server), ca: Buffer.from(target.certificateAuthorityData, "base64") };
  if ("token" in target) return { ...address, token: target.token };
  const { env = {}, ...exec } = fitKubelogin(target.exec);
  return { ...address, exec: { ...exec, env: Object.entries(env).map(([name, value]) => ({ name, value })) } };
}

function readKubeconfig({ kubeconfig: file, context: chosen }: KubeconfigTarget): Connection {
  const config = parse(file);
  const find = (kind: string, name: unknown): Fields => {
    const list = config[`${kind}s`];
    const entries = Array.isArray(list) ? list.map(fieldsOf) : [];
    const entry = entries.find((candidate) => String(candidate.name) === String(name));
    if (entry) return fieldsOf(entry[kind]);
    throw new UserError(`${file} has no ${name ? `${kind} "${String(name)}"` : `current ${kind}`}`, {
      details: [`it has: ${entries.map((candidate) => candidate.name).join(", ") || "none"}`],
      next: "choose a context with --context, or fetch the file again with `az aks get-credentials`",
    });
  };
  const context = find("context", chosen ?? config["current-context"]);
  const cluster = find("cluster", context.cluster);
  const user = context.user ? find("user", context.user) : {};
  if (user["auth-provider"] || user.password) {
    throw new UserError(`${file} signs in with an auth-provider or a password, which drydock does not support`, {
      next: "run `kubelogin convert-kubeconfig`, or use a token, a client certificate or an exec plugin",
    });
  }

  const beside = (path: string | undefined): string | undefined => path && resolve(dirname(file), path);
  const pem = (fields: Fields, key: string): Buffer | undefined => {
    const data = text(fields[`${key}-data`]);
    const path = beside(text(fields[key]));
    return data ? Buffer.from(data, "base64") : path ? read(path, `the ${key} that ${file} names`) : undefined;
  };
  const groups = Array.isArray(user["as-groups"]) ? user["as-groups"].map(String) : [];
  const actingAs = text(user.as);
  return {
    server: serverUrl(text(cluster.server) ?? ""),
    ca: pem(cluster, "certificate-authority"),
    serverName: text(cluster["tls-server-name"]),
    insecure: cluster["insecure-skip-tls-verify"] === true,
    proxy: text(cluster["proxy-url"]),
    token: text(user.token),
    tokenFile: beside(text(user.tokenFile)),
    cert: pem(user, "client-certificate"),
    key: pem(user, "client-key"),
    exec: user.exec ? execPlugin(file, fieldsOf(user.exec)) : undefined,
    impersonation: actingAs ? { "impersonate-user": actingAs, "impersonate-group": groups } : undefined,
  };
}

function execPlugin(file: string, exec: Fields): ExecPlugin {
  const command = text(exec.command);
  if (!command || !Array.isArray(exec.args ?? []) || !Array.isArray(exec.env ?? [])) {
    throw new UserError(`${file}: exec needs a command, and its args and env must be lists`);
  }
  // As in kubectl, a bare name is looked up on PATH and a path is relative to the kubeconfig.
  return {
    ...(exec as unknown as ExecPlugin),
    command: /[\\/]/.test(command) ? resolve(dirname(file), command) : command,
  };
}

function parse(file: string): Fields {
  const document = parseDocument(decode(read(file, "the kubeconfig")), { uniqueKeys: false });
  // The parser's own messages quote the source, which holds secrets.
  const invalid = (where = ""): UserError => new UserError(`${file}${where} is not valid YAML`);
  if (document.errors[0]) throw invalid(`, line ${document.errors[0].linePos?.[0].line},`);
  try {
    return fieldsOf(document.toJS());
  } catch {
    throw invalid();
  }
}

function read(path: string, what: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw new UserError(`cannot read ${what}`, {
      details: [`${path}: ${(error as NodeJS.ErrnoException).code}`],
      next: "check the path; for AKS, `az aks get-credentials` writes a kubeconfig",
    });
  }
}

function serverUrl(server: string): URL {
  const url = server.includes("://") ? server : `https://${server}`;
  if (/^https?:/i.test(url) && URL.canParse(url)) return new URL(url);
  throw new UserError(`the cluster's server, "${server}", is not an https URL`);
}

function fieldsOf(value: unknown): Fields {
  return typeof value === "object" && value !== null ? (value as Fields) : {};
}

function text(value: unknown): string | undefined {
  return typeof value === "string" && value.trim() !== "" ? value.trim() : undefined;
}
