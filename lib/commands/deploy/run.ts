import { relative } from "node:path";
import pLimit from "p-limit";
import { Interrupted } from "../../clients/terraform/process";
import { loadFiles, warningsIn } from "../../config/load";
import { formatDuration } from "../../duration";
import { DrydockError, ExitCode } from "../../errors";
import { WORKFLOWS_NAMESPACE } from "../../model/argo/names";
import { makePrivateFolder } from "../../private-files";
import { AS_DEPLOYED_VARIABLE } from "../../workspace";
import { workingFolder } from "../workdir/folder";
import { Journal } from "../workdir/journal";
import { Deployment, outcomeOf, type RunContext, type RunOptions } from "./deployment";
import { down } from "./down";
import { waysIn } from "./ending";
import { plan, type PlanRow } from "./plan";
import { refuseLocalStateInCi, refuseRun, type Verb } from "./refusals";
import { type EnvironmentResult, overallExitCode, saveReport, summaryTable } from "./report";
import { exportFlags, interruptibly, open } from "./start";
import { up } from "./up";

const ARGO_GOES_ON =
  "! a workflow of Argo's that has started goes on; " +
  `\`kubectl delete workflows -n ${WORKFLOWS_NAMESPACE} -l workflows.argoproj.io/completed!=true\` ends it`;

/** The whole of `plan`, `up` or `down`: every environment, the report, and the exit code. */
export async function run(
  verb: Verb,
  names: readonly string[],
  flags: RunOptions,
  context: RunContext,
): Promise<ExitCode> {
  const options = { ...flags, deleteData: [...new Set(flags.deleteData)] };
  const { projectDirectory, cloud, reporter } = context;
  if (verb === "down") process.env[AS_DEPLOYED_VARIABLE] = "1";
  const files = loadFiles(names, projectDirectory);
  const environments = files.flatMap(({ environment }) => environment ?? []);
  refuseRun(verb, environments, options, cloud);
  if (verb !== "down") for (const warning of warningsIn(files)) reporter.say(warning);
  exportFlags(options);

  const started = new Date();

  const plans = new Map(environments.map(({ name }) => [name, [] as { row: PlanRow; text: string }[]]));
  const endings = new Map(environments.map(({ name }) => [name, ""]));
  const work = async (deployment: Deployment): Promise<void> => {
    if (verb === "down") return change(deployment, down);
    if (verb === "up") {
      await change(deployment, up);
      return void endings.set(deployment.environment.name, await waysIn(deployment));
    }
    await open(deployment);
    await plan(deployment, (row, text) => plans.get(row.environment)?.push({ row, text }));
  };
  const limit = pLimit(options.parallel);
  const results = await interruptibly(reporter, (signal) =>
    Promise.all(environments.map((each) => limit(reportOn, new Deployment(each, options, context, signal), work))),
  );

  const reports = results.map(({ report }) => report);
  const exitCode = overallExitCode(reports.map((report) => report.exitCode));
  const report = { command: verb, ...timeSince(started), exitCode, environments: reports };
  const planned = [...plans.values()].flat();
  if (options.json) reporter.output(JSON.stringify(verb === "plan" ? planned.map(({ row }) => row) : report, null, 2));
  else for (const { text } of planned) reporter.output(text);
  if (reports.length > 1) reporter.say(summaryTable(results));
  const file = relative(projectDirectory, saveReport(projectDirectory, report));
  reporter.say(`${verb} took ${formatDuration(report.seconds)}; its report is ${file}`);
  for (const text of endings.values()) if (text) reporter.say(text);
  return exitCode;
}

function timeSince(start: Date): { startedAt: string; seconds: number } {
  return { startedAt: start.toISOString(), seconds: (Date.now() - start.getTime()) / 1000 };
}

async function change(deployment: Deployment, work: typeof up): Promise<void> {
  const { environment, context, signal } = deployment;
  const folder = workingFolder(context.projectDirectory, environment.name);
  makePrivateFolder(folder, context.reporter);
  const journal = (deployment.journal = new Journal(folder));
  try {
    const onWait = (): void => deployment.say(undefined, "waiting for the Terraform of a killed run to save its state");
    await journal.claim(environment.name, onWait, signal);
    await open(deployment);
    refuseLocalStateInCi(deployment);
    await work(deployment);
  } finally {
    journal.close();
  }
}

/** Only a wait that is created starts a workflow, so `down` starts none. */
function hasCreated(steps: Deployment["steps"]): boolean {
  const applied = steps.flatMap(({ layer, resources = [] }) => (layer === "software" ? resources : []));
  return applied.some(({ action }) => action === "create");
}

/** One environment's failure is reported, and never stops another. */
async function reportOn(
  deployment: Deployment,
  work: (deployment: Deployment) => Promise<void>,
): Promise<EnvironmentResult> {
  const { environment, progress, signal, steps, unfinished } = deployment;
  const started = new Date();
  let summary: string | undefined;
  const result = await work(deployment).then(
    () => ({ outcome: "done" as const, exitCode: ExitCode.done }),
    (cause: unknown) => {
      const error = signal.aborted ? new Interrupted() : cause;
      const exitCode = progress.fail(error);
      if (signal.aborted && environment.delivery && hasCreated(steps)) deployment.say("software", ARGO_GOES_ON);
      if (error instanceof Error) summary = DrydockError.from(error).summary;
      return { outcome: outcomeOf(error), exitCode, error: error instanceof Error ? error.message : String(error) };
    },
  );
  return { summary, report: { environment: environment.name, ...timeSince(started), ...result, ...unfinished, steps } };
}
