import { randomUUID } from "node:crypto";
import { admissionRule, FROM_A_USER } from "../admission";
import { until, type Api } from "../api";
import type { Manifest, Selector } from "../objects";
import { BASELINE } from "./baseline";
import { ruleNamed, type Effect, type RuleName } from "./rules";

const API_VERSION = "admissionregistration.k8s.io/v1";

/** Not even a cluster admin may write to these. */
const PROTECTED_NAMESPACES = `kube-system gatekeeper-system aks-istio-system aks-istio-ingress aks-istio-egress
  app-routing-system flux-system aks-command aks-periscope aks-static-egress-gateway calico-system tigera-system
  azappconfig-system azureml dapr-system dataprotection-microsoft acstor sc-system azure-extensions-usage-system
  azuresecuritylinuxagent`.split(/\s+/);
export const UNJUDGED_NAMESPACES = [...PROTECTED_NAMESPACES, "fleet-system", "azurelustre-system", "gadget"];

function policy(name: string, rule: object, validation: object, matchConditions: object[] = []): Manifest {
  const spec = { matchConstraints: { resourceRules: [rule] }, matchConditions, validations: [validation] };
  return { apiVersion: API_VERSION, kind: "ValidatingAdmissionPolicy", metadata: { name }, spec };
}

function binding(name: string, policyName: string, effect: Effect, namespaceSelector: Selector = {}): Manifest {
  const validationActions = [effect === "deny" ? "Deny" : "Warn"];
  const spec = { policyName, validationActions, matchResources: { namespaceSelector } };
  return { apiVersion: API_VERSION, kind: "ValidatingAdmissionPolicyBinding", metadata: { name }, spec };
}

export function namespaces(operator: "In" | "NotIn", values: readonly string[]): Selector {
  return { matchExpressions: [{ key: "kubernetes.io/metadata.name", operator, values: [...values] }] };
}

/** AKS's own policies. They are no part of Azure Policy, so they hold from the start; exclusions lift Pod Security. */
export function managedPolicies(excluded: readonly string[]): Manifest[] {
  const managed = (id: string, rule: object, validation: object, scope: Selector, only?: object[]): Manifest[] => [
    policy(`aks-managed-${id}`, rule, { ...validation, reason: "Forbidden" }, only),
    binding(`aks-managed-${id}-binding`, `aks-managed-${id}`, "deny", scope),
  ];
  const judged = namespaces("NotIn", [...UNJUDGED_NAMESPACES, ...excluded]);
  const pods = admissionRule([""], ["pods"], ["CREATE"]);
  const baseline = Object.entries(BASELINE).flatMap(([name, expression]) => {
    const message = `The Pod breaks the Baseline Pod Security rule on ${name.replaceAll("-", " ")}`;
    return managed(`baseline-${name}`, pods, { expression, message }, judged);
  });
  const protection = managed(
    "protect-system-namespaces",
    admissionRule(["*"], ["*"], ["CREATE", "UPDATE", "DELETE"]),
    { expression: "false", message: "Modification of resources in managed system namespaces is not allowed" },
    namespaces("In", PROTECTED_NAMESPACES),
    [FROM_A_USER, { name: "in-a-namespace", expression: "request.?namespace.orValue('') != ''" }],
  );
  return [...baseline, ...protection];
}

/** A Safeguards rule as Gatekeeper generates it. It sees only the kinds that it names: no workload is expanded. */
export function generatedPolicy(name: RuleName, effect: Effect, excluded: readonly string[]): Manifest[] {
  const { template, constraint, kinds, cel } = ruleNamed(name);
  if (!cel) return [];
  const resources = kinds.map((kind) => `${kind.toLowerCase()}${kind.endsWith("s") ? "es" : "s"}`);
  // The containers of a Pod that exists cannot change, and its finalizers must stay removable.
  const operations = kinds.join() === "Pod" ? ["CREATE"] : undefined;
  const rule = admissionRule(["", "apps", "storage.k8s.io"], resources, operations);
  const scope = namespaces("NotIn", [...UNJUDGED_NAMESPACES, ...excluded]);
  const policyName = `gatekeeper-${template}`;
  return [policy(policyName, rule, cel), binding(`${policyName}-${constraint}`, policyName, effect, scope)];
}

/** The API server compiles policies in the background. Once a newer one has taken effect, so have all before it. */
export async function policiesInEffect(api: Api): Promise<void> {
  const name = `marker-${randomUUID()}`;
  const rule = { ...admissionRule([""], ["namespaces"]), resourceNames: [name] };
  const marker = [policy(name, rule, { expression: "false" }), binding(name, name, "warn")];
  for (const object of marker) await api.apply(object);
  const sample = { apiVersion: "v1", kind: "Namespace", metadata: { name } };
  await until("its admission policies", async () => (await api.dryRun(sample)).warnings.length > 0);
  await Promise.all(marker.map((object) => api.remove(object)));
}
