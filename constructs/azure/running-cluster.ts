import { DataAzurermKubernetesCluster } from "@cdktf/provider-azurerm/lib/data-azurerm-kubernetes-cluster";
import { DataAzurermResources } from "@cdktf/provider-azurerm/lib/data-azurerm-resources";
import { type Precondition, TerraformStack, TerraformVariable } from "cdktf";
import { Construct } from "constructs";
import { CLUSTER_TYPE } from "../../lib/model/ids";
import { NO_CONTROL_PLANE } from "../../lib/model/marks";
import { address, local } from "../terraform/terraform-data";

/** azurerm cannot read a cluster without also fetching its kubeconfig, and no data source can tell beforehand. */
function noControlPlane(scope: Construct): string {
  const stack = TerraformStack.of(scope);
  if (!stack.node.tryFindChild(NO_CONTROL_PLANE)) {
    const description =
      "Set it while Azure answers ControlPlaneNotFound, to deploy or destroy without reading the cluster";
    new TerraformVariable(stack, NO_CONTROL_PLANE, { type: "bool", default: false, description });
  }
  return `var.${NO_CONTROL_PLANE}`;
}

/** The cluster as it is when Terraform plans, if there is one. A template deployment cannot see it. */
export class RunningCluster extends Construct {
  private readonly found: string;

  constructor(scope: Construct, id: string, { name, resourceGroupName }: { name: string; resourceGroupName: string }) {
    super(scope, id);
    // Across the subscription, because listing a group that does not exist yet is an error.
    const namesakes = new DataAzurermResources(this, "search", { name, type: CLUSTER_TYPE });
    const cluster = new DataAzurermKubernetesCluster(this, "Default", { name, resourceGroupName });
    const inGroup = `lower(found.resource_group_name) == lower("${resourceGroupName}")`;
    const count = `length([for found in ${address(namesakes)}.resources : found if ${inGroup}])`;
    cluster.addOverride("count", `\${${noControlPlane(this)} ? 0 : ${count}}`);
    this.found = `${address(cluster)}[0]`;
  }

  private get versionParts(): string {
    return `split(".", ${this.found}.current_kubernetes_version)`;
  }

  /** The higher of the pin and the running version, to the pin's precision: AKS refuses a downgrade. */
  versionAtLeast(pin: string): string {
    const numbers = pin.split(".").map(Number);
    const [, minor = 0, patch = 0] = numbers;
    const parts = this.versionParts;
    const ahead = `${parts}[1] * 1000 + ${parts}[2] > ${minor * 1000 + patch}`;
    const running = `join(".", slice(${parts}, 0, ${numbers.length}))`;
    return local(this, "version", `try(${ahead} ? ${running} : "${pin}", "${pin}")`);
  }

  /** Its OIDC issuer, or nothing. */
  get issuer(): string {
    return `\${try(${this.found}.oidc_issuer_url, "")}`;
  }

  mustExist(errorMessage: string): Precondition {
    return { condition: `\${${noControlPlane(this)} || can(${this.found}.id)}`, errorMessage };
  }

  /** Its OIDC issuer, or else this expression's value. */
  issuerOr(expression: string): string {
    const issuer = `${this.found}.oidc_issuer_url`;
    return local(this, "issuer", `try(${issuer}, "") != "" ? ${issuer} : ${expression}`);
  }

  /** Refuses at plan the upgrades that AKS would refuse at apply. */
  upgradeRules(version: string, istioRevisions: readonly string[]): Precondition[] {
    const running = `${this.found}.service_mesh_profile[0].revisions`;
    const wanted = JSON.stringify(istioRevisions);
    return [
      {
        condition: `\${try(${this.versionParts}[1] + 1 >= ${version.split(".")[1]}, true)}`,
        errorMessage:
          `AKS cannot skip a minor version on the way from \${try(${this.found}.current_kubernetes_version, "")} ` +
          `to ${version}. Next: raise kubernetesVersion by one minor version for each deployment.`,
      },
      {
        condition: `\${try(length(${running}) == 0 || length(setintersection(${running}, ${wanted})) > 0, true)}`,
        errorMessage:
          `Istio cannot go straight from \${try(join(", ", ${running}), "")} to ${istioRevisions.join(", ")}. ` +
          "Next: list the running revision and the new one in istioRevisions, deploy, and then drop the old one.",
      },
    ];
  }
}
