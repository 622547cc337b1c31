import { execFileSync } from "node:child_process";
import { copyFileSync, cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { median, ratio, ROOT, type Row } from "./row";

const CLI_IN_PROJECT = "node_modules/aks-drydock/dist/cli.js";

/** Seconds of wall clock for one run of Node. */
function time(cwd: string, ...args: string[]): number {
  const start = performance.now();
  execFileSync(process.execPath, args, { cwd, stdio: "pipe" });
  return (performance.now() - start) / 1000;
}

/** As a user gets it: packed, installed, and with the app that `init` writes. */
function install(cwd: string): void {
  execFileSync("npm", ["pack", "--pack-destination", cwd], { cwd: ROOT, stdio: "pipe" });
  const tarball = `./${readdirSync(cwd).find((file) => file.endsWith(".tgz"))}`;
  writeFileSync(join(cwd, "package.json"), '{ "private": true }');
  execFileSync("npm", ["install", "--prefer-offline", "--ignore-scripts", tarball], { cwd, stdio: "pipe" });
  time(cwd, CLI_IN_PROJECT, "init", "dev");
  copyFileSync(join(ROOT, "environments/dev.yaml"), join(cwd, "environments/dev.yaml"));
}

function usual(project: string): Row[] {
  // In turns, so that a busy moment slows all three alike.
  const rounds = Array.from({ length: 21 }, () => ({
    floor: time(project, "-e", "require('cdktf')"),
    synth: time(project, CLI_IN_PROJECT, "synth", "dev"),
    check: time(project, CLI_IN_PROJECT, "check", "dev"),
  }));
  const seconds = (run: "floor" | "synth" | "check"): number => median(rounds.map((round) => round[run]));
  return [
    ratio("`synth` of dev over `require('cdktf')`", seconds("synth"), seconds("floor"), 3.5),
    ratio("`check` of dev over `require('cdktf')`", seconds("check"), seconds("floor"), 4),
  ];
}

/** In a folder with no app of its own, so that one process does all the work. */
function fleet(project: string, command: string, count: number): { seconds: number; megabytes: number } {
  const folder = join(project, `${command}-${count}`);
  const shop = join(ROOT, "examples/forty-apps/environments/shop.yaml");
  for (let index = 0; index < count; index++) cpSync(shop, join(folder, `environments/e${index}.yaml`));
  const meter = 'process.on("exit", () => require("fs").writeFileSync("peak", `${process.resourceUsage().maxRSS}`))';
  writeFileSync(join(folder, "meter.cjs"), meter);
  const seconds = time(folder, "--require", "./meter.cjs", join(project, CLI_IN_PROJECT), command);
  return { seconds, megabytes: Number(readFileSync(join(folder, "peak"), "utf8")) / 1024 };
}

function scaling(project: string, command: string): Row[] {
  const [few, many] = [fleet(project, command, 3), fleet(project, command, 30)];
  return [
    ratio(`\`${command}\` time, 30 environments of 40 apps over 3`, many.seconds, few.seconds, 10),
    ratio(`\`${command}\` memory, the same`, many.megabytes, few.megabytes, 10, "MB"),
    [`\`${command}\` peak memory at 30, in MB`, "", many.megabytes, 1000],
  ];
}

export async function run(project: string): Promise<Row[]> {
  install(project);
  return [...usual(project), ...scaling(project, "synth"), ...scaling(project, "check")];
}
