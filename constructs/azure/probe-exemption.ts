import { ResourcePolicyExemption } from "@cdktf/provider-azurerm/lib/resource-policy-exemption";
import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import { resourceId } from "../../lib/model/ids";
import { PROBE_EXEMPTION } from "../../lib/model/marks";
import { Component } from "../terraform/component";

const ASSIGNMENT = "aks-deployment-safeguards-policy-assignment";

export interface ProbeExemptionProps {
  readonly clusterId: string;
  /** An RFC 3339 time. @default never */
  readonly expiresOn?: string;
  readonly dependsOn?: ITerraformDependable[];
  /** @internal */
  readonly name?: string;
}

/** Lifts Safeguards' probes rule so that CloudNativePG's Jobs can run. It does so for every pod in the cluster. */
export class ProbeExemption extends Component {
  constructor(scope: Construct, id: string, props: ProbeExemptionProps) {
    super(scope, id);
    const { clusterId, expiresOn, dependsOn, name = PROBE_EXEMPTION.name } = props;
    new ResourcePolicyExemption(this, "Default", {
      ...PROBE_EXEMPTION,
      name,
      displayName: "CloudNativePG Jobs have no probes",
      resourceId: clusterId,
      policyAssignmentId: resourceId(clusterId, "Microsoft.Authorization/policyAssignments", ASSIGNMENT),
      policyDefinitionReferenceIds: ["ensureProbesConfiguredInKubernetesCluster"],
      exemptionCategory: "Waiver",
      expiresOn,
      dependsOn,
      // azurerm compares this id exactly, and would replace the exemption at every run if ARM changed its case.
      lifecycle: { ignoreChanges: ["policy_assignment_id"] },
    });
  }
}
