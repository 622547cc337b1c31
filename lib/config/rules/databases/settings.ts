import { suggest } from "../../nearest";
import { SETTINGS_TABLE } from "./settings-table";

/** One of PostgreSQL's settings. `least` and `most` are in its unit. */
export interface Setting {
  readonly name: string;
  readonly type: string;
  readonly choices: readonly string[];
  readonly least: number;
  readonly most: number;
  readonly unit?: string;
}

export type ValueProblem = readonly [message: string, fix: string];

/** In bytes and in microseconds, smallest first. */
const SIZES = new Map(Object.entries({ B: 1, kB: 2 ** 10, MB: 2 ** 20, GB: 2 ** 30, TB: 2 ** 40 }));
const TIMES = new Map(Object.entries({ us: 1, ms: 1e3, s: 1e6, min: 6e7, h: 3.6e9, d: 8.64e10 }));
const BLOCK = 8192;

/** What PostgreSQL still reads, and no longer lists. */
const OLD_NAMES = new Map([
  ["sort_mem", "work_mem"],
  ["vacuum_mem", "maintenance_work_mem"],
]);

const DATE_STYLE = /^(iso|sql|postgres\w*|german|ymd|dmy|euro\w*|mdy|us|noneuro\w*|default)$/;
const CONNECTION_LOG = /^(receipt|authentication|authorization|setup_durations|all)$/;
const listOf = (text: string): string[] => text.toLowerCase().match(/[^,\s"]+/g) ?? [];

/** What some settings ask beyond their type and range. */
const FURTHER: readonly [name: RegExp, passes: (text: string, number: number) => boolean, fix: string][] = [
  [
    /^(commit_t|multixact_|notify|serial|(sub)?transaction).*_buffers$/,
    (_, n) => n % 16 === 0,
    "use a multiple of 128kB",
  ],
  [/^vacuum_buffer_usage_limit$/, (_, n) => n === 0 || n >= 128, "use 0, or 128kB or more"],
  [/^io_max_concurrency$/, (_, n) => n !== 0, "use -1, or 1 or more"],
  [/^search_path$/, (text) => !/^\s*,|,\s*(,|$)/.test(text.replace(/"[^"]*"/g, "x")), "leave out the extra comma"],
  [
    /^createrole_self_grant$/,
    (text) => listOf(text).every((word) => /^(set|inherit)$/.test(word)),
    "list set and inherit",
  ],
  [
    /^restrict_nonsystem_relation_kind$/,
    (text) => listOf(text).every((word) => /^(view|foreign-table)$/.test(word)),
    "list view and foreign-table",
  ],
  [/^datestyle$/, (text) => listOf(text).every((word) => DATE_STYLE.test(word)), 'write it like "iso, mdy"'],
  [
    /^log_connections$/,
    (text) =>
      /^(on|off|true|false|yes|no|1|0)$/.test(listOf(text).join()) ||
      listOf(text).every((word) => CONNECTION_LOG.test(word)),
    "use on, off, all, or a list of receipt, authentication, authorization and setup_durations",
  ],
];

const byMajor = new Map<number, ReadonlyMap<string, Setting>>();

/** By lower-case name. */
export function settingsOf(major: number): ReadonlyMap<string, Setting> {
  const known = byMajor.get(major);
  if (known) return known;
  const settings = new Map<string, Setting>();
  for (const [, type = "", form = "", names = ""] of SETTINGS_TABLE.matchAll(/^(\w+) ?(.*):(.*(?:\n .*)*)/gm)) {
    const [least, most, unit] = type === "enum" ? [] : form.split(" ");
    const largest = most !== "max" ? Number(most) : type === "int" ? 2 ** 31 - 1 : Number.MAX_VALUE;
    for (const [, name = "", first = major, last = major] of names.matchAll(/([\w.]+)(?:@(\d+)-(\d+))?/g)) {
      if (major < +first || major > +last) continue;
      settings.set(name, { name, type, choices: form.split("|"), least: Number(least), most: largest, unit });
    }
  }
  byMajor.set(major, settings);
  return settings;
}

export function settingOf(key: string, major: number): Setting | undefined {
  const name = key.toLowerCase();
  return settingsOf(major).get(OLD_NAMES.get(name) ?? name);
}

/** PostgreSQL takes any start of these words that can be told from the others. */
export function booleanOf(text: string): boolean | undefined {
  if (/^(1|on|y(es?)?|t(r(ue?)?)?)$/i.test(text)) return true;
  return /^(0|off?|no?|f(a(l(se?)?)?)?)$/i.test(text) ? false : undefined;
}

function unitsOf({ unit = "" }: Setting): ReadonlyMap<string, number> {
  return unit.endsWith("B") ? SIZES : unit ? TIMES : new Map();
}

/** The bytes or microseconds that a bare 1 stands for. */
export function unitSize(setting: Setting): number {
  return setting.unit === "8kB" ? BLOCK : (unitsOf(setting).get(setting.unit ?? "") ?? 1);
}

/** As C's `rint`: a half goes to the even neighbour. */
function round(number: number): number {
  return Math.abs(number % 1) === 0.5 ? 2 * Math.round(number / 2) : Math.round(number);
}

/** The number that PostgreSQL reads, in the setting's unit; NaN if it reads none. */
export function numberOf(setting: Setting, text: string): number {
  const [, sign, digits = "", suffix] =
    /^\s*([-+]?)(0x[\da-f]+|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*([a-z]*)\s*$/i.exec(text) ?? [];
  if (!digits) return NaN;
  const octal = setting.type === "int" && /^0\d+$/.test(digits);
  let number = Number(octal ? `0o${digits}` : digits) * (sign === "-" ? -1 : 1);
  if (suffix) {
    const units = unitsOf(setting);
    const size = units.get(suffix) ?? NaN;
    // A fraction of a unit is rounded to the next smaller one.
    const smaller = [...units.values()].findLast((other) => other < size);
    number = (smaller ? round((number * size) / smaller) * smaller : number * size) / unitSize(setting);
  }
  return setting.type === "int" ? round(number) : number;
}

function show(setting: Setting, number: number): string {
  const amount = number * unitSize(setting);
  const [unit = "", size] = [...unitsOf(setting)].findLast(([, size]) => amount > 0 && amount % size === 0) ?? [];
  return size ? `${amount / size}${unit}` : String(number);
}

/** A size such as `256Mi` or `4gb`, as PostgreSQL spells it. */
export function respelled(size: string): string | undefined {
  const [, amount, prefix] = /^(\d+(?:\.\d+)?) *([KMGT])i?B?$/i.exec(size) ?? [];
  return prefix && `${amount}${prefix.toUpperCase().replace("K", "k")}B`;
}

function numberProblem(setting: Setting, text: string): ValueProblem | undefined {
  const { least, most } = setting;
  const number = numberOf(setting, text);
  if (number >= least && number <= most) return undefined;
  if (!Number.isNaN(number)) {
    const fix = number < least ? `use ${show(setting, least)} or more` : `use ${show(setting, most)} or less`;
    return ["is out of PostgreSQL's range", fix];
  }
  const units = [...unitsOf(setting).keys()];
  if (units.length === 0) return ["is not a number", "write one in digits, with no unit"];
  const [kind, meant] = units.includes("B") ? ["size", respelled(text)] : ["duration"];
  return [`is not a ${kind} as PostgreSQL writes one`, `write ${meant ?? `a number and one of ${units.join(", ")}`}`];
}

function isChoice({ choices }: Setting, text: string): boolean {
  const word = text.toLowerCase();
  if (/^(true|false|yes|no|1|0)$/.test(word)) return choices.includes("on");
  return choices.some((choice) => choice.toLowerCase() === (word === "debug" ? "debug2" : word));
}

/** Why PostgreSQL would not take this value, if it would not. */
export function valueProblem(setting: Setting, text: string): ValueProblem | undefined {
  const { name, type, choices } = setting;
  if (type === "readonly") return ["cannot be set: PostgreSQL only reports this", "remove it"];
  if (type === "bool") return booleanOf(text) === undefined ? ["is neither on nor off", "write on or off"] : undefined;
  if (type === "enum") {
    return isChoice(setting, text) ? undefined : ["is not one of its values", suggest(text, choices.filter(Boolean))];
  }
  const problem = type === "text" ? undefined : numberProblem(setting, text);
  const [, , fix] = FURTHER.find(([names, passes]) => names.test(name) && !passes(text, numberOf(setting, text))) ?? [];
  return problem ?? (fix ? ["is a value that PostgreSQL refuses", fix] : undefined);
}
