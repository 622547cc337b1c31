import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startProcess } from "../../sandbox/process";
import { CLI, drydock } from "./cli";
import { scratch } from "./project";

const running = new Set();
afterAll(() => Promise.all([...running].map((sandbox) => sandbox.stop())));

const CALL_ARM = `
const [method, path, body] = process.argv.slice(1), env = process.env, origin = "https://" + env.ARM_METADATA_HOSTNAME;
const form = new URLSearchParams({ client_id: env.ARM_CLIENT_ID, client_secret: env.ARM_CLIENT_SECRET });
const signIn = await fetch(origin + "/" + env.ARM_TENANT_ID + "/oauth2/v2.0/token", { method: "POST", body: form });
const headers = { authorization: "Bearer " + (await signIn.json()).access_token };
const answer = await fetch(origin + path + (path.includes("?") ? "&" : "?") + "api-version=2026-04-01", { method, headers, body });
const whole = await answer.json().catch(() => undefined);
while (whole?.nextLink) {
  const { value, nextLink } = await (await fetch(whole.nextLink, { headers })).json();
  Object.assign(whole, { value: [...whole.value, ...value], nextLink });
}
console.log(JSON.stringify({ status: answer.status, body: whole }));`;

/**
 * Starts the sandbox of a project folder, with the flags of `sandbox start`. It stops when the test file ends, if not
 * before. Options of each call: `as`, `env` (on top of ours) and `input`.
 */
export async function startSandbox(folder, flags = []) {
  const log = join(scratch(), "sandbox.log");
  const server = startProcess(process.execPath, [CLI, "sandbox", "start", "--foreground", ...flags], {
    cwd: folder,
    log,
  });
  let exited = false;
  void server.exited.then(() => (exited = true));
  const lastLine = flags.includes("--existing-cluster") ? /^\/subscriptions\/.*\n/m : /the sandbox is running/;
  while (!lastLine.test(readFileSync(log, "utf8"))) {
    if (exited) throw new Error(`the sandbox did not start: ${readFileSync(log, "utf8")}`);
    await sleep(50);
  }

  const directory = join(folder, ".drydock", "sandbox");
  const exec = (args, { as = "owner", env = {}, ...options } = {}) =>
    drydock(folder, ["sandbox", "exec", "--as", as, "--", ...args], { env: { ...process.env, ...env }, ...options });
  const json = async (pending) => {
    const { code, stdout, output } = await pending;
    if (code !== 0) throw new Error(output);
    return JSON.parse(stdout);
  };
  const entries = (file) =>
    readFileSync(join(directory, file), "utf8")
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  const sandbox = {
    directory,
    /** With `--existing-cluster`, that cluster's id. */
    existingCluster: /^\/subscriptions\/.*/m.exec(readFileSync(log, "utf8"))?.[0],
    /** DRYDOCK_HOME inside the sandbox. CDKTF writes to its cdktf.out. */
    home: join(directory, "home"),
    exec,
    drydock: (args, options) => exec(["drydock", ...args], options),
    kubectl: (args, options) => exec(["kubectl", ...args], options),
    /** What `kubectl get ... -o json` prints, parsed. */
    get: (args, options) => json(exec(["kubectl", "get", ...args, "-o", "json"], options)),
    /** Resolves with `{ status, body }`, which has every page of a list. */
    arm: (method, path, body, options) => {
      const args = [method, path, ...(body ? [JSON.stringify(body)] : [])];
      return json(exec([process.execPath, "--input-type=module", "-e", CALL_ARM, ...args], options));
    },
    /** Every call to Resource Manager so far, as `{ time, caller, method, path, status }`. */
    armCalls: () => entries("arm.log"),
    /** Every resource written or deleted so far, also by a template or with its group: `{ time, caller, change, id }`. */
    armChanges: () => entries("arm-changes.log"),
    /** Takes the arguments of `sandbox fault`, and resolves with `{ armed, struck }`. */
    fault: (...args) => json(drydock(folder, ["sandbox", "fault", "--json", ...args])),
    stop: () => (running.delete(sandbox), server.stop(15)),
  };
  running.add(sandbox);
  return sandbox;
}
