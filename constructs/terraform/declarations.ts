import { DefaultTokenResolver, StringConcat, TerraformStack, Tokenization } from "cdktf";
import type { Construct } from "constructs";
import { UserError } from "../../lib/errors";

const declared = new WeakMap<TerraformStack, Map<string, { by: Construct; content: string }>>();

/**
 * Two resources for one target would fight over it. Returns the construct that already declared the same thing, if
 * there is one, and refuses a declaration that differs.
 */
export function earlierDeclaration<Kind extends Construct>(
  by: Kind,
  target: string,
  content: string,
): Kind | undefined {
  const stack = TerraformStack.of(by);
  const resolve = (text: string): string =>
    Tokenization.resolve(text, { scope: stack, resolver: new DefaultTokenResolver(new StringConcat()) });
  const targets = declared.get(stack) ?? new Map<string, { by: Construct; content: string }>();
  declared.set(stack, targets);

  const key = resolve(target);
  const earlier = targets.get(key);
  if (!earlier) targets.set(key, { by, content });
  else if (resolve(earlier.content) !== resolve(content)) {
    throw new UserError(`${earlier.by.node.path} and ${by.node.path} both declare ${key}, and differ`, {
      next: "remove one of them, or make them the same",
    });
  }
  return earlier?.by as Kind | undefined;
}
