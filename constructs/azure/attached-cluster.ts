import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import type { Need } from "../../lib/model/cluster-needs";
import { CLUSTER_TYPE, resourceGroupId, resourceId } from "../../lib/model/ids";
import { Component } from "../terraform/component";
import { Immutable } from "../terraform/immutable";
import { address } from "../terraform/terraform-data";
import type { AksAutomatic } from "./aks-automatic";
import { ArmDeployment } from "./arm-deployment";
import type { InGroupProps } from "./in-group";
import { armChecks, armOutput } from "./needs-check";
import { RunningCluster } from "./running-cluster";

interface AttachedClusterProps extends InGroupProps {
  readonly subscriptionId: string;
  readonly existing: { readonly name: string; readonly resourceGroup: string };
  readonly needs: readonly Need[];
}

/** Somebody else's cluster, in the place of an `AksAutomatic`. It is read, and refused if it lacks what is needed. */
export class AttachedCluster extends Component implements AksAutomatic {
  readonly id: string;
  readonly oidcIssuer: string;
  /** The check, whose record is in our own group. */
  readonly created: ITerraformDependable;

  constructor(scope: Construct, id: string, props: AttachedClusterProps) {
    super(scope, id);
    const { subscriptionId, existing, needs, resourceGroup, tags } = props;
    const { name, resourceGroup: theirGroup } = existing;
    this.id = resourceId(resourceGroupId(subscriptionId, theirGroup), CLUSTER_TYPE, name);

    const running = new RunningCluster(this, "running", { name, resourceGroupName: theirGroup });
    const oidcIssuer = armOutput(this.id, "properties.oidcIssuerProfile.issuerURL");
    // azurerm's lookup shows neither the SKU, the Gateway API nor Safeguards. A template can read them all.
    const { resource } = new ArmDeployment(this, "check", {
      label: "cluster-check",
      into: { resourceGroupName: resourceGroup.name },
      resources: [],
      outputs: { ...armChecks(name, this.id, needs), oidcIssuer },
      // A re-created cluster has the same id, and may have other features.
      trigger: running.issuer,
      tags,
      preconditions: [
        running.mustExist(
          `Azure has no cluster ${name} in the resource group ${theirGroup}, or the caller may not read it. ` +
            "Next: correct cluster.existing from `az aks list`.",
        ),
      ],
    });
    this.created = resource;
    this.oidcIssuer = running.issuerOr(`jsondecode(${address(resource)}.output_content).oidcIssuer.value`);

    // At the address and under the keys of a cluster that infra makes, so that neither can take the other's place.
    new Immutable(this, "immutable", {
      settings: {
        name: name.toLowerCase(),
        "node resource group": `that of ${theirGroup}/${name}`.toLowerCase(),
        location: resourceGroup.locationInput ?? "",
        subscription: subscriptionId,
        "resource group": resourceGroup.nameInput ?? "",
      },
      after: resource,
    });
  }
}
