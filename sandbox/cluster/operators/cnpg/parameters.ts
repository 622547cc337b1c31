import { quantity, type Labels } from "../../objects";
import type { Database } from "./types";

/** What the operator adds to every Cluster's parameters. */
const DEFAULTS: Labels = Object.fromEntries(
  `archive_timeout=5min dynamic_shared_memory_type=posix full_page_writes=on log_destination=csvlog
  log_directory=/controller/log log_filename=postgres log_rotation_age=0 log_rotation_size=0
  log_truncate_on_rotation=false logging_collector=on max_parallel_workers=32 max_replication_slots=32
  max_worker_processes=32 shared_memory_type=mmap shared_preload_libraries= ssl_max_protocol_version=TLSv1.3
  ssl_min_protocol_version=TLSv1.3 wal_keep_size=512MB wal_level=logical wal_log_hints=on wal_receiver_timeout=5s
  wal_sender_timeout=5s`
    .split(/\s+/)
    .map((pair) => pair.split("=")),
);

const FIXED = new RegExp(
  `^(${`allow_system_table_mods archive_(cleanup_)?command bonjour(_name)? cluster_name (config|external_pid|hba|ident)_file
  data_(directory|sync_retry) event_source hot_standby jit_provider listen_addresses logging_collector port
  log_(destination|directory|file_mode|filename|rotation_(age|size)|truncate_on_rotation) primary_(conninfo|slot_name)
  pg_failover_slots\\.(primary_dsn|standby_slot_names) promote_trigger_file recovery_(end_command|min_apply_delay)
  recovery_target(_(action|inclusive|lsn|name|time|timeline|xid))? restart_after_crash restore_command
  shared_preload_libraries ssl ssl_(ca|cert|crl|dh_params|key)_file ssl_(ecdh_curve|prefer_server_ciphers)
  ssl_passphrase_command(_supports_reload)? stats_temp_directory synchronized_standby_slots synchronous_standby_names
  syslog_(facility|ident|sequence_numbers|split_messages) temp_tablespaces unix_socket_(directories|group|permissions)`
    .split(/\s+/)
    .join("|")})$`,
);

const FORMATS = "https://www.postgresql.org/docs/current/config-setting.html#CONFIG-SETTING-NAMES-VALUES";
const INVALID_NAME =
  "must be a valid PostgreSQL configuration parameter name (a GUC name, optionally namespaced with a single dot)";
const MINIMAL_WAL =
  "`wal_level` should be set at `logical` or `replica` when `archive_mode` is `on`, '.instances' field is greater than 1, or this is a replica cluster";
const WAL_SIZES =
  "Invalid vale. Parameter min_wal_size (default 80MB) should be smaller than parameter max_wal_size (default 1GB)";

export function invalid(path: string, value: unknown, detail: string): string {
  return `${path}: Invalid value: ${JSON.stringify(value)}: ${detail}`;
}

export function withDefaultParameters(parameters: Labels = {}): Labels {
  return { ...DEFAULTS, ...parameters, archive_mode: "on" };
}

/** Those that differ from what the operator would have set. */
export function chosenParameters({ spec }: Database): [string, string][] {
  const own = withDefaultParameters();
  return Object.entries(spec.postgresql?.parameters ?? {}).filter(([key, value]) => own[key] !== value);
}

export function switchedOn(value = ""): boolean | undefined {
  const begins = (words: string[]): boolean => words.some((word) => word.startsWith(value.toLowerCase()));
  const [on, off] = [begins(["on", "yes", "true", "1"]), begins(["off", "no", "false", "0"])];
  return on === off ? undefined : on;
}

/** The webhook turns a size into a Kubernetes quantity, and takes a bare number for megabytes. */
export function bytesOf(size: string): number {
  const text = /^[-+]?\d+$/.test(size) ? `${size}MB` : size;
  if (!text.endsWith("B")) return NaN;
  const amount = text.slice(0, -1).replaceAll(" ", "");
  const [, sign, digits] = /^([-+]?)(\d+|[\d.]+[kKMGTP])$/.exec(amount) ?? [];
  return digits ? quantity(digits.replace(/\D$/, "$&i")) * (sign === "-" ? -1 : 1) : NaN;
}

/** What the webhook has against a Cluster's parameters, once they have their defaults. */
export function parameterProblems(database: Database): string[] {
  const { instances, postgresql: { parameters = {} } = {} } = database.spec;
  const { wal_level: level = "", shared_buffers: buffers, wal_log_hints: hints } = parameters;
  const problems: string[] = [];
  const refuse = (key: string, detail: string, value: unknown = parameters[key]): void => {
    problems.push(invalid(`spec.postgresql.parameters.${key}`, value, detail));
  };
  const [least, most] = [parameters.min_wal_size || "80MB", parameters.max_wal_size || "1GB"];
  const unreadable = (key: string): string => `Invalid value for configuration parameter ${key}`;

  for (const [key] of chosenParameters(database)) {
    if (!/^[a-z_][\w$]*(\.[a-z_][\w$]*)?$/i.test(key)) refuse(key, INVALID_NAME, key);
    else if (FIXED.test(key)) refuse(key, "Can't set fixed configuration parameter");
  }
  if (level === "minimal") {
    refuse("wal_level", MINIMAL_WAL);
    if (parameters.max_wal_senders !== "0") {
      refuse("max_wal_senders", "`max_wal_senders` should be set at `0` when `wal_level` is `minimal`", level);
    }
  } else if (level !== "logical" && level !== "replica") {
    refuse("wal_level", "unrecognized `wal_level` value - allowed values: `logical`, `replica`, `minimal`");
  }
  if (buffers && Number.isNaN(bytesOf(buffers))) {
    const detail = `${unreadable("shared_buffers")}. More info on accepted values format: ${FORMATS}`;
    refuse("shared_buffers", detail, "shared_buffers");
  }
  for (const key of ["hot_standby_feedback", "sync_replication_slots", "wal_log_hints"]) {
    const malformed = key in parameters && switchedOn(parameters[key]) === undefined;
    if (malformed) refuse(key, `invalid \`${key}\` value. Must be a postgres boolean`);
  }
  if (switchedOn(hints) === false && instances > 1) {
    refuse("wal_log_hints", "`wal_log_hints` must be set to `on` when `instances` > 1");
  }
  if (Number.isNaN(bytesOf(least))) refuse("min_wal_size", unreadable("min_wal_size"));
  if (Number.isNaN(bytesOf(most))) refuse("max_wal_size", unreadable("max_wal_size"));
  if (bytesOf(least) && bytesOf(most) && bytesOf(least) >= bytesOf(most)) refuse("min_wal_size", WAL_SIZES, least);
  const failoverSlots = Object.keys(parameters).some((key) => key.startsWith("pg_failover_slots."));
  if (failoverSlots && !switchedOn(parameters.hot_standby_feedback)) {
    // Upstream leaves out the extension's name.
    refuse("hot_standby_feedback", "`hot_standby_feedback` must be enabled to use  extension", false);
  }
  return problems;
}
