import type { ImageWorkload } from "../../../../model/workloads";
import { readMountedFiles, scriptFlaw } from "../../../../mounted-files";
import type { Context } from "../../context";

export function checkFiles({ path, settings }: ImageWorkload, { projectDirectory, report }: Context): void {
  const { files, problems } = readMountedFiles(settings.files ?? {}, projectDirectory);
  for (const { rule, mountPath, message, fix } of problems) {
    report(rule, [...path, "files", ...(mountPath ? [mountPath] : [])], message, fix);
  }
  for (const file of files) {
    const flaw = scriptFlaw(file);
    if (!flaw) continue;
    const message = `this script has ${flaw}, and arrives as it is, so Linux will not find its interpreter`;
    const fix = "save it as UTF-8 with no mark and LF endings, and give it `eol=lf` in .gitattributes";
    report("app-doubt", [...path, "files", file.mountPath], message, fix);
  }
  for (const { mountPath } of files.filter(({ content }) => /^-----BEGIN [A-Z ]*PRIVATE KEY/m.test(content))) {
    const message = "this holds a private key, and files are stored in the JSON, in state and in a ConfigMap";
    const fix = "keep the key in the vault, name it under `secrets`, and mount that Secret with `patch`";
    report("secret-in-file", [...path, "files", mountPath], message, fix);
  }
}

/** A file or a volume may lie in a volume. */
export function checkMounts({ path, settings: { files = {}, volumes = {} } }: ImageWorkload, context: Context): void {
  const { report, cite } = context;
  const mounts = Object.entries({ files, volumes }).flatMap(([key, map]) =>
    Object.keys(map).map((mount) => ({ key, mount })),
  );
  for (const { key, mount } of mounts) {
    const at = [...path, key, mount];
    const file = Object.keys(files).find((each) => mount.startsWith(`${each}/`) || (each === mount && key !== "files"));
    if (file) {
      const message = `this needs a folder at ${file}, and ${cite([...path, "files", file])} is a file`;
      report("conflict", at, message, "under `files`, give the file's whole path, with its name");
    }
    if (/^\/proc(\/|$)/.test(mount)) {
      report("reserved", at, "no container starts with a mount in /proc", "use another path");
    }
  }
}
