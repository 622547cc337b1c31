import { setTimeout as sleep } from "node:timers/promises";
import type { KubeObject } from "./contract";
import { isTransient, KubeStatusError } from "./errors";
import type { RequestOptions } from "./transport";

export interface ObjectList<T> {
  readonly items: T[];
  readonly resourceVersion: string;
}

interface Source<T> {
  list(): Promise<ObjectList<T>>;
  stream(query: string, options: RequestOptions): Promise<unknown>;
}

interface Listener<T> {
  onChange(objects: T[]): void;
  onError?(error: Error): void;
}

/** Load balancers drop an idle connection in silence, so a stream is never trusted for longer than this. */
const STREAM_SECONDS = 60;

/** Lists, then follows changes; lists again whenever the stream breaks or its position is too old. */
export async function follow<T extends Pick<KubeObject, "metadata">>(
  source: Source<T>,
  listener: Listener<T>,
  signal: AbortSignal,
): Promise<void> {
  const keyOf = ({ metadata }: T): string => `${metadata.namespace}/${metadata.name}`;
  let objects = new Map<string, T>();
  let version: string | undefined;
  let thrown: { error: unknown } | undefined;

  const notify = (): void => {
    try {
      if (!signal.aborted) listener.onChange([...objects.values()]);
    } catch (error) {
      // Kept aside, since the transport would report it as a broken stream.
      thrown = { error };
      throw error;
    }
  };
  const onLine = (line: string): void => {
    const { type, object } = JSON.parse(line) as { type: string; object: T & { message?: string } };
    if (type === "ERROR") throw new Error(object.message);
    version = (object.metadata as { resourceVersion?: string }).resourceVersion;
    if (type === "BOOKMARK") return;
    if (type === "DELETED") objects.delete(keyOf(object));
    else objects.set(keyOf(object), object);
    notify();
  };

  for (let failures = 0; !signal.aborted;) {
    const started = performance.now();
    try {
      if (version === undefined) {
        const list = await source.list();
        objects = new Map(list.items.map((object) => [keyOf(object), object]));
        version = list.resourceVersion;
        notify();
      }
      const query = `watch=true&allowWatchBookmarks=true&timeoutSeconds=${STREAM_SECONDS}&resourceVersion=${version}`;
      await source.stream(query, { onLine, timeoutSeconds: STREAM_SECONDS + 10 });
    } catch (error) {
      if (thrown) throw thrown.error;
      if (signal.aborted) return;
      // 404 is a CRD that is not served yet, and a restarting API server answers 403 until it has loaded its roles.
      const status = error instanceof KubeStatusError ? error.status : 0;
      const restarting = status === 403 && failures > 0 && failures < 8;
      if (!isTransient(error) && status !== 404 && status !== 410 && !restarting) throw error;
      version = undefined;
      listener.onError?.(error as Error);
    }
    failures = performance.now() - started > 5000 ? 1 : failures + 1;
    await sleep(Math.min(100 * 2 ** failures, 2000), undefined, { signal }).catch(() => {});
  }
}
