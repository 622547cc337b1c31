import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import { ArmDeployment } from "./arm-deployment";

export interface LastingGroupProps {
  readonly subscriptionId: string;
  /** Made here, apart from the cluster's, so that it outlives the cluster. */
  readonly resourceGroupName: string;
  readonly location: string;
  /** @default none */
  readonly tags?: Readonly<Record<string, string>>;
}

/** A resource group that no Terraform run deletes. */
export function lastingGroup(scope: Construct, props: LastingGroupProps): ITerraformDependable {
  const { resourceGroupName: name, location, tags } = props;
  const resources = [{ type: "Microsoft.Resources/resourceGroups", apiVersion: "2022-09-01", name, location, tags }];
  return new ArmDeployment(scope, "group", { label: name, into: { location }, resources, tags }).resource;
}
