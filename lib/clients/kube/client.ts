import type { KubeObject, KubeTarget } from "./contract";
import { KubeConnectionError, KubeStatusError, type KubeResponse } from "./errors";
import { connectionOf, type TokenTarget } from "./kubeconfig";
import { Transport, type RequestOptions } from "./transport";
import { follow, type ObjectList } from "./watch";

interface ApiResource {
  readonly name: string;
  readonly kind: string;
  readonly namespaced: boolean;
}

type Named = Pick<KubeObject, "metadata">;
type Reference = Pick<KubeObject, "apiVersion" | "kind"> & { readonly metadata?: Partial<KubeObject["metadata"]> };

/**
 * Paths start at the API's root and may carry a query. Every method throws KubeConnectionError when no answer
 * arrives; all but `request` throw KubeStatusError on a status other than 2xx.
 */
export class KubeClient {
  /** The API server's host and port, for messages. */
  readonly host: string;
  private readonly transport: Transport;
  private readonly discovered = new Map<string, Promise<ApiResource[]>>();

  constructor(target: KubeTarget | TokenTarget) {
    const connection = connectionOf(target);
    this.host = connection.server.host;
    this.transport = new Transport(connection);
  }

  request(method: string, path: string, options: RequestOptions = {}): Promise<KubeResponse> {
    return this.transport.send(method, path, options);
  }

  /** Undefined on 404. */
  get<T = KubeObject>(path: string, signal?: AbortSignal): Promise<T | undefined> {
    return unlessMissing(this.expect<T>("GET", path, { signal }));
  }

  /** Items get the `apiVersion` and `kind` that the API server leaves out of a list. */
  async list<T = KubeObject>(path: string, signal?: AbortSignal): Promise<T[]> {
    return (await this.snapshot<T>(path, signal)).items;
  }

  /** @param path The collection. */
  create<T = KubeObject>(path: string, object: unknown, signal?: AbortSignal): Promise<T> {
    return this.expect("POST", path, { body: object, signal });
  }

  /** A JSON merge patch. */
  patch<T = KubeObject>(path: string, patch: unknown, signal?: AbortSignal): Promise<T> {
    return this.expect("PATCH", path, { body: patch, contentType: "application/merge-patch+json", signal });
  }

  /** What is already gone counts as deleted. */
  async delete(path: string, signal?: AbortSignal): Promise<void> {
    await unlessMissing(this.expect("DELETE", path, { signal }));
  }

  /** Throws a KubeStatusError of 404 while the kind is not served. */
  async pathOf(object: Reference & Named, signal?: AbortSignal): Promise<string> {
    return `${await this.collectionOf(object, signal)}/${encodeURIComponent(object.metadata.name)}`;
  }

  /** Without a namespace, the collection spans all of them. */
  async collectionOf({ apiVersion, kind, metadata }: Reference, signal?: AbortSignal): Promise<string> {
    const root = `/${apiVersion.includes("/") ? "apis" : "api"}/${apiVersion}`;
    const matches = (resource: ApiResource): boolean => resource.kind === kind && !resource.name.includes("/");
    // A miss is never believed from the cache, since CRDs arrive during a deployment.
    let resource = (await this.discovered.get(root)?.catch(() => []))?.find(matches);
    if (!resource) {
      const fresh = this.get<{ resources?: ApiResource[] }>(root, signal).then((group) => group?.resources ?? []);
      this.discovered.set(root, fresh);
      resource = (await fresh).find(matches);
    }
    if (!resource) {
      const message = `the cluster does not serve ${kind} in ${apiVersion}`;
      throw new KubeStatusError(`GET ${root}`, { status: 404, warnings: [], body: { message } });
    }
    const scope = resource.namespaced && metadata?.namespace ? `/namespaces/${metadata.namespace}` : "";
    return `${root}${scope}/${resource.name}`;
  }

  /**
   * Calls `onChange` with the whole collection, at first and after each change. Resolves when `signal` fires or the
   * client is closed. Outages and a kind that is not served yet go to `onError` and are retried; a refusal, or an
   * error thrown by `onChange`, rejects.
   */
  watch<T extends Named = KubeObject>(
    path: string,
    onChange: (objects: T[]) => void,
    signal: AbortSignal,
    onError?: (error: Error) => void,
  ): Promise<void> {
    const stop = AbortSignal.any([signal, this.transport.closed]);
    const source = {
      list: () => this.snapshot<T>(path, stop),
      stream: (query: string, options: RequestOptions) =>
        this.expect("GET", `${path}${path.includes("?") ? "&" : "?"}${query}`, { ...options, signal: stop }),
    };
    return follow(source, { onChange, onError }, stop);
  }

  /** Ends every request, watch and sign-in plugin that is still running. */
  close(): void {
    this.transport.close();
  }

  private async snapshot<T>(path: string, signal?: AbortSignal): Promise<ObjectList<T>> {
    type List = { apiVersion?: string; kind?: string; metadata?: { resourceVersion?: string }; items?: T[] | null };
    const { apiVersion, kind, metadata, items } = await this.expect<List>("GET", path, { signal });
    if (items !== null && !Array.isArray(items)) throw this.malformed(path);
    return {
      items: (items ?? []).map((item) => ({ apiVersion, kind: kind?.replace(/List$/, ""), ...item })),
      resourceVersion: metadata?.resourceVersion ?? "",
    };
  }

  private async expect<T>(method: string, path: string, options: RequestOptions): Promise<T> {
    const response = await this.request(method, path, options);
    if (response.status < 200 || response.status > 299) {
      throw new KubeStatusError(`${method} ${path.split("?")[0]}`, response);
    }
    if (!options.onLine && (typeof response.body !== "object" || response.body === null)) throw this.malformed(path);
    return response.body as T;
  }

  private malformed(path: string): KubeConnectionError {
    return new KubeConnectionError("network", `${this.host} answered ${path} with something other than an API object`);
  }
}

/** Lends a client, and closes it when `use` ends or `signal` fires. */
export async function withKube<Result>(
  target: KubeTarget,
  use: (client: KubeClient) => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  const client = new KubeClient(target);
  const close = (): void => client.close();
  signal?.addEventListener("abort", close);
  return use(client).finally(() => {
    signal?.removeEventListener("abort", close);
    close();
  });
}

/** Undefined in place of a 404. */
export function unlessMissing<T>(answer: Promise<T>): Promise<T | undefined> {
  return answer.catch((error: unknown) => {
    if (error instanceof KubeStatusError && error.status === 404) return undefined;
    throw error;
  });
}
