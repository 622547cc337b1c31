import { notModelled } from "./types";

const QUOTED = /"(?:[^"\\]|\\.)*"|`[^`]*`/.source;
const ACTION = new RegExp(`(?:\\s*\\{\\{- |\\{\\{)((?:${QUOTED}|[^"\`])*?)(?: -\\}\\}\\s*|\\}\\})`, "g");
const WORD = new RegExp(`${QUOTED}|\\||[^\\s|]+`, "g");

/** Go's strings are bytes, so each is held here with one character for each byte. */
const BYTES = "latin1";

const FUNCTIONS = new Map<string, (...args: string[]) => string>([
  ["toString", (text) => text],
  ["trim", (text) => text.replace(/^[ \t\r\n]+|[ \t\r\n]+$/g, "")],
  ["replace", (old, replacement, text) => text.split(old).join(replacement)],
  ["b64enc", (text) => Buffer.from(text, BYTES).toString("base64")],
  ["b64dec", (text) => Buffer.from(text, "base64").toString(BYTES)],
]);

/** The part of Go's templates that joins values: fields, `index`, strings, and pipes through a few functions. */
export function render(template: string, values: Readonly<Record<string, Buffer>>): Buffer {
  const data = new Map(Object.entries(values).map(([key, value]) => [key, value.toString(BYTES)]));
  const operand = (word: string): string => {
    if (word.startsWith('"')) return JSON.parse(word) as string;
    if (word.startsWith("`")) return word.slice(1, -1);
    if (!/^\.\w+$/.test(word)) throw notModelled(`${word} in a template`);
    const value = data.get(word.slice(1));
    if (value === undefined) throw new Error(`map has no entry for key "${word.slice(1)}"`);
    return value;
  };
  const run = (piped: string[], [head = "", ...rest]: string[]): string[] => {
    if (head === "index" && rest[0] === ".") return [data.get(operand(rest[1] ?? "")) ?? ""];
    const call = FUNCTIONS.get(head);
    return [call ? call(...rest.map(operand), ...piped) : operand(head)];
  };
  const evaluate = (_action: string, pipeline: string): string => {
    const commands: string[][] = [[]];
    for (const word of pipeline.match(WORD) ?? []) {
      if (word === "|") commands.push([]);
      else commands.at(-1)?.push(word);
    }
    return commands.reduce(run, []).join("");
  };
  return Buffer.from(Buffer.from(template).toString(BYTES).replace(ACTION, evaluate), BYTES);
}
