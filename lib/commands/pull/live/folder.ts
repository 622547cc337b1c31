import { randomUUID } from "node:crypto";
import {
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, posix } from "node:path";
import { UserError } from "../../../errors";
import type { EnvironmentKey } from "../../../model/names";
import { parseJson, sortedEntries, unique } from "../../../records";
import { decode } from "../../../text";
import { pathOf } from "./paths";
import type { Address, LiveResource } from "./resource";
import { stableText } from "./stable";

/** Paths from the project's folder. */
export interface LiveChanges {
  readonly added: readonly string[];
  readonly changed: readonly string[];
  readonly removed: readonly string[];
  readonly unchanged: number;
}

/** The folders on the way to a path, innermost first. */
function foldersOf(path: string): string[] {
  const folder = posix.dirname(path);
  return folder === "." ? [] : [folder, ...foldersOf(folder)];
}

/** `live/ENV/`. A file there is pull's only if it holds the id that its path follows from. Any other is left alone. */
export class LiveFolder {
  readonly path: string;
  private readonly pulled = new Map<string, Address & { readonly text: string }>();

  constructor(
    private readonly projectDirectory: string,
    private readonly environment: EnvironmentKey,
  ) {
    this.path = `live/${environment.name}`;
    const folders = [posix.dirname(this.path), this.path];
    const blocked = folders.find(
      (each) => this.find(each) && !statSync(this.at(each), { throwIfNoEntry: false })?.isDirectory(),
    );
    if (blocked) throw this.inTheWay([blocked]);
    if (this.find(this.path)) this.collect(this.path);
  }

  /** What the last pull wrote. */
  get earlier(): Address[] {
    return [...this.pulled.values()].map(({ id, apiVersion }) => ({ id, apiVersion }));
  }

  /** Makes the folder hold these resources and no others. It refuses before it writes. */
  update(resources: readonly LiveResource[]): LiveChanges {
    const wanted = Object.fromEntries(resources.map((each) => [this.fileOf(each.id), stableText(each)]));
    const differing = sortedEntries(wanted).filter(([file, text]) => this.pulled.get(file)?.text !== text);
    const files = differing.map(([file]) => file);
    const added = files.filter((file) => !this.pulled.has(file));
    const removed = [...this.pulled.keys()].filter((file) => !(file in wanted)).sort();
    const blocked = unique(added.flatMap((file) => this.obstacleTo(file) ?? []));
    if (blocked.length > 0) throw this.inTheWay(blocked);

    for (const [file, text] of differing) this.write(file, text);
    for (const file of removed) this.remove(file);
    const changed = files.filter((file) => this.pulled.has(file));
    return { added, changed, removed, unchanged: Object.keys(wanted).length - files.length };
  }

  private collect(folder: string): void {
    for (const entry of readdirSync(this.at(folder), { withFileTypes: true })) {
      const path = `${folder}/${entry.name}`;
      if (entry.isDirectory()) this.collect(path);
      if (!entry.isFile() || !path.endsWith(".json")) continue;
      // Git may have changed the line endings.
      const text = decode(readFileSync(this.at(path)));
      const { id, apiVersion } = parseJson<Partial<Record<keyof Address, unknown>>>(text) ?? {};
      if (typeof id !== "string" || typeof apiVersion !== "string" || this.fileOf(id) !== path) continue;
      this.pulled.set(path, { id, apiVersion, text });
    }
  }

  /** Somebody's file at a new file's path, or a file or a link in the place of one of its folders. */
  private obstacleTo(file: string): string | undefined {
    const blocked = this.foldersWithin(file).findLast((folder) => this.find(folder)?.isDirectory() === false);
    return blocked ?? (this.find(file) && file);
  }

  /** A file that was cut short would no longer be known as ours. */
  private write(file: string, text: string): void {
    const folder = dirname(this.at(file));
    const draft = join(folder, `.${randomUUID()}`);
    mkdirSync(folder, { recursive: true });
    try {
      writeFileSync(draft, text, { flag: "wx" });
      renameSync(draft, this.at(file));
    } finally {
      rmSync(draft, { force: true });
    }
  }

  private remove(file: string): void {
    rmSync(this.at(file));
    for (const folder of this.foldersWithin(file)) {
      if (readdirSync(this.at(folder)).length === 0) rmdirSync(this.at(folder));
    }
  }

  private foldersWithin(file: string): string[] {
    return foldersOf(file).filter((folder) => folder.startsWith(`${this.path}/`));
  }

  private inTheWay(paths: readonly string[]): UserError {
    return new UserError(`${this.path} cannot be written without losing something that pull did not write`, {
      details: paths,
      next: "move or delete each of these, and pull again",
    });
  }

  private fileOf(id: string): string {
    return `${this.path}/${pathOf(id, this.environment.subscriptionId)}`;
  }

  private find(path: string): ReturnType<typeof lstatSync> {
    return lstatSync(this.at(path), { throwIfNoEntry: false });
  }

  private at(path: string): string {
    return join(this.projectDirectory, path);
  }
}
