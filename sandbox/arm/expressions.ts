import { isRecord } from "../../lib/records";
import { lookUp } from "./ids";
import { ArmError } from "./protocol";

export type Functions = Readonly<Record<string, (...args: unknown[]) => unknown>>;

export function invalidTemplate(reason: string): ArmError {
  return new ArmError(400, "InvalidTemplate", `Deployment template validation failed: ${reason}.`);
}

/** Replaces every `[expression]` in a template's keys and values. `[[` starts a literal in brackets. */
export function evaluate(value: unknown, functions: Functions): unknown {
  if (Array.isArray(value)) return value.map((item) => evaluate(item, functions));
  if (isRecord(value)) {
    return Object.fromEntries(Object.entries(value).map((entry) => evaluate(entry, functions) as [string, unknown]));
  }
  if (typeof value !== "string" || !value.startsWith("[") || !value.endsWith("]")) return value;
  return value.startsWith("[[") ? value.slice(1) : evaluateExpression(value, functions);
}

function evaluateExpression(source: string, functions: Functions): unknown {
  const tokens = source.slice(1, -1).match(/'(?:[^']|'')*'|-?\w+|\S/g) ?? [];
  const fail = (reason: string): never => {
    throw invalidTemplate(`in the expression '${source}', ${reason}`);
  };
  const skip = (token: string): boolean => tokens[0] === token && tokens.shift() !== undefined;
  const expect = (token: string): unknown => skip(token) || fail(`'${token}' was expected`);

  function call(name: string): unknown {
    expect("(");
    const args: unknown[] = [];
    while (!skip(")")) {
      if (args.length > 0) expect(",");
      args.push(term());
    }
    const known = lookUp(functions, name);
    return known ? known(...args) : fail(`the sandbox has no function '${name}' here`);
  }

  function member(owner: unknown, key: unknown): unknown {
    const found = typeof owner === "object" && owner !== null ? Reflect.get(owner, String(key)) : undefined;
    return found === undefined ? fail(`the property '${key}' does not exist`) : found;
  }

  function term(): unknown {
    const token = tokens.shift() ?? fail("a value was expected");
    if (/^'.*'$/s.test(token)) return token.slice(1, -1).replaceAll("''", "'");
    if (/^-?\d+$/.test(token)) return Number(token);
    let value = call(token);
    for (;;) {
      if (skip(".")) value = member(value, tokens.shift());
      else if (skip("[")) {
        value = member(value, term());
        expect("]");
      } else return value;
    }
  }

  const result = term();
  return tokens.length === 0 ? result : fail(`'${tokens[0]}' was not expected`);
}
