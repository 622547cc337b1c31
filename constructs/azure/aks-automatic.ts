import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import { UserError } from "../../lib/errors";
import { CLUSTER_API, CLUSTER_TYPE, resourceId } from "../../lib/model/ids";
import { VERSIONS } from "../../lib/model/versions";
import { Component } from "../terraform/component";
import { describeAs } from "../terraform/describe";
import { Immutable } from "../terraform/immutable";
import { address } from "../terraform/terraform-data";
import { type Transform, transformed } from "../terraform/transform";
import { ArmDeployment } from "./arm-deployment";
import {
  clusterBody,
  type ClusterSpec,
  immutableSettings,
  istioRevisionsOf,
  maintenanceResources,
} from "./cluster-body";
import { ExistingCluster, type ExistingClusterProps } from "./existing-cluster";
import type { InGroupProps } from "./in-group";
import { azureProviderOf } from "./provider";
import { RunningCluster } from "./running-cluster";

export interface AksAutomaticProps extends ClusterSpec, InGroupProps {
  /** Changes the cluster's resource in its ARM template. What it sets is neither checked nor remembered as immutable. */
  readonly transform?: Transform;
}

/** An AKS Automatic cluster with the Istio add-on. It is deleted with its resource group, and by nothing else. */
export class AksAutomatic extends Component {
  /** Finds a cluster that another stack made. */
  static lookup(scope: Construct, id: string, props: ExistingClusterProps): ExistingCluster {
    return new ExistingCluster(scope, id, props);
  }

  /** Built from names, so it orders nothing: depend on `created` as well. */
  readonly id: string;
  readonly oidcIssuer: string;
  readonly created: ITerraformDependable;

  constructor(scope: Construct, id: string, props: AksAutomaticProps) {
    super(scope, id);
    const { name, resourceGroup, tags, kubernetesVersion = VERSIONS.kubernetes } = props;
    if (!/^1\.\d+(\.\d+)?$/.test(kubernetesVersion)) {
      const summary = `${this.node.path}: kubernetesVersion must look like 1.36 or 1.36.2, not ${kubernetesVersion}`;
      throw new UserError(summary);
    }
    if (props.apiServer?.private && !props.network?.vnet) {
      const summary = `${this.node.path}: apiServer.private needs network.vnet, or nothing could reach the cluster`;
      throw new UserError(summary);
    }
    // As typed, since the group's attributes would put off the checks below until apply.
    const { nameInput: resourceGroupName = "", locationInput: location = "" } = resourceGroup;
    this.id = resourceId(resourceGroup.id, CLUSTER_TYPE, name);

    const running = new RunningCluster(this, "running", { name, resourceGroupName });
    const body = clusterBody({ ...props, kubernetesVersion: running.versionAtLeast(kubernetesVersion) });
    const sent = transformed(this, { ...body, location, tags }, props.transform, (each) => `${each.type} ${each.name}`);
    const cluster = `reference(resourceId('${CLUSTER_TYPE}', '${name}'), '${CLUSTER_API}')`;
    const { resource } = new ArmDeployment(this, "Default", {
      label: name,
      into: { resourceGroupName: resourceGroup.name },
      resources: [sent, ...maintenanceResources(props, this.id)],
      outputs: { oidcIssuer: `[${cluster}.oidcIssuerProfile.issuerURL]` },
      tags,
      preconditions: running.upgradeRules(kubernetesVersion, istioRevisionsOf(props)),
    });
    this.created = describeAs(resource, { role: "cluster", kubernetesVersion });
    this.oidcIssuer = running.issuerOr(`jsondecode(${address(resource)}.output_content).oidcIssuer.value`);

    const subscription = azureProviderOf(this).subscriptionId ?? "";
    new Immutable(this, "immutable", {
      settings: { ...immutableSettings(props), location, subscription, "resource group": resourceGroupName },
      after: resource,
    });
  }
}
