import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { DrydockError, ExitCode, UserError } from "../errors";
import { LAYERS, stackName } from "../model/layers";
import { ENVIRONMENTS_VARIABLE } from "../workspace";

export interface SynthRequest {
  readonly projectDirectory: string;
  /** Empty for all of them. */
  readonly environments: readonly string[];
  readonly outDirectory: string;
}

interface CdktfConfig {
  readonly app: string;
  readonly context?: object;
  readonly output?: string;
}

export function stackFile(outDirectory: string, stack: string): string {
  return join(outDirectory, "stacks", stack, "cdk.tf.json");
}

export function readCdktfConfig(projectDirectory: string): CdktfConfig | undefined {
  const file = join(projectDirectory, "cdktf.json");
  if (!existsSync(file)) return undefined;
  const next = "next: fix it, or delete it to use the built-in app";
  let config: Partial<CdktfConfig> | null;
  try {
    config = JSON.parse(readFileSync(file, "utf8").replace(/^\uFEFF/, ""));
  } catch (error) {
    throw new UserError(`cdktf.json is not JSON: ${(error as Error).message}`, [next]);
  }
  if (typeof config?.app !== "string") throw new UserError('cdktf.json has no "app" command', [next]);
  return { ...config, app: config.app };
}

/** Where cdktf-cli writes the stacks and runs Terraform. */
export function cdktfOutput(projectDirectory: string): string {
  return resolve(
    projectDirectory,
    process.env.CDKTF_OUTPUT || readCdktfConfig(projectDirectory)?.output || "cdktf.out",
  );
}

/** Runs the project's own app as cdktf-cli would, so that the resources it adds are never planned away. */
export async function runOwnApp({ app, context }: CdktfConfig, request: SynthRequest): Promise<void> {
  const { projectDirectory, environments, outDirectory } = request;
  mkdirSync(outDirectory, { recursive: true });
  const pathKey = Object.keys(process.env).find((key) => key.toUpperCase() === "PATH") ?? "PATH";
  const child = spawn(app, {
    // The command is a line for the system's own shell.
    shell: true,
    cwd: projectDirectory,
    stdio: ["ignore", "pipe", "pipe"],
    env: {
      ...process.env,
      [pathKey]: [join(projectDirectory, "node_modules", ".bin"), process.env[pathKey]].join(delimiter),
      CDKTF_OUTDIR: outDirectory,
      CDKTF_CONTEXT_JSON: JSON.stringify(context ?? {}),
      [ENVIRONMENTS_VARIABLE]: environments.join(","),
    },
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => (output += text));
  const [code] = await once(child, "close");
  const lines = output.trim().replace(/^✗ /, "").split("\n");
  if (code === ExitCode.badInput) throw new UserError(lines.join("\n"));
  if (code !== 0) throw new DrydockError(`the app in cdktf.json failed: ${app}`, lines);
  process.stderr.write(output);
}

/** Writes the stacks of some environments, through the folder's own app if it has one, and returns their names. */
export async function synthesize(request: SynthRequest): Promise<string[]> {
  const projectDirectory = resolve(request.projectDirectory);
  const outDirectory = resolve(projectDirectory, request.outDirectory);
  const config = readCdktfConfig(projectDirectory);
  // The manifest tells this run's stacks from an earlier one's.
  const manifest = join(outDirectory, "manifest.json");
  rmSync(manifest, { force: true });

  // The app starts while the files are being read here. A mistake in them is the better error, so it comes first.
  const [app, files] = await Promise.allSettled([
    config && runOwnApp(config, { ...request, projectDirectory, outDirectory }),
    import("../config/load").then(({ loadEnvironments }) => loadEnvironments(request.environments, projectDirectory)),
  ]);
  if (files.status === "rejected") throw files.reason;
  if (app.status === "rejected") throw app.reason;
  if (!config) (await import("../../stacks/app")).synthesizeStacks(files.value, { projectDirectory, outDirectory });

  const written = existsSync(manifest) ? JSON.parse(readFileSync(manifest, "utf8")).stacks : {};
  const stacks = files.value.flatMap(({ name }) => LAYERS.map((layer) => stackName(name, layer)));
  const missing = stacks.filter((stack) => !(stack in written));
  if (missing.length > 0) {
    throw new UserError(`the app in cdktf.json did not write ${missing.join(", ")}`, [
      "next: have it call runApp() from aks-drydock, and leave its output folder to CDKTF_OUTDIR",
    ]);
  }
  return stacks;
}
