import type { Construct } from "constructs";
import { UserError } from "../../lib/errors";

/** Throws one error for all that is wrong in the files that a prop names. */
export function refuseErrors(
  scope: Construct,
  prop: string,
  errors: readonly { readonly message: string; readonly fix: string }[],
): void {
  if (errors.length === 0) return;
  const explained = errors.map(({ message, fix }) => ({ details: [message], next: fix }));
  throw new UserError(`${scope.node.path}: its ${prop} cannot be used`, explained);
}
