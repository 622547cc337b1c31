import type { Construct } from "constructs";
import { UserError } from "../../lib/errors";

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
  const result = transform(copy) ?? copy;
  if (fixed(result) === fixed(sent)) return result;
  throw new UserError(`${scope.node.path}: transform turned ${fixed(sent)} into ${fixed(result)}`, {
    next: "leave its type and name as they are, and return either the whole object or nothing",
  });
}
