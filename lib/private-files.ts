import { chmodSync, existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Reporter } from "./reporter";

/** Takes every right from the group and from others. A file that is not the caller's to change draws a warning. */
export function makePrivate(path: string, reporter: Reporter): void {
  try {
    const { mode } = statSync(path);
    // Windows has no such modes: there a folder's own access list decides.
    if (mode & 0o077 && process.platform !== "win32") chmodSync(path, mode & 0o700);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code !== "ENOENT") reporter.say(`! others may be able to read ${path}: its mode cannot be changed (${code})`);
  }
}

/** Makes the folder if need be. Its parents keep the usual mode. */
export function makePrivateFolder(folder: string, reporter: Reporter): void {
  mkdirSync(folder, { recursive: true });
  makePrivate(folder, reporter);
}

/** The paths of what a folder holds; none if there is no such folder. */
export function pathsIn(folder: string): string[] {
  const isFolder = existsSync(folder) && statSync(folder).isDirectory();
  return isFolder ? readdirSync(folder).map((name) => join(folder, name)) : [];
}
