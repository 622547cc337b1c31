import { GATEWAY_NAMESPACE, OPERATORS } from "../../../model/operators";
import { PROTECTED_NAMESPACES, UNJUDGED_NAMESPACES } from "../../../model/reserved";
import { suggest } from "../../nearest";
import type { Context } from "../context";

const PLATFORM_NAMESPACES = [...Object.values(OPERATORS).map(({ namespace }) => namespace), GATEWAY_NAMESPACE];

function belongsToAks(namespace: string): boolean {
  return namespace.startsWith("kube-") || [...PROTECTED_NAMESPACES, ...UNJUDGED_NAMESPACES].includes(namespace);
}

export function checkNamespaces({ settings, report }: Context): void {
  for (const section of ["databases", "apps"] as const) {
    for (const [name, { namespace = "" }] of Object.entries(settings[section])) {
      const owner = belongsToAks(namespace)
        ? "AKS"
        : PLATFORM_NAMESPACES.includes(namespace) && "the platform's operators and gateway";
      const message = `${namespace} is reserved for ${owner}`;
      if (owner) report("reserved", [section, name, "namespace"], message, "use a namespace of your own");
    }
  }
  settings.safeguards.excludedNamespaces.forEach((namespace, index) => {
    if (!belongsToAks(namespace)) return;
    report("reserved", ["safeguards", "excludedNamespaces", index], `${namespace} is reserved for AKS`, "remove it");
  });
}

export function checkCanary({ settings, environment, model, report, cite }: Context): void {
  const path = ["cluster", "canaryNamespaces"];
  const revisions = ["cluster", "istioRevisions"];
  const { canaryNamespaces } = settings.cluster;
  if (canaryNamespaces.length > 0 && environment.cluster.istioRevisions.length < 2) {
    const message = `these would use the second revision, and ${cite(revisions)} has only one`;
    return report("no-effect", path, message, "add the new revision after the current one, or remove this", revisions);
  }
  const { meshed, platform } = model.namespaces;
  const used = new Set([...meshed, ...platform.filter((name) => name === GATEWAY_NAMESPACE)]);
  if (used.has("")) return;
  canaryNamespaces.forEach((namespace, index) => {
    if (used.has(namespace)) return;
    report("unknown-name", [...path, index], `no app or database is in ${namespace}`, suggest(namespace, [...used]));
  });
}
