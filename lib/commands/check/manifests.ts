import { statSync } from "node:fs";
import { helmValue } from "../../config/yaml/helm";
import { MANIFEST_LIMITS, readUpTo } from "../../config/yaml/limits";
import { parseYaml } from "../../config/yaml/parse";
import { locate } from "../../config/yaml/tree";
import { UserError } from "../../errors";
import { finding } from "./catalogue";
import { Field } from "./field";
import { hidesContainers } from "./rules/pods";
import { subjectsIn, type Gathered } from "./subject";

async function standardInput(): Promise<Buffer> {
  if (process.stdin.isTTY) {
    throw new UserError("--manifests - reads standard input, and nothing is piped in", {
      next: "helm template ./chart | drydock check --manifests -",
    });
  }
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    chunks.push(chunk);
    if ((size += chunk.length) > MANIFEST_LIMITS.bytes) break;
  }
  return Buffer.concat(chunks);
}

function fileContent(file: string): Buffer {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (stats && !stats.isDirectory()) return readUpTo(file, MANIFEST_LIMITS);
  throw new UserError(`--manifests ${file} ${stats ? "is a folder" : "does not exist"}`, {
    next: "name a YAML or JSON file, or - for standard input; repeat the flag for several",
  });
}

/** The objects in a file, or with `-` in standard input. */
export async function gatherManifests(source: string): Promise<Gathered> {
  const file = source === "-" ? "<stdin>" : source;
  const gathered = parseManifests(source === "-" ? await standardInput() : fileContent(source), file, "default");
  // A command that failed earlier in a pipe must not pass for a clean one.
  if (gathered.subjects.length === 0 && !gathered.findings.some(({ rule }) => rule === "syntax")) {
    const fix = "see that the command that wrote it succeeded";
    gathered.findings.push(
      finding("syntax", { file, line: 1, target: "" }, "there is no Kubernetes object in it", fix),
    );
  }
  return gathered;
}

export function parseManifests(bytes: Buffer, file: string, namespace: string): Gathered {
  const { documents, flaws } = parseYaml(bytes, MANIFEST_LIMITS);
  const findings = flaws.map(({ line, message, fix, tolerable }) =>
    finding(tolerable ? "repeated-key" : "syntax", { file, line, target: "" }, message, fix),
  );
  const read = documents.map((tree) => ({ tree, document: new Field(helmValue(tree)) }));
  const subjects = read.flatMap(({ tree, document }) =>
    subjectsIn(document, namespace, (path, target) => ({ file, line: locate(tree, path).line, target })),
  );
  const kindless = read.filter(({ document }) => !document.get("kind").text);
  const reason = "its containers are not where a known kind of workload has them";
  const unchecked = [
    ...kindless.map(({ tree }) => ({ file, line: tree.line, target: "", reason: "this document has no kind" })),
    ...subjects.filter(hidesContainers).map(({ object, placeOf }) => ({ ...placeOf(object.path), reason })),
  ];
  return { findings, subjects, unchecked };
}
