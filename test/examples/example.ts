import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { ROOT, scratch, write } from "../support/project";

const upstream = process.env.DRYDOCK_UPSTREAM_DATA;

/** Flags that make the sandbox validate against the upstream CRDs, where a run has them. */
export const UPSTREAM_CRDS = upstream ? ["crds", "crds-services"].flatMap((at) => ["--crds", join(upstream, at)]) : [];

/** A copy of an example to run commands in. Its main.ts runs where it is, since it finds its packages there. */
export function copyOfExample(name) {
  const [source, folder] = [join(ROOT, "examples", name), scratch()];
  cpSync(source, folder, { recursive: true, filter: (path) => !/[\\/](\.drydock|cdktf\.out)$/.test(path) });
  const main = join(source, "main.ts");
  if (existsSync(main)) {
    const app = `"${process.execPath}" "${require.resolve("tsx/cli")}" "${main}"`;
    write(folder, "cdktf.json", JSON.stringify({ language: "typescript", app, sendCrashReports: "false" }));
    write(folder, "package.json", "{}");
  }
  return folder;
}
