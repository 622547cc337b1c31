import { admissionRule, admissionWebhook, FROM_A_USER, webhookConfiguration } from "./admission";
import type { ControlPlane } from "./control-plane";
import type { Resource } from "./objects";

type Hold = (release: string, object: Resource) => Promise<void> | undefined;
type Observer = (object: Resource) => void;

/** Keeps the API server waiting on `hold` each time that Helm creates an object. */
async function intercept(plane: ControlPlane, name: string, settings: object, hold: Hold): Promise<void> {
  const webhook = admissionWebhook(async ({ object }) => {
    const release = object.metadata.annotations?.["meta.helm.sh/release-name"];
    if (release) await hold(release, object);
    return {};
  });
  const registration = {
    name: `${name}.sandbox.invalid`,
    clientConfig: plane.serve(`/${name}`, webhook),
    objectSelector: { matchLabels: { "app.kubernetes.io/managed-by": "Helm" } },
    matchConditions: [FROM_A_USER, { name: "for-real", expression: "!request.dryRun" }],
  };
  await plane.api.apply(webhookConfiguration("Validating", `sandbox-${name}`, [{ ...registration, ...settings }]));
}

/** Holds the first object of each release until `listener` is done. Helm has recorded the release as pending by then. */
export function observeInstalls(plane: ControlPlane, listener: Hold, onObject?: Observer): Promise<void> {
  const seen = new Map<string, ReturnType<Hold>>();
  const rules = [admissionRule(["*"], ["*"], ["CREATE"])];
  return intercept(plane, "installs", { rules, failurePolicy: "Ignore", timeoutSeconds: 30 }, (release, object) => {
    onObject?.(object);
    if (!seen.has(release)) seen.set(release, listener(release, object));
    return seen.get(release);
  });
}

/** Lets the API server time out on each Deployment that Helm creates and `stalls` picks. */
export function stallInstalls(plane: ControlPlane, stalls: () => boolean): Promise<void> {
  const rules = [admissionRule(["apps"], ["deployments"], ["CREATE"])];
  const hold: Hold = () => (stalls() ? new Promise(() => undefined) : undefined);
  return intercept(plane, "helm-timeout", { rules, failurePolicy: "Fail", timeoutSeconds: 3 }, hold);
}
