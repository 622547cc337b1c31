import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, chownSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { RELEASES } from "../../lib/config/rules/databases/settings-table";
import { selfSignedCertificate } from "../../sandbox/tls";
import { scratch } from "../support/project";

/** PostgreSQL refuses to run as root. */
export const USER = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};

const own = (path) => USER.uid && chownSync(path, USER.uid, USER.gid);

/** A new folder that PostgreSQL's user may write to. */
export function postgresHome() {
  const home = scratch();
  own(home);
  return home;
}

/**
 * Installs a release from conda-forge, and returns the folder of its programs. That folder is compiled into them, so it
 * is one that any user can read, not the cache of tools.
 */
export function installRelease(major) {
  const root = scratch();
  const prefix = join(root, "prefix");
  const source = ["--override-channels", "--channel", "conda-forge", `postgresql=${major}.${RELEASES[major]}`];
  execFileSync("micromamba", ["create", "--yes", "--quiet", "--prefix", prefix, ...source]);
  chmodSync(root, 0o755);
  return join(prefix, "bin");
}

/** A real PostgreSQL, which listens on no address. */
export async function installPostgres(major) {
  const [bin, home] = [installRelease(major), postgresHome()];
  const data = join(home, "data");
  const options = { ...USER, cwd: home, env: {} };
  const postgres = join(bin, "postgres");
  execFileSync(join(bin, "initdb"), ["--no-sync", "--no-locale", "-A", "reject", "-U", "me", data], options);
  for (const [name, pem] of Object.entries(await selfSignedCertificate())) {
    const file = join(data, name === "cert" ? "server.crt" : "server.key");
    writeFileSync(file, pem, { mode: 0o600 });
    own(file);
  }

  const file = join(data, "postgresql.conf");
  const initial = readFileSync(file, "utf8");
  /** As CloudNativePG writes them: after initdb's, sorted and quoted. */
  const configure = (parameters) => {
    const lines = Object.keys(parameters)
      .sort()
      .map((key) => `${key} = '${parameters[key].replaceAll("'", "''")}'\n`);
    writeFileSync(file, initial + lines.join(""));
  };
  const libraries = "shared_preload_libraries=pg_stat_statements,auto_explain";
  const fixed = ["listen_addresses=", `unix_socket_directories=${home}`, "ssl=on", "fsync=off", libraries];
  const flags = [...fixed, "logging_collector=off", "log_destination=stderr"].flatMap((flag) => ["-c", flag]);

  return {
    /** The rows of `pg_settings`. */
    settings() {
      configure({});
      const input = `copy (select row_to_json(s) from pg_settings s) to '${home}/rows' (format csv, quote e'\\1', delimiter e'\\2')`;
      execFileSync(postgres, ["--single", "-D", data, "-c", libraries, "postgres"], {
        ...options,
        input,
        stdio: "pipe",
      });
      return readFileSync(join(home, "rows"), "utf8")
        .trim()
        .split("\n")
        .map((row) => JSON.parse(row));
    },
    /** What it logs on reading these, without starting. */
    read(parameters) {
      configure(parameters);
      return spawnSync(postgres, ["-D", data, "-c", "log_min_messages=warning", "-C", "port"], {
        ...options,
        encoding: "utf8",
      }).stderr;
    },
    /** Starts it and stops it again. If it does not start, the first thing that it has against these. */
    async refusal(parameters) {
      configure(parameters);
      const server = spawn(postgres, ["-D", data, ...flags], options);
      let log = "";
      server.stderr.on("data", (text) => {
        log += text;
        if (log.includes("ready to accept connections")) server.kill("SIGINT");
      });
      await once(server, "close");
      if (log.includes("ready to accept connections")) return undefined;
      return /(?:LOG|FATAL|^postgres): +(?!starting|listening)(.*?)(?: in file .*)?$/m.exec(log)[1];
    },
  };
}
