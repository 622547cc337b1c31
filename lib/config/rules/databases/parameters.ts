import { imageTag, postgresVersion } from "../../../model/image";
import { FIXED_PARAMETERS } from "../../../model/reserved";
import { VERSIONS } from "../../../model/versions";
import { type FileRule, quote } from "../../finding";
import { nearest } from "../../nearest";
import type { Context } from "../context";
import { checkCombinations, cnpgBytes } from "./combinations";
import { booleanOf, numberOf, type ValueProblem, respelled, settingOf, settingsOf, valueProblem } from "./settings";
import { RELEASES } from "./settings-table";

type Flaw = readonly [FileRule, ...ValueProblem];

/** The PostgreSQL that a database runs, as far as its image tells. */
interface Server {
  /** The nearest one in the table. */
  readonly major: number;
  readonly inTable: boolean;
  /** A fork, or a later minor release, may have settings of its own. */
  readonly mayHaveMore: boolean;
}

const MAJORS = Object.keys(RELEASES).map(Number);

/** The one value of a fixed setting that CNPG lets through: its own. */
const OWN_VALUES = new Map(
  Object.entries({
    log_destination: "csvlog",
    log_directory: "/controller/log",
    log_filename: "postgres",
    log_rotation_age: "0",
    log_rotation_size: "0",
    log_truncate_on_rotation: "false",
    logging_collector: "on",
    shared_preload_libraries: "",
  }),
);

/** CNPG takes any value for these, and writes its own over it. */
const OVERWRITTEN = ["archive_mode", "allow_alter_system"];

/** PostgreSQL reads these in its file, though `pg_settings` does not list them. */
const UNLISTED = /^include(_dir|_if_exists)?$/;
/** These too, but only to be turned off. */
const RETIRED = /^(default_with_oids|ssl_renegotiation_limit)$/;

/** PostgreSQL keeps 512kB of the stack for itself. */
const USUAL_STACK_KB = 8192 - 512;
const ENCODING =
  /^(utf8|unicode|sqlascii|latin\d+|iso8859\d+|win(dows)?\d*|euc\w+|koi8[ru]?|s(hift)?jis\d*|mskanji|big5|gb(k|18030)|uhc|johab|muleinternal|alt|abc|tcvn\d*|vscii)$/i;

function serverOf(image: string): Server {
  const { major = Infinity, minor = 0 } = postgresVersion(image) ?? {};
  const stock = /(^|\/)(postgres|postgresql|postgis)[:@][^/]*$/.test(image);
  return {
    major: MAJORS.findLast((known) => known <= major) ?? Math.min(...MAJORS),
    inTable: MAJORS.includes(major),
    mayHaveMore: !stock || minor > (RELEASES[major] ?? 0),
  };
}

/** What CNPG's webhook has against a setting, before PostgreSQL sees it. */
function operatorFlaw(key: string, value: string): Flaw | undefined {
  if (!/^[a-z_]\w*(\.[a-z_]\w*)?$/i.test(key)) {
    return ["invalid-value", "is not a name that CNPG takes", "write it like work_mem, or pgaudit.log with one dot"];
  }
  if (FIXED_PARAMETERS.includes(key) && !OVERWRITTEN.includes(key) && value !== OWN_VALUES.get(key)) {
    const fix = "remove it; a setting of pg_stat_statements, auto_explain or pgaudit loads that library";
    return ["reserved", "CNPG sets this itself", key === "shared_preload_libraries" ? fix : "remove it"];
  }
  if (key === "wal_level" && value !== "replica" && value !== "logical") {
    return value === "minimal"
      ? ["conflict", "CNPG always archives WAL, which minimal rules out", "use replica or logical"]
      : ["invalid-value", `CNPG does not take ${quote(value)}`, "use replica or logical"];
  }
  if (/^(shared_buffers|m(in|ax)_wal_size)$/.test(key) && Number.isNaN(cnpgBytes(value))) {
    const fix = `write ${respelled(value) ?? "plain digits and kB, MB or GB, as in 512MB"}`;
    return ["invalid-value", `CNPG cannot read ${quote(value)} as a size`, fix];
  }
  if (/^(hot_standby_feedback|sync_replication_slots|wal_log_hints)$/.test(key) && booleanOf(value) === undefined) {
    return ["invalid-value", `${quote(value)} is neither on nor off`, "write on or off"];
  }
  return undefined;
}

