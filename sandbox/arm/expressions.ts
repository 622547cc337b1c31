import { isRecord } from "../../lib/records";
import { lookUp, same } from "./ids";
import { ArmError } from "./protocol";

export type Functions = Readonly<Record<string, (...args: unknown[]) => unknown>>;

type Term = () => unknown;

const MOST_CHARACTERS = 24_576;

export class TemplateError extends ArmError {
  constructor(readonly reason: string) {
    super(400, "InvalidTemplate", `Deployment template validation failed: ${reason}.`);
  }
}

/** An item of an array, or a property in any case. */
export function memberOf(owner: unknown, key: unknown): unknown {
  if (Array.isArray(owner)) return typeof key === "number" ? owner[key] : undefined;
  return isRecord(owner) ? lookUp(owner, String(key)) : undefined;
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
  if (source.length > MOST_CHARACTERS) throw new TemplateError(`an expression has over ${MOST_CHARACTERS} characters`);
  const tokens = source.slice(1, -1).match(/'(?:[^']|'')*'|-?\w+|\S/g) ?? [];
  const fail = (reason: string): never => {
    throw new TemplateError(`in the expression '${source}', ${reason}`);
  };
  const skip = (token: string): boolean => tokens[0] === token && tokens.shift() !== undefined;
  const expect = (token: string): unknown => skip(token) || fail(`'${token}' was expected`);

  /** Only `if` leaves an argument unevaluated. */
  function choice([condition, whenTrue, whenFalse, extra]: Term[]): Term {
    if (!condition || !whenTrue || !whenFalse || extra) return fail("'if' takes three arguments");
    return () => {
      const holds = condition();
      return typeof holds === "boolean" ? (holds ? whenTrue : whenFalse)() : fail("'if' takes a boolean");
    };
  }

  function call(name: string): Term {
    expect("(");
    const args: Term[] = [];
    while (!skip(")")) {
      if (args.length > 0) expect(",");
      args.push(term());
    }
    if (same(name, "if")) return choice(args);
    const known = lookUp(functions, name) ?? fail(`the sandbox has no function '${name}' here`);
    return () => known(...args.map((arg) => arg()));
  }

  function member(owner: Term, key: Term): Term {
    return () => {
      const found = memberOf(owner(), key());
      return found === undefined ? fail(`the property '${key()}' does not exist`) : found;
    };
  }

  function term(): Term {
    const token = tokens.shift() ?? fail("a value was expected");
    if (/^'.*'$/s.test(token)) return () => token.slice(1, -1).replaceAll("''", "'");
    if (/^-?\d+$/.test(token)) return () => Number(token);
    let value = call(token);
    for (;;) {
      if (skip(".")) {
        const name = tokens.shift();
        value = member(value, () => name);
      } else if (skip("[")) {
        value = member(value, term());
        expect("]");
      } else return value;
    }
  }

  const result = term();
  return tokens.length === 0 ? result() : fail(`'${tokens[0]}' was not expected`);
}
