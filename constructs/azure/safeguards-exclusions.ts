import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import { SAFEGUARDS_API, SAFEGUARDS_TYPE } from "../../lib/model/cluster-needs";
import { Component } from "../terraform/component";
import { ArmDeployment } from "./arm-deployment";

export interface SafeguardsExclusionsProps {
  readonly cluster: { readonly id: string; readonly oidcIssuer: string };
  readonly resourceGroupName: string;
  /** The whole list. Keep the construct and pass an empty one to end the last exclusion. */
  readonly namespaces: readonly string[];
  /** @default none */
  readonly tags?: Readonly<Record<string, string>>;
}

/**
 * The namespaces that Deployment Safeguards, and Pod Security with it, leave alone.
 * AKS owns the resource, so it is written through a template and never deleted.
 */
export class SafeguardsExclusions extends Component {
  readonly written: ITerraformDependable;

  constructor(scope: Construct, id: string, props: SafeguardsExclusionsProps) {
    super(scope, id);
    const { cluster, resourceGroupName, namespaces, tags } = props;
    const type = { type: SAFEGUARDS_TYPE, apiVersion: SAFEGUARDS_API };
    // Automatic allows no other levels.
    const levels = { level: "Enforce", podSecurityStandardsLevel: "Baseline" };
    const properties = { ...levels, excludedNamespaces: namespaces.toSorted() };
    this.written = new ArmDeployment(this, "Default", {
      label: "safeguards",
      into: { resourceGroupName },
      resources: [{ ...type, name: "default", scope: cluster.id, properties }],
      // A re-created cluster has the same id, and no exclusions.
      trigger: cluster.oidcIssuer,
      tags,
    }).resource;
  }
}
