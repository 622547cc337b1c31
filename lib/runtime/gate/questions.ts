import { UserError } from "../../errors";
import { VERSIONS } from "../../model/versions";
import type { GateRules, GateSettings, GateSubject } from "./contract";
import type { Question } from "./judge";

const AKS_RULES = { exempted: "k8sazurev2containerenforceprob", control: "k8sazurev2containernolatestima" };

const CLOUDNATIVE_PG: GateSubject = {
  image: VERSIONS.postgresImage,
  labels: { "sidecar.istio.io/inject": "false" },
};

/** Every cluster has these, and Safeguards judges them. */
const WITNESS_NAMESPACES = ["default", "kube-public", "kube-node-lease"];

export function rulesOf({ rules }: GateSettings): Required<GateRules> {
  const { exempted = AKS_RULES.exempted, control = AKS_RULES.control } = rules ?? {};
  const bad = [exempted, control].find((rule) => !/^[a-z0-9][a-z0-9.-]*$/.test(rule));
  if (bad !== undefined) throw new UserError(`gate: "${bad}" is not the name of a constraint or a policy`);
  if (exempted === control) throw new UserError(`gate: ${control} cannot be both the control and the exempted rule`);
  return { exempted, control };
}

/** Controls come first: one answer to them speaks of both rules, which makes them the best thing to poll. */
export function questionsOf({ namespaces, excludedNamespaces = [] }: GateSettings): Question[] {
  const bad = [...namespaces, ...excludedNamespaces].find((name) => !/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(name));
  if (bad !== undefined) {
    throw new UserError(`gate: "${bad}" is not a namespace's name`, {
      next: "use up to 63 lower-case letters, digits and hyphens, and separate names with spaces",
    });
  }
  const ask = (role: Question["role"], names: readonly string[]): Question[] =>
    [...new Set(names)].map((namespace) => ({ role, namespace }));
  const judged = (names: readonly string[]): string[] => names.filter((name) => !excludedNamespaces.includes(name));
  const controls = ask("control", judged(namespaces));
  if (controls.length === 0) controls.push(...ask("witness", judged(WITNESS_NAMESPACES).slice(0, 1)));
  if (controls.length === 0) {
    throw new UserError("gate: every namespace is excluded, so none is left in which to see that policy is loaded", {
      next: `list one that is not excluded, or stop excluding one of ${WITNESS_NAMESPACES.join(", ")}`,
    });
  }
  return [...controls, ...ask("excluded", excludedNamespaces), ...ask("job", namespaces), ...ask("pod", namespaces)];
}

export interface DryRun {
  readonly path: string;
  readonly object: { readonly kind: string; readonly [field: string]: unknown };
}

export function dryRunOf({ role, namespace }: Question, subject: GateSubject = CLOUDNATIVE_PG): DryRun {
  const { labels, requests = { cpu: "100m", memory: "128Mi" } } = subject;
  const [, repository = "", tag, digest] = /^([^\s@]+?)(?::([\w.-]+))?(@\S+)?$/.exec(subject.image) ?? [];
  if (tag === "latest" || !(tag ?? digest)) {
    throw new UserError(`gate: the subject's image, "${subject.image}", needs a digest or a tag other than latest`);
  }
  const container = {
    name: "main",
    resources: { requests, limits: requests },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
    ...subject.container,
    image: role === "job" || role === "pod" ? subject.image : `${repository}:latest`,
  };
  const spec = {
    restartPolicy: "Never",
    securityContext: {
      runAsNonRoot: true,
      runAsUser: 26,
      runAsGroup: 26,
      fsGroup: 26,
      seccompProfile: { type: "RuntimeDefault" },
    },
    containers: [container],
    ...subject.podSpec,
  };
  const metadata = { generateName: "drydock-gate-", namespace, labels };
  return role === "job" || role === "job-control"
    ? {
        path: `/apis/batch/v1/namespaces/${namespace}/jobs?dryRun=All`,
        object: { apiVersion: "batch/v1", kind: "Job", metadata, spec: { template: { metadata: { labels }, spec } } },
      }
    : {
        path: `/api/v1/namespaces/${namespace}/pods?dryRun=All`,
        object: { apiVersion: "v1", kind: "Pod", metadata, spec },
      };
}
