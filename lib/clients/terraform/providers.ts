import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import pLimit from "p-limit";
import type { Terraform } from "./cli";
import { TerraformError } from "./failure";

export const LOCK_FILE = ".terraform.lock.hcl";

/** The provider cache is not safe for two writers. */
const oneInitAtATime = pLimit(1);

/** Each file below a path, by way of links, by what changes whenever it is written or replaced. */
function filesIn(path: string): unknown[] {
  const found = statSync(path, { throwIfNoEntry: false });
  if (found?.isDirectory()) return readdirSync(path).flatMap((name) => filesIn(join(path, name)));
  return found ? [[basename(path), found.ino, found.size, found.ctimeMs]] : [];
}

function textOf(file: string | undefined): string | undefined {
  return file && existsSync(file) ? readFileSync(file, "utf8") : undefined;
}

/**
 * What `init` installs in a stack's working folder. That costs seconds, so it runs only when its inputs or the providers'
 * files have changed. It is also where their checksums are verified: with those in the folder's lock file, every later
 * command would read over 500 MB again.
 */
export class Providers {
  private readonly stamp: string;
  private readonly lock: string;
  /** The lock as `init` left it, with its checksums. */
  private readonly wholeLock: string;

  /**
   * @param needs Whatever in the stack decides what is installed.
   * @param projectLock The project's own choice of providers, if that file exists.
   */
  constructor(
    private readonly terraform: Terraform,
    private readonly directory: string,
    private readonly needs: unknown,
    private readonly projectLock?: string,
  ) {
    this.stamp = join(directory, ".terraform", "drydock-init.json");
    this.lock = join(directory, LOCK_FILE);
    this.wholeLock = join(directory, ".terraform.verified.hcl");
  }

  /** @param force Terraform has asked for `init`. */
  async install(force: boolean): Promise<void> {
    const { projectLock, stamp } = this;
    const chosen = textOf(projectLock);
    const inputs = [await this.terraform.identity(), this.needs, chosen];
    const current = (): string => JSON.stringify([inputs, filesIn(join(this.directory, ".terraform", "providers"))]);
    const isFresh = (): boolean => !force && textOf(stamp) === current();
    if (isFresh()) return;
    await oneInitAtATime(async () => {
      if (isFresh()) return;
      rmSync(stamp, { force: true });
      if (chosen) writeFileSync(this.lock, chosen);
      else if (existsSync(this.wholeLock)) cpSync(this.wholeLock, this.lock);
      await this.init();
      if (existsSync(this.lock)) this.setChecksumsAside();
      mkdirSync(dirname(stamp), { recursive: true });
      writeFileSync(stamp, current());
    });
  }

  /** Installs here, for a copy of the stack. The copy's own `init` would drop a provider that only the state still needs. */
  async lendTo(directory: string, force: boolean): Promise<void> {
    await this.install(force);
    const [link, lock] = [join(directory, ".terraform"), join(directory, LOCK_FILE)];
    if (!existsSync(link)) symlinkSync(dirname(this.stamp), link, "junction");
    // Another command may be reading it.
    if (textOf(lock) !== textOf(this.lock)) cpSync(this.lock, lock);
  }

  private setChecksumsAside(): void {
    cpSync(this.lock, this.wholeLock);
    writeFileSync(this.lock, readFileSync(this.lock, "utf8").replace(/^ *hashes *= *\[[^\]]*\]\r?\n/gm, ""));
  }

  /** As in cdktf, the lock gives way only when the stack no longer allows a version in it. */
  private async init(): Promise<void> {
    const init = ["init", "-reconfigure"];
    await this.terraform.text(this.directory, init).catch((error: unknown) => {
      if (!(error instanceof TerraformError && /must\s+use\s+\w+\s+init\s+-upgrade/.test(error.message))) throw error;
      return this.terraform.text(this.directory, [...init, "-upgrade"]);
    });
  }
}
