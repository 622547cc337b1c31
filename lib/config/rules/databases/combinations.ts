import { DEFAULTS } from "../../../model/defaults";
import { quantity } from "../../../quantity";
import type { FileRule, Path } from "../../finding";
import type { Context } from "../context";
import { booleanOf, numberOf, settingOf, unitSize } from "./settings";

/** What PostgreSQL runs with under CNPG, where the file is silent. */
const CNPG_SETTINGS: Readonly<Record<string, string>> = {
  shared_buffers: "128MB",
  min_wal_size: "80MB",
  max_wal_size: "1GB",
  wal_keep_size: "512MB",
  max_connections: "100",
  superuser_reserved_connections: "3",
  max_wal_senders: "10",
  max_worker_processes: "32",
  autovacuum_max_workers: "3",
  autovacuum_worker_slots: "16",
  max_replication_slots: "32",
  ssl_min_protocol_version: "TLSv1.3",
  ssl_max_protocol_version: "TLSv1.3",
  wal_log_hints: "on",
};
const TWO_WAL_SEGMENTS = 32 * 2 ** 20;
const MOST_PROCESSES = 262143;

/** The bytes that CNPG's webhook reads, or NaN. To it a bare number is megabytes, whatever the setting's own unit. */
export function cnpgBytes(size: string): number {
  if (/^[-+]?\d+$/.test(size)) return Number(size) * 2 ** 20;
  const [, amount, prefix = ""] =
    /^([-+]?(?:\d+(?= *B)|[\d.]+(?= *[kKMGT]))) *([kKMGT]?)B$/.exec(size.trimStart()) ?? [];
  return Number(amount) * 1024 ** (prefix ? "KMGT".indexOf(prefix.toUpperCase()) + 1 : 0);
}

/** Settings that are each valid, and do not go together or with the database's size. It passes over `refused` ones. */
export function checkCombinations(
  { settings, report, cite }: Context,
  database: string,
  major: number,
  refused: ReadonlySet<string>,
): void {
  const { parameters = {}, instances, memory, storage } = { ...DEFAULTS.database, ...settings.databases[database] };
  const field = (...keys: string[]): Path => ["databases", database, ...keys];
  const at = (name: string): Path => field("parameters", name);
  const given = (name: string): boolean => Object.hasOwn(parameters, name);
  const text = (name: string): string => parameters[name] ?? CNPG_SETTINGS[name] ?? "0";
  /** A count, or a size in bytes. */
  const amount = (name: string): number => {
    const setting = settingOf(name, major);
    return setting ? numberOf(setting, text(name)) * unitSize(setting) : 0;
  };
  const sum = (names: readonly string[]): number => names.reduce((total, name) => total + amount(name), 0);
  /** Reports on the first of these settings that the file has. */
  const flag = (rule: FileRule, names: readonly string[], message: string, fix: string, ...others: Path[]): void => {
    const name = names.find(given);
    if (name && !names.some((each) => refused.has(each))) report(rule, at(name), message, fix, ...others);
  };

  const ofMemory = `the ${memory} of ${cite(field("memory"))}`;
  const buffers = text("shared_buffers");
  const bare = /^\d+$/.test(buffers);
  const raise = "raise memory; about four times shared_buffers is usual";
  if (given("shared_buffers") && cnpgBytes(buffers) > quantity(memory)) {
    const message = `${bare ? `CNPG reads this as ${buffers}MB, which` : "this"} is more than ${ofMemory}`;
    const fix = bare ? `give the unit: to PostgreSQL this is ${Number(buffers) * 8}kB` : raise;
    flag("conflict", ["shared_buffers"], message, fix, field("memory"));
  } else if (bare) {
    const message = `PostgreSQL reads this as ${Number(buffers) * 8}kB, and CNPG as ${buffers}MB`;
    flag("postgres-doubt", ["shared_buffers"], message, "give the unit");
  } else if (amount("shared_buffers") > quantity(memory) * 0.75 && !refused.has("shared_buffers")) {
    const message = `${buffers} of shared_buffers leaves too little of ${ofMemory}, so the pod is likely to be killed`;
    const path = given("shared_buffers") ? at("shared_buffers") : field("memory");
    report("postgres-doubt", path, message, raise, field("memory"));
  }

  const walSizes = ["min_wal_size", "max_wal_size"];
  const tooSmall = walSizes.filter((name) => amount(name) < TWO_WAL_SEGMENTS);
  for (const name of tooSmall) flag("invalid-value", [name], "is less than two WAL segments", "use 32MB or more");
  if (tooSmall.length === 0 && cnpgBytes(text("min_wal_size")) >= cnpgBytes(text("max_wal_size"))) {
    const [least, most] = walSizes.map((name) => `${cite(at(name))} is ${text(name)}`);
    flag("conflict", walSizes, `${least} and ${most}, but CNPG needs the minimum to be smaller`, "change one of them");
  }
  for (const name of ["max_wal_size", "wal_keep_size"].filter((each) => amount(each) >= quantity(storage))) {
    const message = `this much WAL would fill the ${storage} of ${cite(field("storage"))}, which also holds the data`;
    flag("postgres-doubt", [name], message, "lower it, or raise storage", field("storage"));
  }

  const reserved = ["superuser_reserved_connections", "reserved_connections"];
  if (sum(reserved) >= amount("max_connections")) {
    const message = `${sum(reserved)} reserved connections leave none of the ${amount("max_connections")}`;
    flag("conflict", ["max_connections", ...reserved], message, "raise max_connections");
  }
  const processes = [
    "max_connections",
    "max_worker_processes",
    "max_wal_senders",
    major < 18 ? "autovacuum_max_workers" : "autovacuum_worker_slots",
  ];
  if (sum(processes) >= MOST_PROCESSES) {
    flag("limit", processes, `${processes.join(", ")} come to more processes than PostgreSQL allows`, "lower them");
  }
  const [oldest = "", newest = ""] = ["min", "max"].map((end) => text(`ssl_${end}_protocol_version`).toLowerCase());
  if (newest && oldest > newest) {
    const message = `the newest TLS version allowed is older than ${cite(at("ssl_min_protocol_version"))}`;
    flag("conflict", ["ssl_max_protocol_version", "ssl_min_protocol_version"], message, "set both, or neither");
  }
  const stages = ["log_parser_stats", "log_planner_stats", "log_executor_stats"].filter((name) =>
    booleanOf(text(name)),
  );
  if (stages.length > 0 && booleanOf(text("log_statement_stats"))) {
    flag("conflict", ["log_statement_stats"], `this cannot be on beside ${stages.join(", ")}`, "turn one off");
  }
  if (!booleanOf(text("hot_standby_feedback"))) {
    const keys = Object.keys(parameters).filter((key) => key.startsWith("pg_failover_slots."));
    flag("conflict", keys, "CNPG takes this only with hot_standby_feedback", "add hot_standby_feedback: on");
  }

  const ofInstances = `the replicas of ${cite(field("instances"))}`;
  if (instances > 1 && !booleanOf(text("wal_log_hints"))) {
    flag("conflict", ["wal_log_hints"], `CNPG needs this on for ${ofInstances}`, "remove it", field("instances"));
  }
  // Each replica holds a slot and a sender, and one that is joining takes two of each.
  for (const name of ["max_wal_senders", "max_replication_slots"]) {
    if (instances < 2 || amount(name) >= instances) continue;
    const message = `this is too few for ${ofInstances}`;
    flag("postgres-doubt", [name], message, `use ${instances} or more`, field("instances"));
  }
}
