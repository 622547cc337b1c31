import { ResourcePolicyExemption } from "@cdktf/provider-azurerm/lib/resource-policy-exemption";
import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import { PROBE_EXEMPTION } from "../../lib/model/marks";

export interface ProbeExemptionProps {
  readonly clusterId: string;
  /** An RFC 3339 time. @default never */
  readonly expiresOn?: string;
  readonly dependsOn?: ITerraformDependable[];
}

/** Lifts Safeguards' probes rule so that CloudNativePG's Jobs can run. It does so for every pod in the cluster. */
export class ProbeExemption extends Construct {
  constructor(scope: Construct, id: string, { clusterId, expiresOn, dependsOn }: ProbeExemptionProps) {
    super(scope, id);
    new ResourcePolicyExemption(this, "Default", {
      ...PROBE_EXEMPTION,
      displayName: "CloudNativePG Jobs have no probes",
      resourceId: clusterId,
      policyAssignmentId: `${clusterId}/providers/Microsoft.Authorization/policyAssignments/aks-deployment-safeguards-policy-assignment`,
      policyDefinitionReferenceIds: ["ensureProbesConfiguredInKubernetesCluster"],
      exemptionCategory: "Waiver",
      expiresOn,
      dependsOn,
      // azurerm compares this id exactly, and would replace the exemption at every run if ARM changed its case.
      lifecycle: { ignoreChanges: ["policy_assignment_id"] },
    });
  }
}
