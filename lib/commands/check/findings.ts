import { FILE_RULES, type Finding } from "../../config/finding";
import { readEnvironments } from "../../config/folder";
import { environmentNames } from "../../config/load";
import type { EnvironmentFile } from "../../config/read";
import { liesWithin } from "../../config/waivers";
import { DrydockError } from "../../errors";
import { modelOf } from "../../model/model";
import { synthesize, type SynthRequest } from "../synth";
import { finding } from "./catalogue";
import { judge } from "./judge";
import { gatherManifests } from "./manifests";
import { gatherStack } from "./stacks";
import { gathered, type Gathered, type Unchecked } from "./subject";
import { type AfterWaivers, annotatedWaivers, type PlacedWaiver, waive } from "./waive";

export interface CheckRequest extends SynthRequest {
  /** Files, or `-` for standard input. */
  readonly manifests: readonly string[];
}

interface Outcome extends AfterWaivers {
  readonly unchecked: Unchecked[];
  readonly objects: number;
}

export interface CheckResult extends Outcome {
  /** No finding is an error. */
  readonly ok: boolean;
  readonly environments: readonly string[];
}

const isError = ({ severity }: Finding): boolean => severity === "error";

/** @param synthesized Whether the stacks of all the environments are in the output folder already. */
export async function findAll(request: CheckRequest, synthesized: boolean): Promise<CheckResult> {
  const { environments, manifests, projectDirectory } = request;
  const given: Gathered[] = [];
  for (const source of new Set(manifests)) given.push(await gatherManifests(source));
  const onlyManifests =
    given.length > 0 && environments.length === 0 && environmentNames(projectDirectory).length === 0;
  const files = onlyManifests ? [] : readEnvironments(environments, projectDirectory);

  // Manifests may go to any of these environments, so only a namespace that all of them exclude is let off.
  const namespaces = files.map(namespacesOf);
  const [excluded = [], ...others] = namespaces.map((each) => each.excluded);
  const inAll = excluded.filter((namespace) => others.every((list) => list.includes(namespace)));
  const outcomes = await checkEnvironments(files, request, synthesized);
  outcomes.push(assess(given, { excluded: inAll, meshed: namespaces.flatMap(({ meshed }) => meshed) }));
  const findings = outcomes.flatMap((outcome) => outcome.findings);
  return {
    ok: !findings.some(isError),
    environments: files.map(({ name }) => name),
    objects: outcomes.reduce((sum, { objects }) => sum + objects, 0),
    findings,
    waived: outcomes.flatMap(({ waived }) => waived),
    unchecked: outcomes.flatMap(({ unchecked }) => unchecked),
  };
}

interface Namespaces {
  /** From Deployment Safeguards. */
  readonly excluded: readonly string[];
  readonly meshed: readonly string[];
}

function namespacesOf({ environment }: EnvironmentFile): Namespaces {
  if (!environment) return { excluded: [], meshed: [] };
  return { excluded: environment.safeguards.excludedNamespaces, meshed: modelOf(environment).namespaces.meshed };
}

function assess(
  sources: readonly Gathered[],
  { excluded, meshed }: Namespaces,
  waivers: readonly PlacedWaiver[] = [],
): Outcome {
  const subjects = sources.flatMap((source) => source.subjects);
  const judged = judge(subjects, excluded, meshed);
  const byObject = [...judged].map(([subject, findings]) => waive(findings, annotatedWaivers(subject)));
  const found = [...sources, ...byObject].flatMap(({ findings }) => findings);
  const { findings, waived } = waive(found, waivers);
  return {
    findings: findings.sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line),
    waived: [...byObject.flatMap((verdict) => verdict.waived), ...waived],
    unchecked: sources.flatMap(({ unchecked }) => unchecked),
    objects: judged.size,
  };
}

/** The reason why each environment that synth refuses is refused. */
async function synthesizeEach(request: SynthRequest): Promise<Map<string, DrydockError>> {
  const { environments: names } = request;
  try {
    if (names.length > 0) await synthesize(request);
    return new Map();
  } catch (error) {
    if (!(error instanceof DrydockError)) throw error;
    if (names.length === 1) return new Map(names.map((name) => [name, error]));
  }
  // One refusal ends the whole run, and must not hide the others' findings.
  const refusals: [string, DrydockError][] = [];
  for (const name of names) refusals.push(...(await synthesizeEach({ ...request, environments: [name] })));
  return new Map(refusals);
}

async function checkEnvironments(files: EnvironmentFile[], where: SynthRequest, written: boolean): Promise<Outcome[]> {
  const sound = files.filter(({ findings }) => !findings.some(isError)).map(({ name }) => name);
  const refusals = await synthesizeEach({ ...where, environments: written ? [] : sound });
  const outcomes: Outcome[] = [];
  for (const file of files) {
    const { name, environment } = file;
    const refusal = refusals.get(name);
    const generated =
      environment && sound.includes(name) && !refusal
        ? await gatherStack({ ...file, ...where, environment })
        : [notSynthesized(file, refusal)];
    const sources = [gathered({ findings: [...file.findings] }), ...generated];
    outcomes.push(assess(sources, namespacesOf(file), waiversOf(file, generated)));
  }
  return outcomes;
}

function notSynthesized({ file }: EnvironmentFile, refusal?: DrydockError): Gathered {
  const place = { file, line: 1, target: "" };
  const cause = refusal && [refusal.summary, ...refusal.details].join("\n").replace(/\n\s*/g, "; ");
  return {
    subjects: [],
    findings: cause ? [finding("synth", place, cause, refusal.next[0] ?? "fix it where this says")] : [],
    unchecked: [{ ...place, reason: "its Kubernetes objects cannot be generated until its errors are fixed" }],
  };
}

function waiversOf({ environment, file, lineOf }: EnvironmentFile, generated: readonly Gathered[]): PlacedWaiver[] {
  const unseen = generated.flatMap(({ unchecked }) => unchecked);
  return (
    (environment?.waivers ?? [])
      .map((waiver, index) => ({
        ...waiver,
        place: { file, line: lineOf(["waivers", index]), target: `waivers[${index}]` },
        blind: unseen.some(
          ({ target }) => !target || (!Object.hasOwn(FILE_RULES, waiver.rule) && liesWithin(target, waiver.target)),
        ),
      }))
      // The reader has reported those that lack either.
      .filter(({ rule, reason }) => rule && reason)
  );
}
