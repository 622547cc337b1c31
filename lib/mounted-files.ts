import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { sortedEntries } from "./records";

/** One of an app's `files`, as a ConfigMap carries it. */
export interface MountedFile {
  readonly mountPath: string;
  /** In base64, unless it is text. */
  readonly content: string;
  readonly isText: boolean;
  readonly isScript: boolean;
}

export interface FileProblem {
  readonly rule: "unknown-name" | "limit";
  /** None, where it is all of them together. */
  readonly mountPath?: string;
  readonly message: string;
  readonly fix: string;
}

/**
 * In KiB. Helm records a release in one Secret, which takes 768 once compressed. The files are in it as values and as
 * objects, beside those that the pods of two earlier rollouts may still mount.
 */
const MOST = { plain: 512, compressed: 180 };
const TOO_LARGE = "put large files in the image, or in a storage account";

const kib = (bytes: number): number => Math.ceil(bytes / 1024);

/** Terraform normalises Unicode, Helm's parser refuses or folds control characters, and CDKTF resolves its tokens. */
function survivesAsText(text: string): boolean {
  return !/[^\p{L}\p{N}\p{P}\p{S} \t\r\n]|TfToken/u.test(text) && text === text.normalize();
}

function read(mountPath: string, source: string, directory: string): MountedFile | FileProblem {
  const path = resolve(directory, source);
  const unusable = (why: string, fix: string): FileProblem => ({
    rule: "unknown-name",
    mountPath,
    message: `${source} ${why}`,
    fix,
  });
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return unusable("does not exist", "give a file's path from the project's folder");
    if (!stats.isFile()) return unusable("is not a file", "list each file of a folder under its own path");
    if (kib(stats.size) > MOST.plain) {
      return { ...unusable(`has ${kib(stats.size)} KiB, and the most is ${MOST.plain}`, TOO_LARGE), rule: "limit" };
    }
    const bytes = readFileSync(path);
    const isText = isUtf8(bytes) && survivesAsText(bytes.toString());
    const content = bytes.toString(isText ? "utf8" : "base64");
    return { mountPath, content, isText, isScript: bytes.toString("latin1", 0, 2) === "#!" };
  } catch (error) {
    return unusable(`cannot be read (${(error as NodeJS.ErrnoException).code})`, "check its path and its permissions");
  }
}

/** Why Linux could not run a file that is meant as a script. */
export function scriptFlaw({ content, isText }: MountedFile): string | undefined {
  const text = isText ? content : Buffer.from(content, "base64").toString();
  if (text.startsWith("\uFEFF#!")) return "a byte-order mark";
  return /^#![^\n]*\r/.test(text) ? "Windows line endings" : undefined;
}

function sizeProblem(files: readonly MountedFile[]): FileProblem | undefined {
  const all = Buffer.from(files.map(({ content }) => content).join(""));
  const over = (size: number, most: number, how = ""): FileProblem | undefined =>
    size > most
      ? { rule: "limit", message: `these take ${size} KiB${how}, and the most is ${most}`, fix: TOO_LARGE }
      : undefined;
  return over(kib(all.length), MOST.plain) ?? over(kib(gzipSync(all).length), MOST.compressed, " even compressed");
}

/** @param sources By its path in the container, each file's path from `directory`. */
export function readMountedFiles(
  sources: Readonly<Record<string, string>>,
  directory: string,
): { files: MountedFile[]; problems: FileProblem[] } {
  const results = sortedEntries(sources).map(([mountPath, source]) => read(mountPath, source, directory));
  const files = results.filter((result) => "content" in result);
  const tooLarge = files.length > 0 && sizeProblem(files);
  return { files, problems: [...results.filter((result) => "rule" in result), ...(tooLarge ? [tooLarge] : [])] };
}
