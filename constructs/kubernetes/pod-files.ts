import type { Construct } from "constructs";
import type { KubeObject } from "../../lib/clients/kube/contract";
import { hash } from "../../lib/model/names";
import { readMountedFiles } from "../../lib/mounted-files";
import { refuseErrors } from "./file-errors";

/** With the name of its release. Our chart keeps an earlier ConfigMap that has it while a pod still mounts that. */
const FILES_LABEL = "drydock/files";
const VOLUME = "drydock-files";

/** What `files` adds to a workload. */
export interface PodFiles {
  readonly objects: readonly KubeObject[];
  readonly volumes: readonly object[];
  readonly mounts: readonly object[];
}

/**
 * The ConfigMap is named after its content. So a change restarts the pods, and the old ones never see the new files.
 * @param sources By its path in the container, a file on disk.
 */
export function podFiles(
  scope: Construct,
  owner: KubeObject["metadata"],
  sources: Readonly<Record<string, string>> = {},
): PodFiles {
  const { files, problems } = readMountedFiles(sources, process.cwd());
  refuseErrors(scope, "files", problems);
  if (files.length === 0) return { objects: [], volumes: [], mounts: [] };

  const name = `${owner.name}-files-${hash(JSON.stringify(files))}`;
  const keyed = files.map((file, index) => ({
    ...file,
    key: `${index}${file.mountPath.replace(/[^\w.]+/g, "-").slice(-200)}`,
  }));
  const contents = (isText: boolean): object | undefined => {
    const entries = keyed.filter((file) => file.isText === isText).map(({ key, content }) => [key, content]);
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  const metadata = { ...owner, name, labels: { ...owner.labels, [FILES_LABEL]: owner.name } };
  const items = keyed.map(({ key, isScript }) => ({ key, path: key, mode: isScript ? 0o755 : 0o644 }));
  return {
    objects: [{ apiVersion: "v1", kind: "ConfigMap", metadata, data: contents(true), binaryData: contents(false) }],
    volumes: [{ name: VOLUME, configMap: { name, items } }],
    // With a subPath, the rest of the folder stays as the image has it.
    mounts: keyed.map(({ mountPath, key }) => ({ name: VOLUME, mountPath, subPath: key, readOnly: true })),
  };
}
