import type { Webhook, WebhookCall } from "./egress";
import type { Manifest, Resource } from "./objects";

export interface AdmissionRequest<Subject = Resource> {
  uid: string;
  namespace?: string;
  userInfo: { username: string; groups?: string[] };
  object: Subject;
  oldObject?: Subject | null;
}

export interface AdmissionResult {
  readonly denial?: { readonly code: number; readonly reason: string; readonly message: string };
  readonly warnings?: readonly string[];
  /** Replaces the object's spec. */
  readonly spec?: unknown;
}

/** The group of the cluster's own components. */
export const SYSTEM_GROUP = "system:masters";
/** For `matchConditions`: leaves the cluster's own components alone. */
export const FROM_A_USER = { name: "from-a-user", expression: `!('${SYSTEM_GROUP}' in request.userInfo.groups)` };

/** Wraps a decision in the AdmissionReview protocol. */
export function admissionWebhook<Subject = Resource>(
  decide: (request: AdmissionRequest<Subject>, call: WebhookCall) => AdmissionResult | Promise<AdmissionResult>,
): Webhook<{ request: AdmissionRequest<Subject> }> {
  return async ({ request }, call) => {
    const { denial, warnings, spec } = await decide(request, call);
    const patch = spec && Buffer.from(JSON.stringify([{ op: "add", path: "/spec", value: spec }])).toString("base64");
    const patchType = patch && "JSONPatch";
    const response = { uid: request.uid, allowed: !denial, status: denial, warnings, patch, patchType };
    return { apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview", response };
  };
}

export function admissionRule(apiGroups: string[], resources: string[], operations = ["CREATE", "UPDATE"]): object {
  return { apiGroups, apiVersions: ["*"], resources, operations };
}

export function webhookConfiguration(
  type: "Mutating" | "Validating",
  name: string,
  webhooks: readonly object[],
): Manifest {
  return {
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: `${type}WebhookConfiguration`,
    metadata: { name },
    webhooks: webhooks.map((webhook) => ({ admissionReviewVersions: ["v1"], sideEffects: "None", ...webhook })),
  };
}
