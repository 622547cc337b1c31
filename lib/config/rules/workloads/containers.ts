import { gzipSync } from "node:zlib";
import type { ImageAppSettings } from "../../../model/environment";
import { type ImageWorkload, runsImage } from "../../../model/workloads";
import type { Path } from "../../finding";
import type { Context } from "../context";
import { checkAmounts } from "./containers/amounts";
import { checkFiles, checkMounts } from "./containers/files";
import { checkJob, checkJobRecord, checkName, checkPatchTargets } from "./containers/kinds";
import { checkPortNumbers, checkProtocols } from "./containers/ports";

/** What Linux lets a program be given as one argument or variable, with its closing zero. */
const LONGEST_STRING = 128 * 1024;
/** Helm keeps a release in one Secret of 1 MiB, compressed and then in base64. */
const LARGEST_RECORD = 768 * 1024;

function stringsOf({ command = [], args = [], healthCommand = [], env = {} }: ImageAppSettings): [Path, string][] {
  const listed = Object.entries({ command, args, healthCommand }).flatMap(([key, words]) =>
    words.map((word, index): [Path, string] => [[key, index], word]),
  );
  const variables = Object.entries(env).map(([name, value]): [Path, string] => [["env", name], `${name}=${value}`]);
  return [...listed, ...variables];
}

/** Containers that Kubernetes admits, and that cannot start. */
function checkCommands({ path, settings: app }: ImageWorkload, { report }: Context): void {
  if (app.replicas === 0) return;
  for (const key of (["command", "healthCommand"] as const).filter((key) => app[key]?.[0] === "")) {
    report("invalid-value", [...path, key, 0], "is empty, and names no program", "start the list with the program");
  }
  for (const [at] of stringsOf(app).filter(([, text]) => Buffer.byteLength(text) >= LONGEST_STRING)) {
    const message = "Linux starts no program with an argument or a variable of 128 KiB or more";
    report("limit", [...path, ...at], message, "put the text in a file of the image, or under `files`");
  }
}

const IMAGE_RULES = [
  ...[checkJob, checkJobRecord, checkName, checkPortNumbers, checkProtocols, checkAmounts],
  ...[checkCommands, checkFiles, checkMounts, checkPatchTargets],
];

function checkImages(context: Context): void {
  for (const app of context.model.apps.filter(runsImage)) for (const rule of IMAGE_RULES) rule(app, context);
}

function checkRecords({ environment: { charts }, model, report }: Context): void {
  const check = (path: Path, content: unknown, copies = 1): void => {
    const json = Buffer.from(JSON.stringify(content ?? {}));
    // Helm's compressor is another, and may do a little better.
    const fits = (bytes: Buffer): boolean => bytes.length * copies * 0.97 <= LARGEST_RECORD;
    if (fits(json) || fits(gzipSync(json, { level: 9 }))) return;
    const message = "even compressed, this is more than Helm can record in one Secret of 1 MiB";
    report("limit", path, message, "move the data into an image or a storage account");
  };
  for (const [name, { values }] of Object.entries(charts)) check(["charts", name, "values"], values);
  for (const { kind, path, settings } of model.apps) {
    if (kind === "chart") check([...path, "values"], settings.values);
    // The record holds an image's settings twice: as values, and in the objects made from them.
    else check(path, settings, 2);
  }
}

export const CONTAINER_RULES = [checkImages, checkRecords];
