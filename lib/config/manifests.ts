import { readdirSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { CLUSTER_SCOPED, groupOf, isCustom } from "../model/objects";
import { isRecord } from "../records";
import { DataFile, type FileProblem, isError } from "./data-file";
import { type FileRule, quote } from "./finding";
import { helmValue } from "./yaml/helm";
import { locate, type Tree } from "./yaml/tree";

interface Declared {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly namespace?: string };
  readonly [field: string]: unknown;
}

/** One object, and where it was typed. */
export interface Manifest {
  readonly object: Declared;
  readonly file: DataFile;
  readonly tree: Tree;
}

export interface ManifestFiles {
  readonly manifests: readonly Manifest[];
  readonly problems: readonly FileProblem[];
}

/** What the API server writes, and `kubectl get` prints. */
const SERVER_METADATA = ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"];

const KUSTOMIZATION = {
  message: "is a kustomization, which drydock does not build",
  fix: "save the output of `kubectl kustomize` and name that; or name plain manifests, and change them with `patch`",
};

export const SECRET_DATA = {
  message: "would put a Secret's data in the stack's JSON, in plans and in state",
  fix: "declare it under `secrets`, and name it in the app's `secrets`",
};

export function holdsSecretData({ kind, data, stringData }: Readonly<Record<string, unknown>>): boolean {
  return (
    kind === "Secret" && [data, stringData].some((map) => Object.values(map ?? {}).some((value) => value !== null))
  );
}

/** In the order of their names, so that every machine gives the same list. */
function filesIn(folder: string): string[] {
  return readdirSync(folder)
    .filter((name) => !name.startsWith("."))
    .sort()
    .map((name) => join(folder, name))
    .flatMap((path) => {
      if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return filesIn(path);
      return /\.(ya?ml|json)$/i.test(path) || basename(path) === "Kustomization" ? [path] : [];
    });
}

/** Files that another program has to turn into manifests first. */
function notPlain(file: string): FileProblem | undefined {
  if (basename(file) === "Chart.yaml") {
    return { rule: "invalid-value", message: `${file} makes this a Helm chart`, fix: "name its folder under `chart`" };
  }
  if (!/^kustomization(\.ya?ml)?$/i.test(basename(file))) return undefined;
  return { rule: "invalid-value", message: `${file} ${KUSTOMIZATION.message}`, fix: KUSTOMIZATION.fix };
}

function manifestsIn(file: DataFile, tree: Tree, namespace: string): Manifest[] {
  const refuse = (rule: FileRule, message: string, fix: string): [] => {
    file.report(rule, tree.line, message, fix);
    return [];
  };
  const value = helmValue(tree);
  const { apiVersion, kind, metadata, ...rest } = isRecord(value) ? value : {};
  const items = locate(tree, ["items"]).tree;
  if (String(kind).endsWith("List") && items?.kind === "list") {
    return items.items.flatMap((item) => manifestsIn(file, item, namespace));
  }
  if (typeof apiVersion !== "string" || typeof kind !== "string") {
    const fix = "give it both, or move the file out of the manifests";
    return refuse("missing-key", "this is no Kubernetes object: it needs `apiVersion` and `kind`", fix);
  }
  if (!/^[A-Z][a-zA-Z0-9]*$/.test(kind))
    return refuse("invalid-value", `${quote(kind)} is not a kind of object`, "write it like ConfigMap");
  if (apiVersion.startsWith("kustomize.config.k8s.io/"))
    return refuse("invalid-value", `this ${KUSTOMIZATION.message}`, KUSTOMIZATION.fix);
  if (!isRecord(metadata) || typeof metadata.name !== "string" || !metadata.name) {
    const fix = "give it a fixed name, in quotes if it looks like a number";
    return refuse("missing-key", `this ${kind} has no \`metadata.name\``, fix);
  }
  const title = `${kind} ${metadata.name}`;
  if (holdsSecretData({ kind, ...rest }))
    return refuse("invalid-value", `${title} ${SECRET_DATA.message}`, SECRET_DATA.fix);
  if (kind === "Namespace" && apiVersion === "v1") {
    const fix = "remove it: an app's `namespace` is made for it, and others are listed under `namespaces`";
    return refuse(
      "reserved",
      `${title} would be made after the gate, and deleted with the app and all that it holds`,
      fix,
    );
  }
  // The numbers in a schema are only bounds, and its text only describes.
  if (kind !== "CustomResourceDefinition") file.checkValues(tree);

  const typed = Object.fromEntries(Object.entries(metadata).filter(([key]) => !SERVER_METADATA.includes(key)));
  // The API server drops the namespace of a custom kind that turns out to have none.
  const isGlobal = CLUSTER_SCOPED.test(kind) && !isCustom({ apiVersion, kind });
  const placed = {
    ...typed,
    name: metadata.name,
    namespace: isGlobal ? undefined : String(typed.namespace || namespace),
  };
  delete rest.status;
  return [{ object: { apiVersion, kind, metadata: placed, ...rest }, file, tree }];
}

