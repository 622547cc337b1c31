import type { KubeResponse } from "../../lib/clients/kube/errors";

// Answers of an API server to a dry run, in the shapes that kube-apiserver and Gatekeeper give them.

export const LATEST = "azurepolicy-k8sazurev2containernolatestima-5d1c0ffee0ddba11ad00";
export const PROBES = "azurepolicy-k8sazurev2containerenforceprob-0a1b2c3d4e5f60718293";
export const IMAGES = "azurepolicy-k8sazurev2containerallowedimag-99887766554433221100";

export interface Question {
  readonly kind: string;
  readonly namespace: string;
  /** Whether the image is tagged `latest`. */
  readonly control: boolean;
}

export function status(code: number, message: string): KubeResponse {
  return { status: code, warnings: [], body: { kind: "Status", status: "Failure", code, message } };
}

export function admitted({ kind }: Pick<Question, "kind">, ...warnings: string[]): KubeResponse {
  return { status: 201, warnings, body: { kind, metadata: { name: "drydock-gate-x7k2p" } } };
}

export function forbidden(reason: string, code = 403): KubeResponse {
  return status(code, `pods "drydock-gate-x7k2p" is forbidden: ${reason}`);
}

export function byWebhook(...constraints: string[]): KubeResponse {
  const lines = constraints.map((name) => `[${name}] some wording`).join("\n");
  return status(403, `admission webhook "validation.gatekeeper.sh" denied the request: ${lines}`);
}

export function byPolicy(constraint: string, policy = "gatekeeper-template"): KubeResponse {
  return forbidden(
    `ValidatingAdmissionPolicy '${policy}' with binding 'gatekeeper-${constraint}' denied request: no`,
    422,
  );
}

const CANNOT = 'User "ada" cannot create resource "pods" in API group "" in the namespace "shop"';
export const KUBERNETES_RBAC = forbidden(CANNOT);
export const AZURE_RBAC = forbidden(
  `${CANNOT}: User does not have access to the resource in Azure. Update role assignment to allow access.`,
);

type Effect = "deny" | "warn" | undefined;

/** A cluster with these rules loaded. */
export function policy(rules: {
  latest?: Effect;
  probes?: Effect;
  vap?: boolean;
}): (question: Question) => KubeResponse {
  return (question) => {
    const broken = (effect: Effect): string[] => [
      ...(question.control && rules.latest === effect ? [LATEST] : []),
      ...(rules.probes === effect ? [PROBES] : []),
    ];
    const [first] = broken("deny");
    const warnings = broken("warn").map((name) =>
      rules.vap
        ? `Validation failed for ValidatingAdmissionPolicy 'gatekeeper-template' with binding 'gatekeeper-${name}': no`
        : `[${name}] some wording`,
    );
    if (!first) return admitted(question, ...warnings);
    return { ...(rules.vap ? byPolicy(first) : byWebhook(...broken("deny"))), warnings };
  };
}

export const CONVERGED = policy({ latest: "deny" });
export const UNEXEMPTED = policy({ latest: "deny", probes: "deny" });
export const EMPTY = policy({});
