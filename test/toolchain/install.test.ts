import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { ensureTools, terraformCommand } from "../../lib/clients/toolchain/install";
import { scratch, write } from "../support/project";

const original = process.env;
let folder;

/** Puts a program on an otherwise empty PATH. */
function program(name, body = "") {
  write(folder, `path/${name}`, `#!${process.execPath}\n${body}`);
  chmodSync(join(folder, "path", name), 0o755);
}

function installer(then = "") {
  const calls = JSON.stringify(join(folder, "calls"));
  program(
    "mamba",
    `const fs = require("fs"), args = process.argv.slice(2), prefix = args[args.indexOf("--prefix") + 1];
    fs.appendFileSync(${calls}, args.join(" ") + "\\n");
    fs.mkdirSync(prefix + "/bin", { recursive: true });
    ${then}`,
  );
}

const cached = () => readdirSync(join(folder, "aks-drydock"));

beforeEach(() => {
  folder = scratch();
  process.env = { PATH: [join(folder, "path"), join(folder, "empty")].join(delimiter), XDG_CACHE_HOME: folder };
});
afterEach(() => {
  process.env = original;
});

test("tools are installed once, pinned, and from conda-forge alone", async () => {
  installer();
  const [{ bin }] = await Promise.all([ensureTools(), ensureTools()]);
  await ensureTools("terraform");
  expect(existsSync(bin)).toBe(true);
  expect(readFileSync(join(folder, "calls"), "utf8").trim().split("\n")).toEqual([
    expect.stringMatching(/--override-channels --channel conda-forge terraform=\d.* etcd=\d/),
  ]);
});

test("an install that fails says why and leaves nothing, so that the next one starts afresh", async () => {
  installer('console.error("no space left"); process.exit(1)');
  await expect(ensureTools()).rejects.toThrow(/no space left\n {2}next:/);
  expect(cached()).toEqual([]);
  installer();
  expect(existsSync((await ensureTools()).bin)).toBe(true);
});

test("an install that another process finishes first is used", async () => {
  installer('fs.mkdirSync(prefix.replace(/\\.unfinished.*/, "/bin/theirs"), { recursive: true })');
  expect(readdirSync((await ensureTools()).bin)).toEqual(["theirs"]);
  expect(cached()).toHaveLength(1);
});

test("with no installer, the error says how to get one", async () => {
  await expect(ensureTools()).rejects.toThrow(/next: install micromamba/);
});

test("Terraform is the named one, else the one on PATH, else the pinned one with its providers", async () => {
  installer();
  const pinned = await terraformCommand();
  expect(pinned.command).toContain(join(folder, "aks-drydock"));
  expect(readFileSync(pinned.env.TF_CLI_CONFIG_FILE, "utf8")).toContain("filesystem_mirror");
  program("terraform");
  expect(await terraformCommand()).toEqual({ command: join(folder, "path", "terraform"), env: {} });
  process.env.TERRAFORM_BINARY_NAME = "tofu";
  expect(await terraformCommand()).toEqual({ command: "tofu", env: {} });
});
