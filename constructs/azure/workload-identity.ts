import { FederatedIdentityCredential } from "@cdktf/provider-azurerm/lib/federated-identity-credential";
import { UserAssignedIdentity } from "@cdktf/provider-azurerm/lib/user-assigned-identity";
import type { Construct } from "constructs";
import { Component } from "../terraform/component";
import { inGroup, type InGroupProps } from "./in-group";

export interface WorkloadIdentityProps extends InGroupProps {
  readonly name: string;
  readonly oidcIssuer: string;
  readonly serviceAccount: { readonly namespace: string; readonly name: string };
}

/** A managed identity that one Kubernetes service account can sign in as. */
export class WorkloadIdentity extends Component {
  readonly clientId: string;
  readonly principalId: string;

  constructor(scope: Construct, id: string, props: WorkloadIdentityProps) {
    super(scope, id);
    const { name, oidcIssuer, serviceAccount, resourceGroup } = props;
    const identity = new UserAssignedIdentity(this, "Default", { ...inGroup(props), name });
    new FederatedIdentityCredential(this, "credential", {
      name: "kubernetes",
      parentId: identity.id,
      resourceGroupName: resourceGroup.name,
      issuer: oidcIssuer,
      audience: ["api://AzureADTokenExchange"],
      subject: `system:serviceaccount:${serviceAccount.namespace}:${serviceAccount.name}`,
    });
    this.clientId = identity.clientId;
    this.principalId = identity.principalId;
  }
}
