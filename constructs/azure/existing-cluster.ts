import { DataAzurermKubernetesCluster } from "@cdktf/provider-azurerm/lib/data-azurerm-kubernetes-cluster";
import { AzurermProvider } from "@cdktf/provider-azurerm/lib/provider";
import { type Postcondition, TerraformStack } from "cdktf";
import { Construct } from "constructs";
import type { ServerTarget } from "../../lib/clients/kube/contract";
import { kubelogin } from "../../lib/clients/kube/kubelogin";
import { address, local } from "../terraform/terraform-data";

export interface ExistingClusterProps {
  readonly name: string;
  readonly resourceGroupName: string;
  /** Fail the plan if the cluster has another value for one of these tags, as a namesake would. @default none */
  readonly ownerTags?: Readonly<Record<string, string>>;
}

/** An AKS cluster, found by name. */
export class ExistingCluster extends Construct {
  readonly id: string;
  /** Unlike the id, this changes when the cluster is re-created. */
  readonly oidcIssuer: string;
  /** The lookup, which is also something to depend on. */
  readonly resource: DataAzurermKubernetesCluster;

  constructor(scope: Construct, id: string, { ownerTags = {}, ...props }: ExistingClusterProps) {
    super(scope, id);
    this.resource = new DataAzurermKubernetesCluster(this, "Default", props);
    this.id = this.resource.id;
    this.oidcIssuer = this.resource.oidcIssuerUrl;
    for (const [tag, ours] of Object.entries(ownerTags)) {
      const found = `try(self.tags["${tag}"], "${ours}")`;
      this.require({
        condition: `\${${found} == "${ours}"}`,
        errorMessage:
          `\${self.name} belongs to another environment: its tag ${tag} is \${${found}}, not ${ours}. ` +
          "Next: choose another project or environment name.",
      });
    }
  }

  /** How to reach the API server through kubelogin. At run time, `AAD_LOGIN_METHOD` overrides the mode. Call it once. */
  access(login = "azurecli"): ServerTarget & { readonly identity: string } {
    // azurerm swallows a refusal to hand out the kubeconfig.
    this.require({
      condition: "${length(nonsensitive(sensitive(self.kube_config))) > 0}",
      errorMessage:
        "Azure refused to say where the API server of ${self.name} is. " +
        "Next: deploy infra-access, which grants the Azure Kubernetes Service Cluster User Role, and sign in as a cluster admin.",
    });
    // Neither value is a secret, and one sensitive value would hide all the output of every wait.
    const read = (field: string): string =>
      local(this, field, `nonsensitive(sensitive(try(${address(this.resource)}.kube_config[0].${field}, "")))`);
    return {
      server: read("host"),
      certificateAuthorityData: read("cluster_ca_certificate"),
      exec: kubelogin(login, this.tenantId),
      identity: this.oidcIssuer,
    };
  }

  /** Fails the plan unless the cluster runs this revision. A namespace labelled with any other gets no sidecars. */
  requireIstioRevision(revision: string): void {
    this.require({
      condition: `\${contains(try(self.service_mesh_profile[0].revisions, []), "${revision}")}`,
      errorMessage: `\${self.name} does not run Istio revision ${revision}. Next: deploy infra first.`,
    });
  }

  /** The provider's, or the cluster's own where the provider names none. */
  private get tenantId(): string {
    const provider = TerraformStack.of(this)
      .allProviders()
      .find((each) => each instanceof AzurermProvider && !each.alias) as AzurermProvider | undefined;
    const ofCluster = `${address(this.resource)}.azure_active_directory_role_based_access_control[0].tenant_id`;
    return provider?.tenantId ?? local(this, "tenant", ofCluster);
  }

  /** @internal Fails the plan unless this holds of the lookup. */
  require(condition: Postcondition): void {
    this.resource.lifecycle = { postcondition: [...(this.resource.lifecycle?.postcondition ?? []), condition] };
  }
}
