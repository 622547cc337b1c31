import { existsSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { PACKAGE_ROOT } from "../package-root";
import { decode } from "../text";

// The app that `init` writes, as far as `synth` too must know it.

const RUNNER = "node -r aks-drydock/register";

export function packagedFile(path: string): string {
  return decode(readFileSync(join(PACKAGE_ROOT, path)));
}

export function starterMain(): string {
  return packagedFile("main.ts").replace("./stacks/app", "aks-drydock");
}

/** In a package of ES modules, Node would start the file with a loader that knows nothing of the hook. */
export function appCommand(main: string, packageType?: string): string {
  if (main.endsWith(".cjs")) return `node ${main}`;
  return packageType === "module" ? `${RUNNER} -e "require('./${main}')"` : `${RUNNER} ${main}`;
}

/** The TypeScript file that such a command runs. */
export function mainOf(app: string): string | undefined {
  return app.startsWith(RUNNER) ? /\w+\.ts/.exec(app)?.[0] : undefined;
}

/** The `node_modules/aks-drydock` that a folder's programs find, be it a link or not. */
export function installedPackage(folder: string): string | undefined {
  const here = join(folder, "node_modules", "aks-drydock");
  if (existsSync(here)) return here;
  return dirname(folder) === folder ? undefined : installedPackage(dirname(folder));
}

/** A file of this package, as the project reaches it once it has been installed. */
export function pathInPackage(projectDirectory: string, from: string, file: string): string {
  const folder = installedPackage(projectDirectory) ?? join(projectDirectory, "node_modules", "aks-drydock");
  return relative(join(projectDirectory, from), join(folder, file)).replaceAll(sep, "/");
}

export function isStarterMain(file: string): boolean {
  return existsSync(file) && decode(readFileSync(file)) === starterMain();
}
