import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { DrydockError, UserError } from "../../errors";

function git(cwd: string, args: string[], env?: NodeJS.ProcessEnv): string | undefined {
  const result = spawnSync("git", args, { cwd, encoding: "utf8", env: { ...process.env, ...env } });
  if (result.error) throw new DrydockError(`git could not be run: ${result.error.message}`, ["next: install git"]);
  return result.status === 0 ? result.stdout.trim() : undefined;
}

function npm(cwd: string, command: string): void {
  // Through the system's shell, because on Windows npm is a batch file.
  const { status, stdout, stderr } = spawnSync(`npm ${command}`, { cwd, shell: true, encoding: "utf8" });
  if (status === 0) return;
  throw new DrydockError(
    `\`npm ${command}\` failed in the base commit`,
    `${stdout}${stderr}`.trim().split("\n").slice(-10),
  );
}

function lockOf(folder: string): string | undefined {
  const file = join(folder, "package-lock.json");
  return existsSync(file) ? readFileSync(file, "utf8").replaceAll("\r\n", "\n") : undefined;
}

/** Gives the old commit the packages that it was written for: ours if the lock file is the same. */
function install(current: string, old: string): void {
  const modules = join(current, "node_modules");
  if (!existsSync(join(old, "package.json")) || !existsSync(modules) || existsSync(join(old, "node_modules"))) return;
  const lock = lockOf(old);
  if (lock === undefined || lock === lockOf(current)) symlinkSync(modules, join(old, "node_modules"), "junction");
  else {
    console.error("The base commit has other packages; installing them");
    npm(old, "ci --include=dev");
  }
}

/** Writes a commit's files below `scratch`, ready to synthesize, and returns the project's folder there. */
export function checkOut(projectDirectory: string, ref: string, scratch: string): string {
  const top = git(projectDirectory, ["rev-parse", "--show-toplevel"]);
  if (!top)
    throw new UserError(`${projectDirectory} is not in a git repository, so there is no ${ref} to compare with`);
  const tree = git(top, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{tree}`]);
  if (!tree) {
    throw new UserError(`git knows no commit called ${ref}`, [
      "next: check the name, or fetch it; a shallow clone holds only the newest commit",
    ]);
  }
  // An index of its own leaves the repository untouched.
  const index = { GIT_INDEX_FILE: join(scratch, "index") };
  const root = join(scratch, "base");
  for (const args of [
    ["read-tree", tree],
    ["checkout-index", "--all", `--prefix=${root}/`],
  ]) {
    if (git(top, args, index) === undefined) throw new DrydockError(`git ${args[0]} failed for ${ref}`);
  }

  const prefix = git(projectDirectory, ["rev-parse", "--show-prefix"]) ?? "";
  const old = join(root, prefix);
  install(top, root);
  if (prefix) install(projectDirectory, old);
  if (["cdktf.json", "package.json"].every((file) => existsSync(join(old, file)))) npm(old, "run build --if-present");
  return old;
}
