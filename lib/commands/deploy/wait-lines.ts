import { transientCause } from "../../clients/terraform/transient";
import { taskOf } from "../../inventory/deployed";
import type { Environment } from "../../model/environment";
import type { Task } from "../../runtime/contract";
import { vaultNamesOf } from "../../runtime/secrets/contract";
import type { Resource } from "./describe/subjects";

// What a person is told of the lines that a wait prints. A line of any other form is passed on as it is.

/** Until then, a wait is only said to be under way. In a log, its reason is then repeated this often. */
export const SLOW_SECONDS = { terminal: 10, log: 30 };

const TIME = /\([\d.hms]+\)$/;
const AS_EXPECTED = /^ {2}(Safeguards enforces its rules|the probes rule does not apply to these workloads)$/;
/** The wait's own name for its subject, and the name of its workload if it has only one. */
const SUBJECT = /^([✓·]) .*?: (?:(?:Deployment|StatefulSet) \S+: (?=[^;]*$))?/;
const ON_THE_WAY = [
  "all",
  "access",
  "claim",
  "spare-others",
  "keep-databases",
  "keep-volumes",
  "resize-volumes",
  "hand-over",
  "workflow",
];
const SPREADING = /the vault \S+ refuses the namespace|cannot sign in to Azure/;
const SPREAD_SECONDS = 300;

/** Whether its verdict leaves the thing's health to a later one, or to the end of the whole wait. */
function isOnTheWay(task: Task | undefined): boolean {
  if (task?.kind === "secret") return task.secrets.some((secret) => vaultNamesOf(secret).length > 0);
  return ON_THE_WAY.includes(task?.kind ?? "");
}

/** The line for a thing that became healthy, or a warning. Undefined for a step on the way. */
export function outcomeLine({ entry, title, before, after }: Resource, line: string): string | undefined {
  if (AS_EXPECTED.test(line)) return undefined;
  const task = taskOf(after ?? before);
  // A backup that is taken on the way is told of without a time.
  if (isOnTheWay(task) && line.startsWith("✓ ") && (task?.kind === "access" || TIME.test(line))) return undefined;
  const isNamed = entry.role === "health" && entry.kind !== "platform" && entry.kind !== "own";
  return isNamed && TIME.test(line) ? line.replace(SUBJECT, `$1 ${title}: `) : line;
}

/** What is said once it has been made, where no line of a wait has said it. */
export function closingLine({ entry, title, after }: Resource): string | undefined {
  if (entry.role === "cluster") return `✓ ${title}: deployed`;
  return entry.role === "health" && taskOf(after)?.kind === "all" ? `✓ ${title}: healthy` : undefined;
}

/** Why a wait goes on. An error that is known to pass is put as what is awaited, until it has lasted too long for that. */
export function reasonLine(line: string, seconds: number, gate: Environment["gate"]): string {
  const [, subject, reason = "", time] = /^… (.*?): (.*) (\(\S+ so far, \S+ left\))$/.exec(line) ?? [];
  const passing = SPREADING.test(reason)
    ? { cause: "a new identity or grant has not spread yet", retrySeconds: SPREAD_SECONDS }
    : transientCause(reason, gate);
  return passing && seconds < passing.retrySeconds ? `… ${subject}: waiting, as ${passing.cause} ${time}` : line;
}
