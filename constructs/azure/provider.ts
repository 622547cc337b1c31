import { AzurermProvider } from "@cdktf/provider-azurerm/lib/provider";
import { TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import { UserError } from "../../lib/errors";
import { requireTestedVersion } from "../terraform/provider-versions";

export interface AzureProviderProps {
  readonly subscriptionId: string;
  readonly tenantId: string;
  /** Resource providers to register if they are not yet, which takes Contributor. @default none */
  readonly register?: readonly string[];
}

/** The azurerm provider, with the version and features that the other Azure constructs rely on. */
export class AzureProvider extends AzurermProvider {
  constructor(scope: Construct, id: string, { subscriptionId, tenantId, register }: AzureProviderProps) {
    super(scope, id, {
      subscriptionId,
      tenantId,
      resourceProviderRegistrations: "none",
      resourceProvidersToRegister: register && [...register],
      features: [
        {
          // Otherwise replacing a deployment's record would delete what it deployed: the cluster, or the backups.
          templateDeployment: [{ deleteNestedItemsDuringDeletion: false }],
          // So the cluster goes only with its resource group.
          resourceGroup: [{ preventDeletionIfContainsResources: false }],
        },
      ],
    });
    // The bindings' 4.55 knows no Grafana version that Azure still creates, and from 4.81 the data source that every
    // layer uses refuses an Automatic cluster.
    requireTestedVersion(this, "azurerm");
  }
}

/** The stack's default provider, which must be ours. */
export function azureProviderOf(scope: Construct): AzureProvider {
  const provider = TerraformStack.of(scope)
    .allProviders()
    .find((candidate) => candidate instanceof AzureProvider);
  if (provider) return provider;
  throw new UserError(`${scope.node.path} needs an AzureProvider in its stack`, {
    details: ["cause: with azurerm's default features, any change to a template would delete what it deployed"],
    next: "create an AzureProvider first, in place of AzurermProvider",
  });
}
