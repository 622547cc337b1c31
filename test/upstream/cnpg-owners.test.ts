import { execFileSync, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { accessRules } from "../../constructs/kubernetes/postgres-databases";
import { freePort } from "../../sandbox/process";
import { installRelease, postgresHome, USER } from "./postgres-server";

/** The last two are keywords in pg_hba.conf. */
const LISTED = ["orders", "key-cloak", "all", "sameuser"];

describe.each([14, 18])("the owners of databases in PostgreSQL %i", (major) => {
  const home = postgresHome();
  const data = join(home, "data");
  let bin, port;
  const run = (program, ...args) => execFileSync(join(bin, program), args, { ...USER, cwd: home, env: {} });

  /** What psql prints, error or not. Each role's password is `<role>-password`. */
  function sql(role, database, statement, password = `${role}-password`) {
    const host = role === "postgres" ? home : "127.0.0.1";
    const args = ["-XAtq", "-h", host, "-p", `${port}`, "-U", role, "-d", database, "-c", statement];
    const { stdout, stderr } = spawnSync(join(bin, "psql"), args, { env: { PGPASSWORD: password }, encoding: "utf8" });
    return (stdout + stderr).trim();
  }

  beforeAll(async () => {
    [bin, port] = [installRelease(major), await freePort()];
    run("initdb", "--no-sync", "--no-locale", "-A", "reject", "-U", "postgres", data);
    // The operator puts ours between its own.
    const rules = [...accessRules(LISTED, `postgresql:${major}`), "host all all all scram-sha-256"];
    writeFileSync(join(data, "pg_hba.conf"), ["local all all trust", ...rules, ""].join("\n"));
    run("pg_ctl", "start", "-D", data, "-l", join(home, "log"), "-o", `-h 127.0.0.1 -p ${port} -k ${home} -F`);
    // `retired` has left the list, or was made by hand.
    for (const name of ["app", ...LISTED, "retired"]) {
      expect(sql("postgres", "postgres", `create role "${name}" login password '${name}-password'`)).toBe("");
      expect(sql("postgres", "postgres", `create database "${name}" owner "${name}"`)).toBe("");
      expect(sql(name, name, "create table things as select 7")).toBe("");
    }
  });

  afterAll(() => run("pg_ctl", "stop", "-D", data, "-m", "immediate"));

  test("each gets into its own database, with its password, and into none of the others", () => {
    const names = ["app", ...LISTED];
    for (const role of names) {
      expect(sql(role, role, "select 1", "wrong")).toContain("password authentication failed");
      for (const database of names) {
        const expected = role === database ? /^7$/ : /pg_hba.conf rejects connection/;
        expect(sql(role, database, "table things")).toMatch(expected);
      }
    }
  });

  test("each sees the others' names from the database `postgres`, and can change nothing of theirs", () => {
    expect(sql("orders", "postgres", "select datname from pg_database")).toContain("key-cloak");
    expect(sql("orders", "postgres", 'drop database "key-cloak"')).toContain("must be owner");
    expect(sql("orders", "postgres", "create database more")).toContain("permission denied");
    expect(sql("orders", "postgres", 'set role "key-cloak"')).toContain("permission denied");
  });

  test.each([
    ["orders", "retired"],
    ["retired", "orders"],
  ])("outside the rules, %s lists the tables of %s, and reads none", (role, database) => {
    expect(sql(role, database, "select tablename from pg_tables where schemaname = 'public'")).toBe("things");
    expect(sql(role, database, "table things")).toContain("permission denied");
    expect(sql(role, database, "create table mine ()")).toMatch(major < 15 ? /^$/ : /permission denied/);
  });
});
