import type { KubeTarget } from "../../clients/kube/contract";
import { formatDuration } from "../../duration";
import { DrydockError, ExitCode } from "../../errors";
import type { Answer } from "./answer";
import { ask } from "./ask";
import { detailsOf, explain } from "./causes";
import { CONTACT_MS } from "./decide";
import { rulesOf } from "./questions";
import { Vigil } from "./vigil";

const POLL_MS = 600;
/** Each API server caches Azure's answers for itself, so one yes can be followed by a no. */
const CONFIRMATIONS = 4;

// A dry run rather than an access review, whose "no" need not say that it came from Azure.
const NEW_NAMESPACE = {
  path: "/api/v1/namespaces?dryRun=All",
  object: { apiVersion: "v1", kind: "Namespace", metadata: { generateName: "drydock-access-" } },
};

/** Waits until the caller may create namespaces. Of all refusals, only those by Azure RBAC are waited out. */
export async function waitForAccess(target: KubeTarget, timeoutSeconds: number): Promise<void> {
  const vigil = new Vigil("access", target, timeoutSeconds);
  const context = { host: vigil.client.host, namespace: "" };
  const rules = rulesOf({ namespaces: [] });
  const askMany = (count: number): Promise<(Answer | undefined)[]> =>
    Promise.all(Array.from({ length: count }, () => ask(vigil.client, NEW_NAMESPACE, rules, vigil.signal)));
  // Admission comes after authorization, so even a policy's refusal shows that the caller has the right.
  const granted = (answer: Answer | undefined): boolean => answer !== undefined && !("obstacle" in answer);

  let last: Extract<Answer, { obstacle: unknown }> | undefined;
  let contacted = false;
  try {
    do {
      const first = await askMany(1);
      const answers = first.every(granted) ? await askMany(CONFIRMATIONS) : first;
      if (answers.every(granted)) {
        return console.error(`✓ access: may create namespaces, after ${formatDuration(vigil.now() / 1000)}`);
      }
      last = answers.find((answer) => answer !== undefined && "obstacle" in answer) ?? last;
      if (!last) break;
      contacted ||= first.every(granted) || last.obstacle !== "unreachable";
      const { awaited } = explain(last.obstacle, context);
      if (!awaited || (!contacted && vigil.now() >= CONTACT_MS)) break;
      vigil.waitingFor(awaited);
    } while (await vigil.until(vigil.now() + POLL_MS));

    const cause = last?.obstacle ?? "unavailable";
    const explanation = explain(cause, context);
    const timedOut = cause === "unavailable" || (cause === "unreachable" && contacted);
    throw new DrydockError(
      `access: ${explanation.problem} after ${formatDuration(vigil.now() / 1000)}`,
      detailsOf(explanation, last?.text),
      timedOut ? ExitCode.timedOut : ExitCode.failed,
    );
  } finally {
    vigil.end();
  }
}
