import { isDeepStrictEqual } from "node:util";
import { isRecord } from "../../lib/records";
import { type Functions, memberOf, TemplateError } from "./expressions";
import { lookUp } from "./ids";

/** Resource Manager converts nothing: an argument of another type is an error. */
function typed<Value>(type: string, is: (value: unknown) => boolean): (value: unknown) => Value {
  return (value) => {
    if (is(value)) return value as Value;
    throw new TemplateError(`${type} was expected, not ${JSON.stringify(value)}`);
  };
}
const text = typed<string>("a string", (value) => typeof value === "string");
const truth = typed<boolean>("a boolean", (value) => typeof value === "boolean");
const integer = typed<number>("an integer", Number.isInteger);
const array = typed<unknown[]>("an array", Array.isArray);
const several = typed<unknown[]>("more than one argument", (values) => array(values).length > 1);

function stringOf(value: unknown): string {
  if (typeof value === "boolean") return value ? "True" : "False";
  return typeof value === "string" ? value : value === null ? "" : JSON.stringify(value);
}

function contains(whole: unknown, part: unknown): boolean {
  if (isRecord(whole)) return lookUp(whole, text(part)) !== undefined;
  if (typeof whole === "string") return whole.includes(stringOf(part));
  return array(whole).some((item) => isDeepStrictEqual(item, part));
}

/** The template functions that depend on nothing but their arguments. */
export const PURE_FUNCTIONS: Functions = {
  true: () => true,
  false: () => false,
  null: () => null,
  not: (value) => !truth(value),
  and: (...values) => several(values).map(truth).every(Boolean),
  or: (...values) => several(values).map(truth).some(Boolean),
  equals: (a, b) => isDeepStrictEqual(a, b),
  greaterOrEquals: (a, b) => integer(a) >= integer(b),
  coalesce: (...values) => values.find((value) => value !== null) ?? null,
  tryGet: (owner, key) => memberOf(owner, key) ?? null,
  int: (value) => integer(typeof value === "string" && /^-?\d+$/.test(value) ? Number(value) : value),
  string: stringOf,
  toLower: (value) => text(value).toLowerCase(),
  concat: (...parts) => (Array.isArray(parts[0]) ? parts.flat() : parts.join("")),
  format: (form, ...args) => text(form).replace(/\{(\d+)\}/g, (_, index) => stringOf(args[Number(index)])),
  split: (value, separator) => text(value).split(text(separator)),
  join: (items, separator) => array(items).map(text).join(text(separator)),
  createArray: (...items) => items,
  length: (value) => (isRecord(value) ? Object.keys(value) : typeof value === "string" ? value : array(value)).length,
  contains,
  union: (...lists) =>
    several(lists)
      .flatMap(array)
      .filter((item, index, all) => !contains(all.slice(0, index), item)),
  fail(message) {
    throw new TemplateError(text(message));
  },
};