/** What tells one object in a cluster from every other. */
export function identityOf(object: Declared): string {
  return [groupOf(object), object.kind, object.metadata.namespace, object.metadata.name].join("/");
}

function checkTogether(manifests: readonly Manifest[]): void {
  const seen = new Map<string, Manifest>();
  const definitions = new Map<string, Manifest>();
  const cite = ({ file, tree }: Manifest): string => `${file.name}:${tree.line}`;
  for (const manifest of manifests.filter(({ object }) => object.kind === "CustomResourceDefinition")) {
    const { group, names } = (manifest.object.spec ?? {}) as { group?: string; names?: { kind?: string } };
    definitions.set(`${group}/${names?.kind}`, manifest);
  }
  for (const manifest of manifests) {
    const { object, file, tree } = manifest;
    const clash = (message: string, fix: string): void =>
      file.report("conflict", tree.line, `${object.kind} ${object.metadata.name} ${message}`, fix);
    const twin = seen.get(identityOf(object));
    if (twin) clash(`is also declared at ${cite(twin)}`, "remove or rename one of the two");
    else seen.set(identityOf(object), manifest);
    const definition = definitions.get(`${groupOf(object)}/${object.kind}`);
    if (definition) {
      const fix = "move the definition to an app of its own, and name that in this app's `dependsOn`";
      clash(`is beside its own definition (${cite(definition)}), and Helm needs every kind to be served first`, fix);
    }
  }
}

/** The objects in a file, or in a folder and those below it. An object that names no namespace gets this one. */
export function readManifests(path: string, namespace: string, projectDirectory: string): ManifestFiles {
  const whole = resolve(projectDirectory, path);
  const refuse = (problem: FileProblem): ManifestFiles => ({ manifests: [], problems: [problem] });
  const stats = statSync(whole, { throwIfNoEntry: false });
  if (!stats) {
    const fix = "give the path from the project's folder";
    return refuse({ rule: "unknown-name", message: `there is no file or folder at ${whole}`, fix });
  }
  const paths = stats.isDirectory() ? filesIn(whole) : [whole];
  const unbuilt = paths.map(notPlain).find(Boolean);
  if (unbuilt) return refuse(unbuilt);

  const files = paths.map((each) => new DataFile(each, projectDirectory));
  const manifests = files.flatMap((file) => file.documents.flatMap((tree) => manifestsIn(file, tree, namespace)));
  checkTogether(manifests);
  // An octal mode, say, is just what a manifest means.
  const problems = files.flatMap((file) => file.problems).filter(isError);
  if (manifests.length > 0 || problems.length > 0) return { manifests, problems };
  const fix = "put the objects in files that end in .yaml, .yml or .json; to delete them all, remove the app";
  return refuse({ rule: "invalid-value", message: `there is no Kubernetes object in ${whole}`, fix });
}
