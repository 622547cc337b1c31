import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { formatDuration } from "../../duration";
import { DrydockError } from "../../errors";
import type { Reporter } from "../../reporter";
import { findInstaller, findOnPath } from "./path";
import { PINS, type ToolSet } from "./pins";

export interface Tools {
  /** The folder of programs. */
  readonly bin: string;
  /** A Terraform filesystem mirror, in the sets that hold providers. */
  readonly plugins: string;
}

const UNFINISHED = ".unfinished-";
const ABANDONED_AFTER_MS = 24 * 3600_000;
const installing = new Map<string, Promise<void>>();

/** The pinned programs, installed from conda-forge into the user's cache directory on first use. */
export async function ensureTools(set: ToolSet = "sandbox", reporter?: Reporter): Promise<Tools> {
  // The sandbox's set holds Terraform's, so there is no need for a second copy.
  const prefix = prefixOf(set === "terraform" && existsSync(prefixOf("sandbox")) ? "sandbox" : set);
  if (!existsSync(prefix)) {
    const installed = installing.get(prefix) ?? install(set, prefix, reporter).finally(() => installing.delete(prefix));
    installing.set(prefix, installed);
    await installed;
  }
  return { bin: join(prefix, process.platform === "win32" ? "Library/bin" : "bin"), plugins: join(prefix, "plugins") };
}

/** The Terraform for a real deployment: the user's own, or else the pinned one. `env` goes on top of the caller's. */
export async function terraformCommand(reporter?: Reporter): Promise<{ command: string; env: Record<string, string> }> {
  const own = process.env.TERRAFORM_BINARY_NAME || findOnPath("terraform");
  if (own) return { command: own, env: {} };
  const { bin, plugins } = await ensureTools("terraform", reporter);
  const command = join(bin, "terraform");
  if (process.env.TF_CLI_CONFIG_FILE) return { command, env: {} };
  const config = join(dirname(plugins), "mirror.tfrc");
  if (!existsSync(config)) {
    const pinned = JSON.stringify(["hashicorp/azurerm", "hashicorp/kubernetes", "hashicorp/helm"]);
    const mirror = `filesystem_mirror {\n    path = ${JSON.stringify(plugins)}\n    include = ${pinned}\n  }`;
    const draft = `${config}.${process.pid}`;
    writeFileSync(draft, `provider_installation {\n  ${mirror}\n  direct {\n    exclude = ${pinned}\n  }\n}\n`);
    renameSync(draft, config);
  }
  return { command, env: { TF_CLI_CONFIG_FILE: config } };
}

function specsOf(set: ToolSet): string[] {
  return Object.entries(PINS[set]).map(([name, version]) => `${name}=${version}`);
}

function prefixOf(set: ToolSet): string {
  const cache = process.env.XDG_CACHE_HOME || process.env.LOCALAPPDATA || join(homedir(), ".cache");
  const pins = createHash("sha256").update(specsOf(set).join(" ")).digest("hex").slice(0, 8);
  return resolve(cache, "aks-drydock", `${set}-${pins}`);
}

/** Installs beside the prefix and then renames, so that a prefix that exists is whole, whoever else is installing. */
async function install(set: ToolSet, prefix: string, reporter?: Reporter): Promise<void> {
  const specs = specsOf(set);
  const installer = findInstaller();
  if (!installer) {
    throw new DrydockError(`cannot install ${Object.keys(PINS[set]).join(", ")}`, {
      details: ["they come from conda-forge, and none of micromamba, mamba and conda is on PATH"],
      next: "install micromamba (https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html), then run this again",
    });
  }
  mkdirSync(dirname(prefix), { recursive: true });
  removeAbandoned(dirname(prefix));
  const draft = `${prefix}${UNFINISHED}${process.pid}-${Date.now()}`;
  const started = Date.now();
  const elapsed = (): string => formatDuration((Date.now() - started) / 1000);
  reporter?.say(`► installing ${specs.join(", ")} into ${prefix} (first use only)`);
  const ticker = setInterval(() => reporter?.say(`  still installing (${elapsed()})`), 10_000);
  try {
    const flags = ["--yes", "--quiet", "--prefix", draft, "--override-channels", "--channel", "conda-forge"];
    await (await import("execa")).execa(installer, ["create", ...flags, ...specs]);
    renameSync(draft, prefix);
  } catch (error) {
    if (!existsSync(prefix)) {
      const { stderr, message } = error as Error & { stderr?: string };
      throw new DrydockError(`${installer} could not install the pinned tools`, {
        details: (stderr || message).trim().split("\n").slice(-12),
        next: "check that conda-forge can be reached and that the disk has room, then run this again",
      });
    }
  } finally {
    clearInterval(ticker);
    rmSync(draft, { recursive: true, force: true });
  }
  reporter?.say(`✓ installed in ${elapsed()}`);
}

function removeAbandoned(cache: string): void {
  for (const name of readdirSync(cache).filter((entry) => entry.includes(UNFINISHED))) {
    const changed = statSync(join(cache, name), { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - changed > ABANDONED_AFTER_MS) rmSync(join(cache, name), { recursive: true, force: true });
  }
}
