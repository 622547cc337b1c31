import { messageOf, type KubeResponse } from "../../clients/kube/errors";
import type { GateRules } from "./contract";

export type RuleRole = keyof GateRules;

/** What admission control said about an object. */
export interface Admission {
  readonly admitted: boolean;
  readonly denied: readonly RuleRole[];
  readonly warned: readonly RuleRole[];
  /** The names of all other rules, policies and quotas that refused it. */
  readonly others: readonly string[];
  /** Who spoke. A webhook lists every violation; a ValidatingAdmissionPolicy refuses on the first, before any webhook. */
  readonly format?: "webhook" | "vap";
  /** Whether that policy is one that Gatekeeper generated. */
  readonly generated?: boolean;
}

/** Why admission control was never asked. */
export type Obstacle =
  | "unreachable"
  | "unavailable"
  | "azure-rbac"
  | "service-account"
  | "namespace-missing"
  | "namespace-terminating"
  | "forbidden"
  | "credentials"
  | "tls"
  | "unexpected";

export type Answer = (Admission | { readonly obstacle: Obstacle }) & {
  /** For people. No decision reads it. */
  readonly text: string;
  /** In seconds. Set only when the request was shed. */
  readonly retryAfter?: number;
};

// Every pattern is anchored, since the text after it can quote anything, a rule's name included.
const FORBIDDEN = /^\S+(?: "[^"]*")? is (?:forbidden|invalid)[: ]+/;
const WEBHOOK = /^admission webhook "([^"]+)" denied the request:? */;
const CONSTRAINT = /^\[(?:denied by )?([a-z0-9][a-z0-9.-]*)\]/;
const POLICY = /^(?:Validation failed for )?ValidatingAdmissionPolicy '([^']+)'(?: with binding '([^']+)')?/;
const NOT_READY =
  /^(?:not yet ready to handle request|status unknown for quota|ValidatingAdmissionPolicy (?:'[^']+' with binding )?'[^']+' denied request: failed to configure)/;

/** How an API server, or a proxy before it, sheds load. */
const SHEDDING = [429, 502, 503, 504];

/** Azure Policy cuts a template's name to this length when it names a constraint. */
const STEM_LENGTH = 30;

/** @param kind What a success must hold. A proxy's sign-in page is a 200 too. */
export function classify(response: KubeResponse, kind: string, rules: Required<GateRules>): Answer {
  const { status, warnings, retryAfter = SHEDDING.includes(status) ? 0.5 : undefined } = response;
  const body = response.body as { kind?: unknown; metadata?: unknown } | null | undefined;
  const warned = rulesNamed(warnings.flatMap(namesIn), rules);
  if (status >= 200 && status < 300) {
    if (body?.kind !== kind || !body.metadata) {
      return { obstacle: "unavailable", text: describe(status, `but not a ${kind}: ${messageOf(response)}`) };
    }
    const text = describe(status, ["admitted", ...warnings].join("; "));
    const format = warned.length > 0 && !warnings.some((warning) => CONSTRAINT.test(warning)) ? "vap" : undefined;
    const generated = format && warnings.flatMap(namesIn).some(isGenerated);
    return { admitted: true, denied: [], warned, others: [], format, generated, text };
  }

  const text = describe(status, messageOf(response));
  const refusal = body?.kind === "Status" && status >= 400 ? refusalIn(status, messageOf(response)) : undefined;
  if (!refusal) return { obstacle: obstacleOf(response), text, retryAfter };
  const { violations, format } = refusal;
  const others = violations.filter((names) => rulesNamed(names, rules).length === 0).map((names) => names[0] ?? "");
  const denied = rulesNamed(violations.flat(), rules);
  const generated = format === "vap" && violations.flat().some(isGenerated);
  return { admitted: false, denied, warned, others: [...new Set(others)], format, generated, text };
}

/** Each violation is the list of names that it goes by. */
function refusalIn(
  status: number,
  message: string,
): { violations: string[][]; format?: Admission["format"] } | undefined {
  const [prefix, webhook] = WEBHOOK.exec(message) ?? [];
  if (prefix && webhook) {
    const lines = message.slice(prefix.length).split("\n");
    if (CONSTRAINT.test(lines[0] ?? "")) {
      return { violations: lines.filter((line) => CONSTRAINT.test(line)).map(namesIn), format: "webhook" };
    }
    return status < 500 && status !== 429 ? { violations: [[`webhook ${webhook}`]] } : undefined;
  }
  const reason = message.replace(FORBIDDEN, "");
  if (NOT_READY.test(reason)) return undefined;
  if (POLICY.test(reason)) return { violations: [namesIn(reason)], format: "vap" };
  const [, quota] = /^(?:exceeded|failed) quota: ([\w.-]+)/.exec(reason) ?? [];
  if (quota) return { violations: [[`quota ${quota}`]] };
  if (reason.startsWith("violates PodSecurity")) return { violations: [["PodSecurity"]] };
  return undefined;
}

function obstacleOf(response: KubeResponse): Obstacle {
  const { status } = response;
  const reason = messageOf(response).replace(FORBIDDEN, "");
  if (status >= 500 || [408, 409, 425, 429].includes(status) || NOT_READY.test(reason)) return "unavailable";
  if (status === 401) return "credentials";
  if (status === 404 && /^namespaces "[^"]*" not found/.test(reason)) return "namespace-missing";
  if (status !== 403) return "unexpected";
  if (reason.startsWith("unable to create new content in namespace")) return "namespace-terminating";
  if (reason.startsWith("error looking up service account")) return "service-account";
  // AKS Automatic marks what no role will ever allow.
  if (!reason.startsWith("User ") || reason.includes("(automatic-authz)")) return "forbidden";
  const byAzure = /does not have access to the resource in Azure|Access denied (for action|due to Azure RBAC)/;
  return byAzure.test(reason) ? "azure-rbac" : "forbidden";
}

function namesIn(violation: string): string[] {
  return (CONSTRAINT.exec(violation) ?? POLICY.exec(violation) ?? []).slice(1).filter(Boolean);
}

function isGenerated(name: string): boolean {
  return name.startsWith("gatekeeper-");
}

function rulesNamed(names: readonly string[], rules: Required<GateRules>): RuleRole[] {
  return (["control", "exempted"] as const).filter((rule) => names.some((name) => patternOf(rules[rule]).test(name)));
}

/** A constraint, or the policy or binding that Gatekeeper generates from it. AKS raises its templates' versions. */
function patternOf(rule: string): RegExp {
  const stem = rule.replaceAll(".", "\\.").replace(/^k8sazurev\d+/, "k8sazurev\\d+");
  const template = rule.length === STEM_LENGTH ? `${stem}[a-z0-9]*` : stem;
  const constraint = `(?:azurepolicy-${template}-[0-9a-z]+|${stem}(?:-[0-9a-f]{8,})?)`;
  return new RegExp(`^(?:${constraint}|gatekeeper-(?:${template}|(?:k8s[a-z0-9]+-)?${constraint}))$`);
}

/** One short line that is safe to print. */
export function describe(...parts: (string | number)[]): string {
  const line = parts
    .join(" ")
    .slice(0, 2000)
    .replace(/[\p{C}\s]+/gu, " ")
    .trim();
  return line.length > 600 ? `${line.slice(0, 600)}…` : line;
}
