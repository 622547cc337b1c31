import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LiveProgress } from "../../lib/cli/progress";
import { Terraform } from "../../lib/clients/terraform/cli";
import { Stack } from "../../lib/clients/terraform/stack";
import { Deployment } from "../../lib/commands/deploy/deployment";
import { Journal } from "../../lib/commands/workdir/journal";
import { loadEnvironment } from "../../lib/config/load";
import { contextIn } from "../support/context";
import { project, write } from "../support/project";

export const FAKE_TERRAFORM = join(__dirname, "fake-terraform.cjs");
export const REMOTE = { terraform: { backend: { azurerm: {} } } };

const open = [];
afterEach(() => open.splice(0).forEach((each) => each.close()));

export const planned = (changes) => ({
  events: Object.entries(changes).map(([addr, action]) => ({
    type: "planned_change",
    change: { resource: { addr }, action },
  })),
});

export const hook = (type, addr, more = {}) => ({ type, hook: { resource: { addr }, action: "create", ...more } });

export const failed = (summary, address, detail) => ({
  code: 1,
  events: [{ type: "diagnostic", diagnostic: { severity: "error", summary, address, detail } }],
});

export function callsIn(directory) {
  const log = join(directory, "calls.log");
  return existsSync(log)
    ? readFileSync(log, "utf8")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line))
    : [];
}

export async function until(condition) {
  for (let tries = 0; !condition(); tries++) {
    if (tries > 1000) throw new Error(`never true: ${condition}`);
    await sleep(20);
  }
}

/** The infra stack of a deployment whose Terraform plays a script. `answers` are what the user says when asked. */
export function scripted(
  script,
  { config = {}, answers, options = {}, settings = {}, folder = project({ dev: settings }) } = {},
) {
  process.env.TERRAFORM_BINARY_NAME = FAKE_TERRAFORM;
  const directory = join(folder, "stacks", "dev-infra");
  write(directory, "cdk.tf.json", JSON.stringify(config));
  write(directory, "script.json", JSON.stringify(script));
  write(directory, "calls.log", "");

  const seen = { output: "", questions: [] };
  const progress = new LiveProgress({ write: (text) => (seen.output += text) });
  progress.confirm = async (text) => (seen.questions.push(text), answers.shift());
  const stop = new AbortController();
  const flags = { parallel: 1, yes: !answers, ...options };
  const deployment = new Deployment(loadEnvironment("dev", folder), flags, contextIn(folder, progress), stop.signal);
  const journal = (deployment.journal = new Journal(folder));
  open.push(journal);
  const terraform = new Terraform(join(folder, "providers"), {
    signal: stop.signal,
    watch: journal.watch.bind(journal),
  });
  const calls = () => (readFileSync(join(directory, "calls.log"), "utf8") ? callsIn(directory) : []);
  const commands = () => calls().map(({ args }) => args[0]);
  return { deployment, stack: new Stack(terraform, "infra", directory), folder, stop, seen, calls, commands };
}
