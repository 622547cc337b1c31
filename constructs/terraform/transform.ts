import type { Construct } from "constructs";
import { inspect } from "node:util";
import { UserError } from "../../lib/errors";
import { isRecord } from "../../lib/records";

/** Any JSON object. What it may hold is for Azure or Kubernetes to say. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type JsonObject = Record<string, any>;

/** Gets a copy of what a construct is about to send. It may change that, or return another in its place. */
export type Transform = (object: JsonObject) => JsonObject | void;

/** @param fixed The fields by which other resources find it. */
export function transformed<Sent extends JsonObject>(
  scope: Construct,
  sent: Sent,
  transform: Transform | undefined,
  fixed: (object: JsonObject) => string,
): Sent {
  if (!transform) return sent;
  const copy = JSON.parse(JSON.stringify(sent));
  const returned = transform(copy);
  const result = returned === undefined ? copy : returned;
  const isObject = isRecord(result) && !(result instanceof Promise);
  if (isObject && fixed(result) === fixed(sent)) return result as Sent;
  const outcome = isObject ? fixed(result) : inspect(result, { depth: -1 });
  throw new UserError(`${scope.node.path}: transform turned ${fixed(sent)} into ${outcome}`, {
    next: "leave its type, name and namespace as they are, and return the whole object or nothing; it cannot be async",
  });
}
