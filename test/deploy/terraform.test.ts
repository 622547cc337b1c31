import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { summarizePlan, parseEvent } from "../../lib/clients/terraform/events";
import { parseState } from "../../lib/clients/terraform/state";
import { ROOT } from "../support/project";
import { FAKE_TERRAFORM, hook, scripted, until } from "./scripted";

const HANG = { hang: true, events: [hook("apply_start", "a.b")] };

test("an interrupt reaches Terraform once, and is waited out", async () => {
  const { stack, stop, commands } = scripted([HANG]);
  await expect(stack.apply(() => stop.abort())).rejects.toThrow("interrupted");
  expect(commands()).toEqual(["apply", "interrupted", "saved"]);
});

test("when drydock is killed, Terraform is interrupted and can still save its state", async () => {
  const { stack, folder, commands } = scripted([HANG]);
  const outfile = join(folder, "process.cjs");
  buildSync({ entryPoints: [join(ROOT, "lib/clients/terraform/process.ts")], bundle: true, platform: "node", outfile });
  const invocation = JSON.stringify({ command: FAKE_TERRAFORM, args: ["apply"], cwd: stack.directory });
  const script = `require(${JSON.stringify(outfile)}).runGuarded({ ...${invocation}, onLine: console.log })`;
  const parent = spawn(process.execPath, ["-e", script]);
  await once(parent.stdout, "data");
  parent.kill("SIGKILL");
  await until(() => commands().length === 3);
  expect(commands()).toEqual(["apply", "interrupted", "saved"]);
});

test("a Terraform that is not there is named, with the fix", async () => {
  const { stack } = scripted([]);
  process.env.TERRAFORM_BINARY_NAME = "no-such-terraform";
  await expect(stack.plan()).rejects.toThrow(/cannot run no-such-terraform: ENOENT[^]*TERRAFORM_BINARY_NAME/);
});

test("a preview takes no lock", async () => {
  const { stack, calls } = scripted([{}, {}]);
  await stack.preview();
  await stack.plan();
  expect(calls().map(({ args }) => args.includes("-lock=false"))).toEqual([false, true, false]);
});

test("a plan's changes include outputs and imports, and leave out reads and the record of the cluster", () => {
  const change = (type, addr, action, more) => ({ type, change: { resource: { addr }, action, ...more } });
  const outlook = summarizePlan([
    change("planned_change", "z.z", "update", { importing: { id: "1" } }),
    change("planned_change", "data.a.a", "read"),
    change("resource_drift", "b.gone", "delete"),
    change("resource_drift", "b.edited", "update"),
    { type: "outputs", outputs: { same: { action: "noop" }, url: { action: "update" } } },
    { type: "outputs", outputs: { drydock_cluster: { action: "create" } } },
  ]);
  expect(outlook).toEqual({
    changes: [
      { address: "output.url", action: "update" },
      { address: "z.z", action: "import" },
    ],
    vanished: ["b.gone"],
  });
});

test.each(["Interrupt received.", '{"type": "cut of', ""])("%j is no event", (line) => {
  expect(parseEvent(line)).toBeUndefined();
});

test("state gives each managed instance its address, and terraform_data its plain values", () => {
  const input = { value: { server: "s" }, type: ["object", {}] };
  const resources = [
    { mode: "data", type: "x", name: "y", instances: [{ attributes: {} }] },
    {
      mode: "managed",
      type: "terraform_data",
      name: "stop",
      instances: [{ index_key: "a", status: "tainted", attributes: { input } }],
    },
  ];
  expect(parseState(JSON.stringify({ resources }), "file").resources).toEqual([
    {
      address: 'terraform_data.stop["a"]',
      type: "terraform_data",
      tainted: true,
      attributes: { input: { server: "s" } },
    },
  ]);
  expect(() => parseState('{"resources": [', "dev.tfstate")).toThrow("dev.tfstate is not valid Terraform state");
});
