import { closeSync, existsSync, mkdirSync, openSync, readdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { formatDuration } from "../lib/duration";
import { DrydockError, ExitCode } from "../lib/errors";
import { readsHere } from "../lib/model/backups";
import type { Environment } from "../lib/model/environment";
import { backupContainerId } from "../lib/model/names";
import type { Reporter } from "../lib/reporter";
import { same } from "./arm/ids";
import { SAFEGUARDS } from "./arm/types/cluster";
import { runCommand } from "./command";
import { clusterNamedBy } from "./existing/cluster";
import { type Fault, isLasting } from "./faults/catalogue";
import type { SandboxOptions } from "./options";
import { prepare, Sandbox } from "./sandbox";
import { describeStandIns, type StandIn, summarizeStandIns } from "./stand-ins";
import { STALE_LOCK_ID } from "./state-storage";

export interface RehearsalReport {
  readonly environment: string;
  readonly passed: boolean;
  readonly seconds: number;
  readonly steps: readonly { readonly command: string; readonly exitCode: number; readonly seconds: number }[];
  readonly faults: readonly Fault[];
  /** What the real program or service never saw. */
  readonly standIns: readonly StandIn[];
  /** The vault values that nobody had set, each as `vault/name`. */
  readonly madeUp: readonly string[];
  readonly error?: string;
}

export interface RehearsalOptions extends SandboxOptions {
  readonly verbose?: boolean;
}

interface PlannedStack {
  readonly stack: string;
  readonly changes: readonly { readonly address: string; readonly action: string }[];
  readonly waitsFor?: string;
}

const STDERR = 2;
/** These happen after a run that succeeded, and leave work for the next. */
const BETWEEN_RUNS: readonly Fault[] = ["cluster-deleted", "cluster-recreated", "stale-lock"];

/** The commands of one rehearsal, each run by this same drydock inside the sandbox. */
class Rehearsal {
  readonly steps: RehearsalReport["steps"][number][] = [];

  constructor(
    private readonly sandbox: Sandbox,
    private readonly environment: Environment,
    private readonly reporter: Reporter,
    private readonly verbose: boolean,
  ) {}

  async perform(): Promise<void> {
    const { name, state, protect } = this.environment;
    if (state && this.sandbox.endpoints.remoteState) await this.require(["state", "create", name]);
    else if (state) this.reporter.say(`! ${name} has \`state\`, which is rehearsed only with --remote-state`);
    await this.bringUp();
    await this.checkSecondPlan();
    await this.checkStatus();
    if (protect) this.reporter.say(`\n! ${name} has \`protect: true\`, so its teardown is not rehearsed`);
    else await this.require(["down", name, "--yes"]);
    this.checkExistingCluster();
  }

  /** A construct of the project's own could write to it too. */
  private checkExistingCluster(): void {
    const { endpoints, changed } = this.sandbox;
    const cluster = endpoints.existingCluster;
    if (!cluster) return;
    const written = [...changed].filter((id) => same(id, cluster) || same(id, cluster + SAFEGUARDS));
    if (written.length > 0) throw new DrydockError("the existing cluster was changed", { details: written });
    this.reporter.say("✓ nothing wrote to the existing cluster's resource, or to its Safeguards");
  }

  /** Running the same command again must recover from any fault, so it gets one more run for each. */
  private async bringUp(): Promise<void> {
    const { struck } = this.sandbox.faults;
    for (let retries = 0; ; retries += 1) {
      const before = struck.length;
      const unlock = struck.includes("stale-lock") ? ["--force-unlock", STALE_LOCK_ID] : [];
      const args = ["up", this.environment.name, "--yes", ...unlock];
      const exitCode = await this.run(args);
      if (exitCode === 0 && !struck.slice(before).some((fault) => BETWEEN_RUNS.includes(fault))) return;
      if (retries >= struck.length) throw failure(args, exitCode);
      this.reporter.say(`\n! running it again, after ${struck.join(", ")}`);
    }
  }

  private async checkSecondPlan(): Promise<void> {
    const file = join(this.sandbox.endpoints.directory, "second-plan.json");
    const output = openSync(file, "w");
    await this.require(["plan", this.environment.name, "--json"], output).finally(() => closeSync(output));
    const left = (JSON.parse(readFileSync(file, "utf8")) as PlannedStack[]).flatMap(({ stack, changes, waitsFor }) =>
      waitsFor
        ? [`${stack}: waits for ${waitsFor}`]
        : changes.map(({ action, address }) => `${stack}: ${action} ${address}`),
    );
    if (left.length > 0) throw new DrydockError("the second plan is not empty", { details: left });
    this.reporter.say("✓ the second plan is empty");
  }

  /** `up` has just told of each thing's health, so the report is shown only if it finds otherwise. */
  private async checkStatus(): Promise<void> {
    const args = ["status", this.environment.name, "--no-plan"];
    if (this.verbose) return this.require(args);
    const file = join(this.sandbox.endpoints.directory, "status.txt");
    const output = openSync(file, "w");
    const exitCode = await this.run(args, output).finally(() => closeSync(output));
    this.reporter.say(exitCode === 0 ? "✓ it is healthy, with no drift" : readFileSync(file, "utf8").trimEnd());
    if (exitCode !== 0) throw failure(args, exitCode);
  }

  private async require(args: string[], stdout?: number): Promise<void> {
    const exitCode = await this.run(args, stdout);
    if (exitCode !== 0) throw failure(args, exitCode);
  }

  private async run(args: string[], stdout = STDERR): Promise<number> {
    const isChange = args[0] === "up" || args[0] === "down";
    const command = ["drydock", ...args, ...(this.verbose && isChange ? ["--verbose"] : [])];
    const started = Date.now();
    this.reporter.say(`${this.verbose ? "\n" : ""}$ ${command.join(" ")}`);
    const { exitCode, interrupted } = await runCommand(this.sandbox, command, this.reporter, { stdout });
    this.steps.push({ command: ["drydock", ...args].join(" "), exitCode, seconds: (Date.now() - started) / 1000 });
    if (interrupted) throw new DrydockError("the rehearsal was interrupted");
    return exitCode;
  }
}

function failure(args: string[], exitCode: number): DrydockError {
  const kept = exitCode === ExitCode.badInput || exitCode === ExitCode.timedOut ? exitCode : ExitCode.failed;
  return new DrydockError(`the rehearsal failed at \`drydock ${args.join(" ")}\` (exit ${exitCode})`, {}, kept);
}

/** A folder for this process. Those of earlier rehearsals, kept for their logs or left by a crash, go now. */
function freshDirectory(projectDirectory: string): string {
  const parent = join(realpathSync(projectDirectory), ".drydock", "rehearsals");
  mkdirSync(parent, { recursive: true });
  for (const pid of readdirSync(parent).filter((name) => !existsSync(`/proc/${name}`))) {
    rmSync(join(parent, pid), { recursive: true, force: true });
  }
  return join(parent, String(process.pid));
}

/** Deploys an environment into a sandbox of its own, checks it, and tears it down. `report` is called in any case. */
export async function rehearse(
  { projectDirectory, reporter }: { readonly projectDirectory: string; readonly reporter: Reporter },
  environment: Environment,
  { verbose = false, ...options }: RehearsalOptions,
  report: (result: RehearsalReport) => void,
): Promise<void> {
  await prepare(projectDirectory, options, reporter);
  const directory = freshDirectory(projectDirectory);
  // The backups that the file restores from and the values of its vault are in Azure, where a rehearsal cannot look.
  const sandbox = await Sandbox.start(projectDirectory, directory, {
    ...options,
    existingCluster: clusterNamedBy(environment),
    earlierBackups: true,
    madeUpValues: true,
    workingTree: true,
  });
  for (const { restore } of Object.values(environment.databases)) {
    if (!restore || !readsHere({ restore }, environment)) continue;
    sandbox.leaveContainer(backupContainerId(environment, restore.database), environment.location);
  }
  const started = Date.now();
  const rehearsal = new Rehearsal(sandbox, environment, reporter, verbose);
  reporter.say(`► rehearsing ${environment.name} in a sandbox on this machine; nothing reaches Azure`);
  const error = await rehearsal.perform().catch((reason: Error) => reason);
  await sandbox.stop();

  const seconds = (Date.now() - started) / 1000;
  const { steps } = rehearsal;
  const faults = sandbox.faults.struck;
  const standIns = sandbox.standIns.all;
  const madeUp = sandbox.vaults.madeUp.toSorted();
  report({
    environment: environment.name,
    passed: !error,
    seconds,
    steps,
    faults,
    standIns,
    madeUp,
    error: error?.message,
  });
  if (error instanceof DrydockError) {
    const details = [`its logs stay in ${directory} until the next rehearsal`];
    throw new DrydockError(error.message, { details }, error.exitCode);
  }
  if (error) throw error;
  rmSync(directory, { recursive: true, force: true, maxRetries: 3 });
  for (const fault of sandbox.faults)
    if (!isLasting(fault)) reporter.say(`! nothing in this rehearsal set off ${fault}`);
  const heading =
    "\nNot proven: no container ran, and Azure, its sign-in and its policy were stand-ins. So were these:";
  reporter.say([heading, ...(verbose ? describeStandIns : summarizeStandIns)(standIns)].join("\n"));
  if (Object.values(environment.databases).some(({ restore }) => restore)) {
    reporter.say("  The backups that `restore` reads were taken to exist, and to fit.");
  }
  if (environment.cluster.existing) {
    reporter.say(
      `  ${environment.cluster.existing.name} was taken to be empty, and to have what the file needs: \`drydock plan\` asks the real one.`,
    );
  }
  if (madeUp.length > 0)
    reporter.say(`  These vault values were made up, and must be set on Azure: ${madeUp.join(", ")}`);
  reporter.say(`${verbose ? "\n" : ""}✓ rehearsed ${environment.name} in ${formatDuration(seconds)}`);
}
