import type { Model } from "../../../model/model";
import { GATEWAY_NAMESPACE, OPERATORS } from "../../../model/operators";
import { belongsToAks } from "../../../model/reserved";
import { SECRETS_HOME } from "../../../model/secrets";
import { TENANT_HOME } from "../../../model/tenancy";
import type { Path } from "../../finding";
import { nearestKey, suggest } from "../../nearest";
import type { Context } from "../context";

const ALWAYS_RESERVED = [
  ...Object.values(OPERATORS).flatMap(({ namespace, sharesNamespace }) => (sharesNamespace ? [] : namespace)),
  GATEWAY_NAMESPACE,
];

/** Whom a namespace is kept for, if anyone. */
export function reservedFor(
  namespace: string,
  { environment, namespaces, secrets, databases }: Model,
): string | undefined {
  if (belongsToAks(namespace)) return "AKS";
  if (environment.cluster.existing && namespace === "default") return "the owner of cluster.existing";
  if (environment.cluster.existing && namespace === TENANT_HOME) return "this environment's Helm records";
  const generates =
    environment.delivery || secrets.length > 0 || databases.some(({ settings }) => settings.databases?.length);
  if (namespace === SECRETS_HOME && generates) return "the originals of generated values";
  return [...ALWAYS_RESERVED, ...namespaces.platform].includes(namespace)
    ? "the platform's operators and gateway"
    : undefined;
}

export function checkNamespaces({ settings, model, report }: Context): void {
  const refuse = (path: Path, namespace: string): void => {
    const owner = reservedFor(namespace, model);
    if (owner) report("reserved", path, `${namespace} is reserved for ${owner}`, "use a namespace of your own");
  };
  for (const section of ["databases", "apps"] as const) {
    for (const [name, { namespace = "" }] of Object.entries(settings[section]))
      refuse([section, name, "namespace"], namespace);
  }
  for (const [namespace, { mesh }] of Object.entries(settings.namespaces ?? {})) {
    refuse(["namespaces", namespace], namespace);
    const used = [
      ...model.workloads.map((each) => each.namespace),
      ...model.secrets.flatMap((each) => each.namespaces),
    ];
    const meant = mesh === false && !used.includes(namespace) && nearestKey(namespace, used);
    if (!meant) continue;
    const message = `nothing in this file is in ${namespace}, and ${meant} stays in the mesh`;
    report("unused-namespace", ["namespaces", namespace], message, `did you mean "${meant}"?`);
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
  const { meshed, unmeshed, platform } = model.namespaces;
  const used = new Set([...meshed, ...platform.filter((name) => name === GATEWAY_NAMESPACE)]);
  if (used.has("")) return;
  canaryNamespaces.forEach((namespace, index) => {
    if (used.has(namespace)) return;
    const why = unmeshed.includes(namespace)
      ? `${namespace} is outside the mesh`
      : `no app or database is in ${namespace}`;
    report("unknown-name", [...path, index], why, suggest(namespace, [...used]));
  });
}
