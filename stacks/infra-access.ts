import { DataAzurermDashboardGrafana } from "@cdktf/provider-azurerm/lib/data-azurerm-dashboard-grafana";
import type { Construct } from "constructs";
import { ClusterRoles } from "../constructs/azure/cluster-roles";
import type { ExistingCluster } from "../constructs/azure/existing-cluster";
import { ProbeExemption } from "../constructs/azure/probe-exemption";
import { RoleGrant } from "../constructs/azure/role-grant";
import { SafeguardsExclusions } from "../constructs/azure/safeguards-exclusions";
import { describeAs } from "../constructs/terraform/describe";
import { Immutable } from "../constructs/terraform/immutable";
import { address } from "../constructs/terraform/terraform-data";
import { appIdentity, GRAFANA, type Grant, type Identity, KUBELET } from "../lib/model/access";
import type { Principal } from "../lib/model/environment";
import { UserError } from "../lib/errors";
import { PROBE_EXEMPTION } from "../lib/model/marks";
import { type Model, named } from "../lib/model/model";
import { clusterGroup, nameOnCluster } from "../lib/model/names";
import { LayerStack } from "./layer-stack";
import { findIdentity, lookUpCluster } from "./lookups";

/** Every role assignment and every exception to policy. */
export class InfraAccessStack extends LayerStack {
  readonly cluster: ExistingCluster;

  constructor(scope: Construct, model: Model) {
    super(scope, model, "infra-access");
    const { environment, names } = model;
    const { access, safeguards } = environment;
    const isShared = environment.cluster.existing !== undefined;
    this.cluster = lookUpCluster(this, model);
    const clusterId = this.cluster.id;
    if (isShared) {
      // Otherwise this layer, deployed alone, would move every grant to another cluster.
      const settings = { name: names.cluster.toLowerCase(), "resource group": clusterGroup(environment).toLowerCase() };
      new Immutable(this.cluster, "immutable", { settings, after: this.cluster.resource });
    }

    new ClusterRoles(this, "cluster-roles", { ...access, admins: access.clusterAdmins, clusterId, isShared });
    // A write replaces the whole list. On our own cluster it is made even for none, to end the last exclusion.
    const exclusions = isShared
      ? undefined
      : new SafeguardsExclusions(this, "safeguards", {
          cluster: this.cluster,
          resourceGroupName: names.resourceGroup,
          namespaces: safeguards.excludedNamespaces,
          tags: this.tags,
        });
    if (safeguards.probeExemption) {
      const expiry = safeguards.probeExemption === true ? {} : safeguards.probeExemption;
      const name = nameOnCluster(environment, PROBE_EXEMPTION.name);
      const dependsOn = exclusions && [exclusions.written];
      new ProbeExemption(this, "probe-exemption", { ...expiry, name, clusterId, dependsOn });
    }

    this.addGrants(model);
  }

  /** The identity of an app of the environment file, to grant it a role on a resource of your own. */
  identityOf(app: string): Principal {
    const { model } = this;
    const apps = new Map(model.apps.map((each) => [each.name, each]));
    const identity = appIdentity(model.environment, named(model, "app", apps, app));
    if (identity) return this.find(identity);
    throw new UserError(`the app ${app} has no identity in ${model.environment.name}`, {
      next: `add \`identity: true\` to apps.${app}`,
    });
  }

  /** The identity that the cluster's nodes pull images with. */
  get kubelet(): Principal {
    return { id: `\${${address(this.cluster.resource)}.kubelet_identity[0].object_id}`, type: "ServicePrincipal" };
  }

  private find(identity: Identity): Principal {
    return { id: findIdentity(this, this.model, identity).principalId, type: "ServicePrincipal" };
  }

  private addGrants(model: Model): void {
    const { grafana: name, resourceGroup: resourceGroupName } = model.names;
    let found: DataAzurermDashboardGrafana | undefined;
    const grafana = (): DataAzurermDashboardGrafana =>
      (found ??= new DataAzurermDashboardGrafana(this, "grafana", { name, resourceGroupName }));
    const principalOf = (to: Grant["to"]): Principal => {
      if (to === GRAFANA) return { id: `\${${address(grafana())}.identity[0].principal_id}`, type: "ServicePrincipal" };
      if (to === KUBELET) return this.kubelet;
      return "type" in to ? to : this.find(to);
    };
    for (const { id, to, on, restores, role, reason } of model.grants) {
      const scope = on === GRAFANA ? grafana().id : on;
      // The nodes of somebody else's cluster may pull from the registry already.
      const isShared = to === KUBELET && model.environment.cluster.existing !== undefined;
      const made = new RoleGrant(this, id, { role, reason, principal: principalOf(to), on: scope, isShared });
      if (restores) describeAs(made, { role: "restore-grant" });
    }
  }
}
