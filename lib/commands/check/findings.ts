import { attributed } from "../../config/extends/attribute";
import type { Finding } from "../../config/finding";
import { readEnvironments } from "../../config/folder";
import { environmentNames } from "../../config/load";
import type { EnvironmentFile } from "../../config/read";
import { DrydockError } from "../../errors";
import { modelOf } from "../../model/model";
import { synthesize, type SynthRequest } from "../synth";
import { finding } from "./catalogue";
import { waiversOf } from "./file-waivers";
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
  const examined = await examine(files, request, synthesized);

  // Manifests may go to any of these environments, so only a namespace that all of them exclude is let off.
  const namespaces = examined.map(({ namespaces }) => namespaces);
  const [excluded = [], ...others] = namespaces.map((each) => each.excluded);
  const inAll = excluded.filter((namespace) => others.every((list) => list.includes(namespace)));
  const loose = afterWaivers(
    assess(given, { excluded: inAll, meshed: namespaces.flatMap(({ meshed }) => meshed) }),
    [],
  );

  const waivers = waiversOf(examined, projectDirectory);
  const outcomes = examined.map(
    (each, index) => [each.file, afterWaivers(each.outcome, waivers[index] ?? [])] as const,
  );
  const of = <List extends keyof Outcome>(list: List): [EnvironmentFile, Outcome[List]][] =>
    outcomes.map(([file, outcome]) => [file, outcome[list]]);
  const findings = [...attributed(of("findings"), "message"), ...loose.findings];
  return {
    ok: !findings.some(isError),
    environments: files.map(({ name }) => name),
    objects: of("objects").reduce((sum, [, objects]) => sum + objects, loose.objects),
    findings,
    waived: [...attributed(of("waived"), "message"), ...loose.waived],
    unchecked: [...attributed(of("unchecked"), "reason"), ...loose.unchecked],
  };
}

interface Namespaces {
  /** From Deployment Safeguards. */
  readonly excluded: readonly string[];
  readonly meshed: readonly string[];
}

/** What is found, before the waivers in an environment's file. */
function assess(sources: readonly Gathered[], { excluded, meshed }: Namespaces): Outcome {
  const subjects = sources.flatMap((source) => source.subjects);
  const judged = judge(subjects, excluded, meshed);
  const byObject = [...judged].map(([subject, findings]) => waive(findings, annotatedWaivers(subject)));
  return {
    findings: [...sources, ...byObject].flatMap(({ findings }) => findings),
    waived: byObject.flatMap((verdict) => verdict.waived),
    unchecked: sources.flatMap(({ unchecked }) => unchecked),
    objects: judged.size,
  };
}

function afterWaivers(outcome: Outcome, waivers: readonly PlacedWaiver[]): Outcome {
  const { findings, waived } = waive(outcome.findings, waivers);
  return {
    ...outcome,
    findings: findings.sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line),
    waived: [...outcome.waived, ...waived],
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

interface Examined {
  readonly file: EnvironmentFile;
  readonly namespaces: Namespaces;
  readonly outcome: Outcome;
}

async function examine(files: EnvironmentFile[], where: SynthRequest, written: boolean): Promise<Examined[]> {
  const sound = files.filter(({ findings }) => !findings.some(isError)).map(({ name }) => name);
  const refusals = await synthesizeEach({ ...where, environments: written ? [] : sound });
  const examined: Examined[] = [];
  for (const file of files) {
    const { name, environment } = file;
    const model = environment && modelOf(environment);
    const refusal = refusals.get(name);
    const generated =
      model && sound.includes(name) && !refusal
        ? await gatherStack({ ...file, ...where, model })
        : [notSynthesized(file, refusal)];
    const namespaces = {
      excluded: environment?.safeguards.excludedNamespaces ?? [],
      meshed: model?.namespaces.meshed ?? [],
    };
    const outcome = assess([gathered({ findings: [...file.findings] }), ...generated], namespaces);
    examined.push({ file, namespaces, outcome });
  }
  return examined;
}

function notSynthesized({ file }: EnvironmentFile, refusal?: DrydockError): Gathered {
  const place = { file, line: 1, target: "" };
  const cause = refusal && [refusal.summary, ...refusal.details].join("\n").replace(/\n\s*/g, "; ");
  return {
    subjects: [],
    findings: cause
      ? [finding("synth", place, cause, refusal.next[0] ?? "correct the setting or construct that the message names")]
      : [],
    unchecked: [{ ...place, reason: "its Kubernetes objects cannot be generated until its errors are fixed" }],
  };
}
