import { contextIn } from "../support/context";
import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, statSync, utimesSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { loadEnvironment } from "../../lib/config/load";
import { converge } from "../../lib/commands/deploy/converge";
import { openStacks } from "../../lib/commands/workdir/folder";
import { runGuarded } from "../../lib/clients/terraform/process";
import { synthesizeStacks } from "../../stacks/app";
import { project, ROOT, scratch, write } from "../support/project";
import { scripted } from "./scripted";

const modeOf = (...path) => (statSync(join(...path)).mode & 0o777).toString(8);
const open = (folder, supervision) => openStacks(contextIn(folder), loadEnvironment("dev", folder), supervision);
const APP = ["-e", `require(${JSON.stringify(ROOT)}).runApp()`];
const STATE = ["dev-infra.tfstate", "dev-infra.tfstate.backup", "prod-infra.tfstate.moved-2026"];

function withOpenState() {
  const folder = project();
  for (const name of STATE) {
    write(folder, `.drydock/state/${name}`, "{}");
    chmodSync(join(folder, ".drydock/state", name), 0o644);
  }
  chmodSync(join(folder, ".drydock/state"), 0o755);
  return folder;
}
const stateModes = (folder) => ["", ...STATE].map((name) => modeOf(folder, ".drydock/state", name));

test("state, backups and working folders that were left open are closed", async () => {
  const folder = withOpenState();
  write(folder, ".drydock/work/prod/manifest.json", "{}");
  await open(folder);
  expect(stateModes(folder)).toEqual(["700", "600", "600", "600"]);
  expect(["", "dev", "prod"].map((name) => modeOf(folder, ".drydock/work", name))).toEqual(["700", "700", "700"]);
});

test.each([
  ["apply", "600"],
  ["plan", "600"],
  ["init", (0o666 & ~process.umask()).toString(8)],
])("a file that Terraform's %s writes has mode %s", async (verb, mode) => {
  const cwd = scratch();
  await runGuarded({ command: "touch", args: [verb], cwd, env: process.env });
  expect(modeOf(cwd, verb)).toBe(mode);
});

test("under bare cdktf, the folders of the state and of the plans are closed", () => {
  const folder = withOpenState();
  execFileSync(process.execPath, APP, { cwd: folder });
  expect([...stateModes(folder), modeOf(folder, "cdktf.out/stacks")]).toEqual(["700", "600", "600", "600", "700"]);
});

test("the first deployment makes the state's folder private, and so does bare cdktf", async () => {
  const { deployment, stack, folder } = scripted([{}]);
  await converge(deployment, stack);
  const bare = project();
  execFileSync(process.execPath, APP, { cwd: bare });
  expect([folder, bare].map((each) => modeOf(each, ".drydock/state"))).toEqual(["700", "700"]);
});

test("synthesis alone writes nothing into the project", () => {
  const projectDirectory = project();
  synthesizeStacks([loadEnvironment("dev", projectDirectory)], { projectDirectory, outDirectory: scratch() });
  expect(readdirSync(projectDirectory)).toEqual(["environments"]);
});

describe("a saved plan", () => {
  const dead = spawnSync(process.execPath, ["-e", ""]).pid;
  const claiming = { watch: () => () => {} };
  test.each([
    ["of a killed run", `dev/stacks/dev-infra/${dead}`, {}, false],
    ["of a killed hand-over", `dev/scratch/dev-infra-access/${dead}`, {}, false],
    ["of a killed run on another environment", `prod.read/stacks/prod-infra/${dead}`, {}, false],
    ["of a run that is alive", `dev/stacks/dev-infra/${process.ppid}`, {}, true],
    ["whose process id has been reused", `dev/stacks/dev-infra/${process.ppid}`, { daysOld: 2 }, false],
    ["in a folder that another machine works in", `dev/stacks/dev-infra/${dead}`, { host: "other" }, true],
    ["in the folder that this run claimed", `dev/stacks/dev-infra/${dead}`, { host: hostname(), claiming }, false],
    ["that the user named", "dev/stacks/dev-infra/mine", {}, true],
  ])("%s (%s, %j): kept? %s", async (_name, plan, { daysOld = 0, host, claiming }, kept) => {
    const folder = project();
    const file = join(folder, ".drydock/work", `${plan}.tfplan`);
    write("/", file, "");
    const savedAt = new Date(Date.now() - daysOld * 86_400_000);
    utimesSync(file, savedAt, savedAt);
    if (host) write(folder, ".drydock/work/dev/runs/a.json", JSON.stringify({ pid: process.pid, host }));
    await open(folder, claiming);
    expect(existsSync(file)).toBe(kept);
  });
});
