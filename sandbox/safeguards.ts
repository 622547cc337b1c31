import { EXEMPTION, same } from "./arm/ids";
import { listField, textField } from "./arm/protocol";
import type { Store } from "./arm/store";
import { SAFEGUARDS, SAFEGUARDS_ASSIGNMENT } from "./arm/types/cluster";
import type { Policy } from "./cluster/policy/add-on";

const PROBES_RULE = "ensureProbesConfiguredInKubernetesCluster";

/** What Azure Policy asks of a cluster, given the resources that exist now. */
export function policyOf(store: Store, cluster: string): Policy {
  const assignment = cluster + SAFEGUARDS_ASSIGNMENT;
  const exempted = store
    .list(EXEMPTION, cluster)
    .filter(({ properties }) => same(textField(properties, "policyAssignmentId"), assignment))
    .filter(({ properties }) => !(Date.parse(textField(properties, "expiresOn")) <= Date.now()))
    .map(({ properties }) => listField(properties, "policyDefinitionReferenceIds"));
  return {
    // An exemption that names no rule lifts the whole initiative.
    assigned: store.get(assignment) !== undefined && exempted.every((rules) => rules.length > 0),
    probesExempt: exempted.flat().some((rule) => same(rule, PROBES_RULE)),
    excludedNamespaces: listField(store.get(cluster + SAFEGUARDS), "properties.excludedNamespaces"),
  };
}
