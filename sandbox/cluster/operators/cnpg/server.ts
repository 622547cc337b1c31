import { chosenParameters, switchedOn } from "./parameters";
import type { Database } from "./types";

type Test = (value: string) => boolean;
type Units = Readonly<Record<string, number>>;

const KB: Units = { B: 1 / 1024, kB: 1, MB: 1024, GB: 1024 ** 2, TB: 1024 ** 3 };
const MS: Units = { us: 1 / 1000, ms: 1, s: 1000, min: 60_000, h: 3_600_000, d: 86_400_000 };
const INT_MAX = 2 ** 31 - 1;

/** A number in steps of `step` kilobytes or milliseconds, which is also what a bare one counts. */
function amount(units: Units, step: number, least: number, most = INT_MAX): Test {
  return (value) => {
    const [, digits = "none", unit = ""] = /^(.*?\d\.?) *([a-z]*)$/i.exec(value.trim()) ?? [];
    const steps = Math.round(Number(digits) * (unit ? (units[unit] ?? NaN) / step : 1));
    return steps >= least && steps <= most;
  };
}

const count = (least: number, most: number): Test => amount({}, 1, least, most);
const real =
  (most: number): Test =>
  (value) =>
    /\d/.test(value) && Number(value) >= 0 && Number(value) <= most;
const oneOf =
  (words: string): Test =>
  (value) =>
    words.split(" ").includes(value.toLowerCase());
const flag: Test = (value) => switchedOn(value) !== undefined;

/** The settings that are tuned most often. No PostgreSQL runs here, so these are all that can be judged. */
const KNOWN = new Map<string, Test>(
  Object.entries({
    shared_buffers: amount(KB, 8, 16, 2 ** 30 - 1),
    effective_cache_size: amount(KB, 8, 1),
    wal_buffers: amount(KB, 8, -1, 262143),
    work_mem: amount(KB, 1, 64),
    maintenance_work_mem: amount(KB, 1, 64),
    min_wal_size: amount(KB, 1024, 32),
    max_wal_size: amount(KB, 1024, 32),
    wal_keep_size: amount(KB, 1024, 0),
    statement_timeout: amount(MS, 1, 0),
    lock_timeout: amount(MS, 1, 0),
    idle_in_transaction_session_timeout: amount(MS, 1, 0),
    log_min_duration_statement: amount(MS, 1, -1),
    checkpoint_timeout: amount(MS, 1000, 30, 86400),
    // Three are reserved, and the other processes come out of the same limit.
    max_connections: count(4, 262083),
    default_statistics_target: count(1, 10000),
    effective_io_concurrency: count(0, 1000),
    max_parallel_workers_per_gather: count(0, 1024),
    random_page_cost: real(Number.MAX_VALUE),
    checkpoint_completion_target: real(1),
    log_statement: oneOf("none ddl mod all"),
    password_encryption: oneOf("md5 scram-sha-256"),
    synchronous_commit: oneOf("local remote_write remote_apply on off true false yes no 1 0"),
    autovacuum: flag,
    jit: flag,
    hot_standby_feedback: flag,
    log_checkpoints: flag,
    log_lock_waits: flag,
    track_io_timing: flag,
  }),
);

/** The parameter that would keep PostgreSQL from starting, if the stand-in can tell of one. */
export function serverRefusal(database: Database): string | undefined {
  return chosenParameters(database).find(([key, value]) => KNOWN.get(key.toLowerCase())?.(value) === false)?.[0];
}

export function unjudgedParameters(database: Database): string[] {
  return chosenParameters(database).flatMap(([key]) => (KNOWN.has(key.toLowerCase()) ? [] : key));
}
