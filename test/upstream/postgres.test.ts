import { FIXED_PARAMETERS } from "../../lib/model/reserved";
import { settingsOf, valueProblem } from "../../lib/config/rules/databases/settings";
import { RELEASES } from "../../lib/config/rules/databases/settings-table";
import { installPostgres } from "./postgres-server";

/** Values that only some builds take. The images of CloudNativePG may, so `check` does. */
const BY_BUILD = ["lz4", "zstd", "clone"];
/** What these take depends on another setting or on the machine, or is for CloudNativePG to refuse first. */
const APART = [
  ...["log_statement_stats", "max_connections", "max_wal_senders", "max_worker_processes", "autovacuum_max_workers"],
  ...["max_stack_depth", "huge_page_size", "wal_level"],
];
const SPELLINGS = [
  ...["", "0", "1", "-1", "+64", " 64 ", "0x40", "0100", "089", "64.5", "1e2", ".5", "1,000", "1_000", "50%", "many"],
  ...["64kB", "64KB", "64k", "8 MB", "8mb", "8Mi", "8MiB", "1.5GB", "0.1kB", "3TB", "200000B", "MB"],
  ...["500us", "100ms", "45s", "45 s", "45S", "45sec", "5m", "5min", "1.5h", "1d", "30d", "1h30min"],
  ...["o", "of", "ON", "tr", "true", "False", "y", "yes", "no", " on", "debug", "info", "fatal", "panic"],
];

describe.each(Object.keys(RELEASES).map(Number))("PostgreSQL %i", (major) => {
  const table = settingsOf(major);
  let server;
  let rows;
  beforeAll(async () => {
    server = await installPostgres(major);
    rows = server.settings().filter(({ name }) => !FIXED_PARAMETERS.includes(name));
  });

  test("has the settings of our table, with their types, units and ranges", () => {
    const TYPES = { integer: "int", string: "text" };
    const real = rows.map(({ name, vartype, context, unit, min_val, max_val }) => {
      const type = context === "internal" ? "readonly" : (TYPES[vartype] ?? vartype);
      const range = /int|real/.test(type) && {
        least: +min_val,
        most: Math.min(max_val, 1e300),
        unit: unit ?? undefined,
      };
      return { name: name.toLowerCase(), type, ...range };
    });
    // In single-user mode, 14 loads no extension.
    const ours = [...table.values()].filter(({ name }) => major > 14 || !name.includes("."));
    expect(ours.map(({ name }) => name).sort()).toEqual(real.map(({ name }) => name).sort());
    const capped = real.map(({ name }) => ({ ...table.get(name), most: Math.min(table.get(name).most, 1e300) }));
    expect(capped).toMatchObject(real);
  });

  test("refuses the same values of each setting as `check`", () => {
    const words = [...new Set(rows.flatMap(({ enumvals }) => enumvals ?? []))].filter(
      (word) => !BY_BUILD.includes(word),
    );
    const rounds = [
      ...[...SPELLINGS, ...words].map((value) => () => value),
      ...[-1, 0, 1].flatMap((by) => [({ least }) => `${least + by}`, ({ most }) => `${most + by}`]),
    ];
    const settings = [...table.values()].filter(
      ({ name, type }) =>
        !name.includes(".") && !APART.includes(name) && (type !== "text" || name === "log_connections"),
    );
    const disagreements = rounds.flatMap((valueOf) => {
      const log = server.read(Object.fromEntries(settings.map((setting) => [setting.name, valueOf(setting)])));
      return settings
        .filter(
          (setting) =>
            log.toLowerCase().includes(`parameter "${setting.name}"`) !== !!valueProblem(setting, valueOf(setting)),
        )
        .map((setting) => `${setting.name} = '${valueOf(setting)}'`);
    });
    expect(disagreements).toEqual([]);
  });
});
