import { inspect } from "node:util";
import { DrydockError, type Explanation } from "../../errors";

/** The first two may heal by themselves: no connection, and a connection whose answer is late, cut or oversized. */
type FailureKind = "unreachable" | "network" | "tls" | "credentials";

/** A request that got no usable HTTP answer. */
export class KubeConnectionError extends DrydockError {
  constructor(
    readonly kind: FailureKind,
    summary: string,
    explanation?: Explanation,
  ) {
    super(summary, explanation);
  }
}

export interface KubeResponse {
  readonly status: number;
  /** The text of each `Warning` header. */
  readonly warnings: string[];
  /** Parsed JSON, or else the text. */
  readonly body: unknown;
  /** In seconds. */
  readonly retryAfter?: number;
}

/** The message of a `Status` body, or the start of whatever came in its place. */
export function messageOf({ body }: Pick<KubeResponse, "body">): string {
  const message = (body as { message?: unknown } | null | undefined)?.message;
  if (typeof message === "string") return message;
  return (typeof body === "string" ? body : inspect(body, { breakLength: Infinity })).trim().slice(0, 200);
}

/** An answer other than 2xx. */
export class KubeStatusError extends DrydockError {
  readonly status: number;

  constructor(
    request: string,
    readonly response: KubeResponse,
  ) {
    super(`${request}: ${response.status} ${messageOf(response)}`);
    this.status = response.status;
  }
}

/** Whether the same request may well succeed later. */
export function isTransient(error: unknown): boolean {
  if (error instanceof KubeConnectionError) return error.kind === "network" || error.kind === "unreachable";
  return error instanceof KubeStatusError && (error.status >= 500 || [408, 429].includes(error.status));
}
