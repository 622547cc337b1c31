import { VERSIONS } from "../../lib/model/versions";

const image = (tag) => `ghcr.io/cloudnative-pg/postgresql:${tag}`;
const DIGEST = `@sha256:${"0".repeat(64)}`;

const PARAMETERS = {
  shared_buffers: [
    "256MB",
    "256Mi",
    "16384",
    "512",
    "1GB",
    "1025MB",
    "1.5GB",
    "0.5 GB",
    "128KB",
    "64kB",
    "0x100MB",
    "25%",
  ],
  min_wal_size: ["16MB", "32MB", "512", "1GB", "2GB", "1Gi"],
  max_wal_size: ["31", "80MB", "4GB", "16GB", "4G", "1e1GB"],
  wal_level: ["replica", "minimal", "LOGICAL", "hot_standby"],
  wal_log_hints: ["off", "t", "maybe"],
  work_mem: ["16MB", "16mb", "63", "4TB"],
  Work_Mem: ["8MB"],
  sort_mem: ["8MB"],
  work_memory: ["8MB"],
  max_connections: ["200", "3", "4", "lots", "262143"],
  superuser_reserved_connections: ["5", "100"],
  reserved_connections: ["2", "97"],
  max_wal_senders: ["0", "20"],
  statement_timeout: ["30s", "5m", "1h", "-1"],
  checkpoint_timeout: ["15min", "10s"],
  random_page_cost: ["1.1", "1,1"],
  checkpoint_completion_target: ["0.9", "90"],
  log_statement: ["ddl", "DDL", "everything"],
  synchronous_commit: ["false", "remote_apply", "remote"],
  jit: ["of", "disabled"],
  datestyle: ["ISO, DMY", "dd/mm/yyyy"],
  log_connections: ["on", "receipt,authorization"],
  io_method: ["sync"],
  old_snapshot_threshold: ["1h"],
  transaction_buffers: ["1MB", "100"],
  data_checksums: ["on"],
  ssl_min_protocol_version: ["TLSv1.2"],
  ssl_max_protocol_version: ["TLSv1.2", ""],
  archive_mode: ["off"],
  allow_alter_system: ["on"],
  hot_standby_feedback: ["on", "sure"],
  "pg_stat_statements.max": ["10000", "5"],
  "pg_stat_statements.trak": ["all"],
  "pg_failover_slots.drop_extra_slots": ["on"],
  "app.tenant": ["it's"],
};

/** The webhook lists these in no fixed order, so each stands alone. */
const ALONE = [
  ...["port=1", "ssl_ecdh_curve=x", "log_destination=stderr", "log_destination=csvlog", "logging_collector=true"],
  ...["shared_preload_libraries=pgaudit", "shared_preload_libraries=", "pg_failover_slots.primary_dsn=x"],
  ...["a.b.c=1", "a.=1", "a.1b=1", "include_if_exists=extra.conf"],
];

const IMAGES = [
  ...["12.20", "13.20", "19", "18.", "1.8", "v18", "latest", "trixie", `18.4${DIGEST}`].map(image),
  ...["postgres", `postgres${DIGEST}`, "registry.example:5000/postgres", "ghcr.io/cloudnative-pg/postgis:17-3.5"],
];

/** Every value above by itself, then a seeded spread of them over sizes and major versions. */
export function spread() {
  let seed = 1;
  const pick = (list) => list[(seed = (seed * 48271) % 2147483647) % list.length];
  const each = Object.entries(PARAMETERS).flatMap(([key, values]) => values.map((value) => [key, value]));
  const mixed = Array.from({ length: 100 }, () => ({
    image: pick([undefined, ...["14.23", "15", "16.9-bookworm", "17.10"].map(image)]),
    instances: pick([undefined, 1, 5]),
    memory: pick([undefined, "256Mi", "1G", "1.5Gi", "32Gi"]),
    storage: pick([undefined, "1Gi", "0.5Ti"]),
    parameters: Object.fromEntries([pick(each.slice(0, 31)), pick(each)].slice(pick([0, 0, 1]))),
  }));
  return [
    ...[...each, ...ALONE.map((pair) => pair.split("="))].map(([key, value]) => ({ parameters: { [key]: value } })),
    { parameters: { "pg_failover_slots.drop_extra_slots": "on", hot_standby_feedback: "on" } },
    { parameters: { ssl_min_protocol_version: "TLSv1.2", ssl_max_protocol_version: "TLSv1.2" } },
    { parameters: { log_statement_stats: "on", log_parser_stats: "on" } },
    ...IMAGES.map((name) => ({ image: name })),
    ...mixed,
  ];
}

export const SCHEDULES = [
  ...["0 2 * * *", "*/15 1-5,22 ? jan-MAR mon-fri", "5/20 0-23/6 1,15 * 0", "0 0 * * 7", "@weekly", "0 0 29 2 *"],
  ...["60 2 * * *", "0 2 0 * *", "0 2 * * 5-7", "0 2 * * fri-mon", "*/0 2 * * *", "0 2 L * *", "0 2 * * 1#2"],
];

const [OLD, NEW] = [{ image: image("17.9") }, { image: image("17.10") }];
const tuned = (work_mem) => ({ parameters: { work_mem } });
const restore = { database: "gone", time: "2026-01-01T09:30:00.25+02:00" };

/** `legacy` starts from a Cluster that has no update method. */
export const CHANGES = [
  { from: OLD, to: NEW },
  { from: NEW, to: OLD },
  { from: OLD, to: { image: VERSIONS.postgresImage } },
  { from: OLD, to: { image: image("16.9") } },
  { from: { image: image("14.23") }, to: { image: image("15.18") } },
  { from: tuned("8MB"), to: { ...tuned("16MB"), cpu: "1", memory: "2Gi", storage: "16Gi" } },
  { from: tuned("8MB"), to: {} },
  { from: { storage: "1.5Gi" }, to: { storage: "1024Mi" } },
  { from: { instances: 1 }, to: { instances: 5, backup: true } },
  { from: { backup: true }, to: { instances: 2 } },
  { from: { ...OLD, restore, backup: true }, to: { ...NEW, backup: { schedule: "@hourly", retention: "6m" } } },
  { from: { ...OLD, ...tuned("8MB") }, to: { ...NEW, ...tuned("8MB") } },
  { from: { ...OLD, ...tuned("8MB") }, to: { ...NEW, ...tuned("16MB") } },
  { from: { ...OLD, ...tuned("8MB") }, to: NEW },
  { from: OLD, to: { ...NEW, parameters: { wal_keep_size: "512MB", archive_mode: "off" } } },
  { from: { ...OLD, instances: 1 }, to: { ...NEW, ...tuned("8MB"), instances: 1 } },
  { from: OLD, to: { ...NEW, ...tuned("8MB"), instances: 1 } },
  { from: tuned("8MB"), to: tuned("8MB"), legacy: true },
  { from: OLD, to: NEW, legacy: true },
  { from: { ...OLD, ...tuned("8MB") }, to: NEW, legacy: true },
];

/** Our Cluster with these roles, even if `check` would never let them reach a stack. */
export function withOwners([cluster], names) {
  return { ...cluster, spec: { ...cluster.spec, managed: { roles: names.map((name) => ({ name, login: true })) } } };
}
