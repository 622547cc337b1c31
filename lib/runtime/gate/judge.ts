import type { Answer, Admission, Obstacle } from "./answer";

/**
 * One question for admission control. `job` and `pod` are the subjects. The rest are the Pod tagged `latest`:
 * `control` beside the subjects, `excluded` where policy must be silent, and `witness` in a namespace that holds
 * no workload, for when all the others are excluded. `job-control` is the Job tagged `latest`.
 */
export interface Question {
  readonly role: "job" | "pod" | "control" | "excluded" | "witness" | "job-control";
  readonly namespace: string;
}

export type Cause =
  | Obstacle
  | "denied"
  | "exemption"
  | "exclusion"
  | "policy-absent"
  | "control-masked"
  | "webhook-silent"
  | "slow-admission"
  | "replicas-disagree"
  | "settling";

type Assessment = { readonly verdict: "ok" } | { readonly verdict: "wait" | "fail"; readonly cause: Cause };

const OK: Assessment = { verdict: "ok" };
const wait = (cause: Cause): Assessment => ({ verdict: "wait", cause });
const fail = (cause: Cause): Assessment => ({ verdict: "fail", cause });

const PASSING_OBSTACLES: readonly Obstacle[] = ["unreachable", "unavailable", "azure-rbac", "service-account"];

/** What one answer means, taken alone. */
export function judge({ role }: Question, answer: Answer): Assessment {
  if ("obstacle" in answer) return (PASSING_OBSTACLES.includes(answer.obstacle) ? wait : fail)(answer.obstacle);
  if (role === "job" || role === "pod") return judgeSubject(answer);
  if (role === "job-control") return judgeJobControl(answer);
  return role === "excluded" ? judgeExcluded(answer) : judgeControl(answer, role === "witness");
}

export function provesPolicy({ role }: Question): boolean {
  return role === "control" || role === "witness";
}

function judgeSubject({ admitted, denied, others }: Admission): Assessment {
  if (admitted) return OK;
  return others.length === 0 && denied.length === 1 && denied[0] === "exempted" ? wait("exemption") : fail("denied");
}

function judgeControl({ admitted, denied, warned, format }: Admission, alone: boolean): Assessment {
  const drawn = denied.includes("control") || warned.includes("control");
  // Where no workload will run, the exemption does not matter, and either rule shows that policy is in force.
  if (denied.includes("exempted") && alone) return drawn || format === "vap" ? OK : wait("policy-absent");
  if (denied.includes("exempted")) return wait("exemption");
  if (drawn) return OK;
  return wait(admitted ? "policy-absent" : "control-masked");
}

function judgeJobControl({ admitted, denied, warned }: Admission): Assessment {
  if (denied.includes("exempted")) return wait("exemption");
  return admitted && warned.length === 0 ? wait("webhook-silent") : OK;
}

function judgeExcluded({ admitted, denied, warned, format }: Admission): Assessment {
  if (denied.length > 0 || warned.length > 0) return wait("exclusion");
  // A webhook's list without our rules shows the exclusion as well as an admission does. Any other refusal hides it.
  return admitted || format === "webhook" ? OK : wait("control-masked");
}