function nameFlaw(name: string, { major, inTable, mayHaveMore }: Server): Flaw | undefined {
  const names = [...settingsOf(major).keys()];
  const [, extension] = /^(\w+\.)/.exec(name) ?? [];
  // Only an extension can tell which settings it has.
  if (UNLISTED.test(name) || (extension && !names.some((known) => known.startsWith(extension)))) return undefined;
  const others = MAJORS.filter((other) => settingOf(name, other));
  const meant = nearest(name, names);
  const fix =
    others.length > 0
      ? `remove it, or use an image of PostgreSQL ${others.join(", ")}`
      : meant && `did you mean "${meant}"?`;
  const rule = mayHaveMore || extension ? "postgres-doubt" : "unknown-key";
  const server = `PostgreSQL ${major}${inTable ? "" : ", the nearest version that we know,"}`;
  return [rule, `${server} has no such setting`, fix ?? (inTable ? "remove it" : "remove it, or waive this")];
}

function isTimeZone(timeZone: string): boolean {
  try {
    return !!new Intl.DateTimeFormat("en", { timeZone });
  } catch {
    // PostgreSQL also reads POSIX rules, such as UTC+3.
    return /\d/.test(timeZone);
  }
}

/** What stops PostgreSQL from starting. A running server logs it and carries on, until its next restart. */
function serverFlaw(key: string, value: string, server: Server): Flaw | undefined {
  const name = key.toLowerCase();
  const own: Flaw = ["postgres-doubt", "CNPG sets this itself, whatever is written here", "remove it"];
  if (FIXED_PARAMETERS.includes(name)) return own;
  if (RETIRED.test(name)) {
    return booleanOf(value) === false
      ? undefined
      : ["invalid-value", "PostgreSQL no longer supports this", "remove it"];
  }
  const setting = settingOf(name, server.major);
  if (!setting) return nameFlaw(name, server);
  if (OVERWRITTEN.includes(name)) return own;
  const [message, fix] = valueProblem(setting, value) ?? [];
  // An extension only warns of a bad value, and keeps its default.
  if (fix) return [name.includes(".") ? "postgres-doubt" : "invalid-value", `${quote(value)} ${message}`, fix];
  if (/^(log_)?timezone$/.test(name) && !isTimeZone(value)) {
    return ["postgres-doubt", `${quote(value)} is not a known time zone`, "write it like Europe/London or UTC"];
  }
  if (name === "max_stack_depth" && numberOf(setting, value) > USUAL_STACK_KB) {
    return ["postgres-doubt", "PostgreSQL refuses this on the usual stack of 8MB", "use 7MB or less"];
  }
  if (name === "client_encoding" && !ENCODING.test(value.replace(/[^a-z\d]/gi, ""))) {
    return ["invalid-value", `${quote(value)} is not an encoding`, "write it like UTF8"];
  }
  if (name === "timezone_abbreviations" && !/^(Default|Australia|India)$/.test(value)) {
    return ["postgres-doubt", `PostgreSQL comes with no set called ${quote(value)}`, "use Default, Australia or India"];
  }
  if (name === "huge_pages" && /^(on|true|yes|1)$/i.test(value)) {
    return ["postgres-doubt", "the pod is given no huge pages, and PostgreSQL would not start", "use try or off"];
  }
  return undefined;
}

/** Settings that would fail half an hour into a first deployment, or at a database's next restart. */
export function checkPostgresSettings(context: Context): void {
  for (const [name, database] of Object.entries(context.settings.databases)) {
    const { parameters = {}, image = VERSIONS.postgresImage } = database;
    const server = serverOf(image);
    const refused = new Set<string>();
    for (const [key, value] of Object.entries(parameters)) {
      const path = ["databases", name, "parameters", key];
      const byOperator = operatorFlaw(key, value);
      const [rule, message = "", fix = ""] = byOperator ?? serverFlaw(key, value, server) ?? [];
      if (rule) context.report(byOperator || server.inTable ? rule : "postgres-doubt", path, message, fix);
      if (rule) refused.add(key);
      else if (/^(pgaudit|pg_failover_slots)\./.test(key) && imageTag(image)?.includes("-minimal")) {
        const message = "CNPG would load this extension, which its minimal images lack";
        context.report("postgres-doubt", path, message, "use a standard image");
      }
    }
    checkCombinations(context, name, server.major, refused);
  }
}
