import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import type { RunReport } from "../lib/commands/deploy/report";
import { loadEnvironment } from "../lib/config/load";
import type { RehearsalReport } from "../sandbox/rehearse";
import type { Row } from "./row";

const READY_SECONDS = 10;
const cli = join(__dirname, "..", "dist", "cli.js");
const example = join(__dirname, "..", "examples", "forty-apps");

function drydock(cwd: string, ...args: string[]): string {
  return execFileSync(process.execPath, [cli, ...args], { cwd, encoding: "utf8", stdio: "pipe", maxBuffer: 2 ** 26 });
}

function criticalPath(folder: string): Row {
  const { apps } = loadEnvironment("shop", folder);
  const depth = (name: string): number => 1 + Math.max(0, ...(apps[name]?.dependsOn ?? []).map(depth));
  const path = READY_SECONDS * Math.max(...Object.keys(apps).map(depth));

  drydock(folder, "sandbox", "start", "--ready-after", `${READY_SECONDS}s`);
  try {
    const report: RunReport = JSON.parse(
      drydock(folder, "sandbox", "exec", "drydock", "up", "shop", "--yes", "--json"),
    );
    const steps = report.environments.flatMap(({ steps }) => steps).filter(({ layer }) => layer === "software");
    const seconds = steps.reduce((sum, step) => sum + step.seconds, 0);
    return {
      measure: `Software layer of 40 apps over its critical path, at ${READY_SECONDS} s an app`,
      seen: `${seconds.toFixed(0)} s, ${path} s`,
      value: seconds / path,
      atMost: 1.5,
    };
  } finally {
    drydock(folder, "sandbox", "stop");
  }
}

function rehearsals(folder: string): Row {
  const [many, one] = ["shop", "one"].map(
    (name) => (JSON.parse(drydock(folder, "rehearse", name, "--json")) as RehearsalReport).seconds,
  ) as [number, number];
  return {
    measure: "Rehearsing 40 apps over rehearsing one",
    seen: `${many.toFixed(0)} s, ${one.toFixed(0)} s`,
    value: many / one,
    atMost: 3,
  };
}

export async function run(): Promise<Row[]> {
  const folder = mkdtempSync(join(tmpdir(), "drydock-bench-"));
  try {
    const shop = parse(readFileSync(join(example, "environments", "shop.yaml"), "utf8"));
    const storefront = { ...shop.apps.storefront, dependsOn: [], database: "main" };
    mkdirSync(join(folder, "environments"));
    writeFileSync(join(folder, "environments", "shop.yaml"), stringify(shop));
    writeFileSync(join(folder, "environments", "one.yaml"), stringify({ ...shop, apps: { storefront } }));
    return [criticalPath(folder), rehearsals(folder)];
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
