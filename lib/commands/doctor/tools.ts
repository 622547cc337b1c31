import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { engines } from "../../../package.json";
import { findOnPath } from "../../clients/toolchain/path";
import { PINS } from "../../clients/toolchain/pins";
import { check, fail, ok, type Check, type Result } from "./check";

/** The first with terraform_data, on which every wait is built. */
const OLDEST_TERRAFORM = "1.4.0";

/** @param logins The kubelogin modes in use. With none, the software layer is not being asked about. */
export function checkTools(logins: readonly string[]): Promise<Check[]> {
  return Promise.all([
    check("node", node),
    check("terraform", terraform),
    ...(logins.length > 0 ? [check("kubelogin", kubelogin)] : []),
    ...(logins.includes("azurecli") ? [check("az", () => signInTool("az", "azure-cli"))] : []),
    ...(logins.includes("azd") ? [check("azd", () => signInTool("azd", "azd"))] : []),
  ]);
}

function node(): Result {
  const oldest = engines.node.replace(">=", "");
  const { node: version } = process.versions;
  return older(version, oldest) ? fail(version, `install Node.js ${oldest} or later`) : ok(version);
}

async function terraform(): Promise<Result> {
  const command = process.env.TERRAFORM_BINARY_NAME || findOnPath("terraform");
  const install = `install Terraform ${OLDEST_TERRAFORM} or later, or name it or OpenTofu in TERRAFORM_BINARY_NAME`;
  if (!command) {
    const installer =
      ["micromamba", "mamba", "conda"].find(findOnPath) ?? process.env.MAMBA_EXE ?? process.env.CONDA_EXE;
    return installer
      ? ok(`not on PATH, so drydock uses ${PINS.terraform.terraform}, which ${installer} installs on first use`)
      : fail("not on PATH", install);
  }
  const version = versionIn(await outputOf(command, "version"));
  if (!version) return fail(`${command} does not run, or does not tell its version`, install);
  return older(version, OLDEST_TERRAFORM) ? fail(`${version} is too old`, install) : ok(`${version} (${command})`);
}

async function kubelogin(): Promise<Result> {
  const path = findOnPath("kubelogin");
  if (!path) return fail("not on PATH", "install Azure's kubelogin, for example with `az aks install-cli`");
  const version = versionIn(await outputOf(path, "--version"));
  return ok(version ? `${version} (${path})` : path);
}

async function signInTool(command: string, product: string): Promise<Result> {
  const version = versionIn(await outputOf(command, "version", process.platform === "win32"));
  return version
    ? ok(version)
    : fail(
        "does not run, and kubelogin signs in through it",
        `install ${product}, or set \`login\` or AAD_LOGIN_METHOD`,
      );
}

/** @param shell On Windows the Azure CLI is a batch file. */
async function outputOf(command: string, argument: string, shell = false): Promise<string> {
  const env = { ...process.env, CHECKPOINT_DISABLE: "1" };
  const run = promisify(execFile)(command, [argument], { env, shell, timeout: 30_000, killSignal: "SIGKILL" });
  return run.then(({ stdout }) => stdout).catch(() => "");
}

function versionIn(output: string): string | undefined {
  return /\d+\.\d+\.\d+/.exec(output)?.[0];
}

function older(version: string, than: string): boolean {
  return version.localeCompare(than, "en", { numeric: true }) < 0;
}
