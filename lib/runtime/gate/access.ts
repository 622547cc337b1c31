import { formatDuration } from "../../duration";
import { DrydockError, ExitCode } from "../../errors";
import { waiting } from "../health/verdict";
import { Wait, type WaitOptions } from "../wait";
import type { Answer } from "./answer";
import { ask, GRACE_SECONDS } from "./ask";
import { explain, explanationOf } from "./causes";
import { CONTACT_MS } from "./decide";
import { rulesOf } from "./questions";

const POLL_SECONDS = 0.6;
/** Each API server caches Azure's answers for itself, so one yes can be followed by a no. */
const CONFIRMATIONS = 4;

// A dry run rather than an access review, whose "no" need not say that it came from Azure.
const NEW_NAMESPACE = {
  path: "/api/v1/namespaces?dryRun=All",
  object: { apiVersion: "v1", kind: "Namespace", metadata: { generateName: "drydock-access-" } },
};

/** Waits until the caller may create namespaces. Of all refusals, only those by Azure RBAC are waited out. */
export async function waitForAccess(options: WaitOptions, timeoutSeconds: number): Promise<void> {
  const wait = new Wait("access", timeoutSeconds, options);
  const context = { host: wait.client.host, namespace: "" };
  const rules = rulesOf({ namespaces: [] });
  const askMany = (count: number): Promise<(Answer | undefined)[]> =>
    Promise.all(Array.from({ length: count }, () => ask(wait.client, NEW_NAMESPACE, rules, wait.expired)));
  // Admission comes after authorization, so even a policy's refusal shows that the caller has the right.
  const granted = (answer: Answer | undefined): boolean => answer !== undefined && !("obstacle" in answer);

  let last: Extract<Answer, { obstacle: unknown }> | undefined;
  let contacted = false;
  let passed = false;
  const attempt = async (): Promise<number | undefined> => {
    const first = await askMany(1);
    const answers = first.every(granted) ? await askMany(CONFIRMATIONS) : first;
    passed = answers.every(granted);
    last = answers.find((answer) => answer !== undefined && "obstacle" in answer) ?? last;
    if (passed || !last) return undefined;
    contacted ||= first.every(granted) || last.obstacle !== "unreachable";
    const { awaited } = explain(last.obstacle, context);
    if (!awaited || (!contacted && wait.elapsed * 1000 >= CONTACT_MS)) return undefined;
    wait.show(waiting(`waiting for ${awaited}`));
    return wait.elapsed + POLL_SECONDS;
  };
  await wait.during(() => wait.repeat(attempt), GRACE_SECONDS);

  const after = `after ${formatDuration(wait.elapsed)}`;
  if (passed) return wait.reporter.say(`✓ access: may create namespaces, ${after}`);
  const cause = last?.obstacle ?? "unavailable";
  const text = explain(cause, context);
  const timedOut = cause === "unavailable" || (cause === "unreachable" && contacted);
  const exitCode = timedOut ? ExitCode.timedOut : ExitCode.failed;
  throw new DrydockError(`access: ${text.problem} ${after}`, explanationOf(text, last?.text), exitCode);
}
