import { AzurermProvider } from "@cdktf/provider-azurerm/lib/provider";
import { RoleAssignment } from "@cdktf/provider-azurerm/lib/role-assignment";
import { Fn, TerraformLocal, type TerraformResource, TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import type { Principal } from "../../lib/model/environment";
import { grantMark } from "../../lib/model/marks";
import { Component } from "../terraform/component";
import { earlierDeclaration } from "../terraform/declarations";
import { literal } from "../terraform/text";
import { isGrantedByOthers } from "./others-grant";

export interface RoleGrantProps {
  readonly principal: Principal;
  /** The role's name, as `Reader`. */
  readonly role: string;
  /** The id of a resource, in any subscription. */
  readonly on: string;
  /** Shown to whoever approves the grant, and kept in Azure. */
  readonly reason: string;
  /** @internal Somebody else may have made the same one. Theirs is then left as it is, and none is made. */
  readonly isShared?: boolean;
}

/** Says whose a grant is. One from a stack that is no environment's infra-access is never taken for an environment's. */
function markOf(stack: TerraformStack & { readonly tags?: Readonly<Record<string, string>> }): string {
  const { project, environment: name, layer } = stack.tags ?? {};
  const provider = stack.allProviders().find((each) => each instanceof AzurermProvider && !each.alias);
  const subscriptionId = (provider as AzurermProvider | undefined)?.subscriptionId;
  const isLayer = layer === "infra-access" && project && name && subscriptionId;
  return isLayer ? grantMark({ project, name, subscriptionId }) : "[drydock: no environment]";
}

/** A role assignment. Declaring the same one twice makes one. */
export class RoleGrant extends Component {
  private readonly earlier?: RoleGrant;

  constructor(scope: Construct, id: string, { principal, role, on, reason, isShared }: RoleGrantProps) {
    super(scope, id);
    this.earlier = earlierDeclaration(this, `${role} for ${principal.id} on ${on}`, principal.type);
    if (this.earlier) return;
    const mark = markOf(TerraformStack.of(this));
    // With the mark, another environment's assignment on a shared scope has another name.
    const grant = new TerraformLocal(this, "grant", [on, role, principal.id, ...(isShared ? [mark] : [])].join("|"));
    const assignment = new RoleAssignment(this, "Default", {
      // A name that follows from the grant lets an interrupted run find what it made.
      name: Fn.uuidv5("url", Fn.lower(grant.asString)),
      scope: on,
      roleDefinitionName: role,
      principalId: principal.id,
      principalType: principal.type,
      skipServicePrincipalAadCheck: principal.type === "ServicePrincipal" || undefined,
      description: literal(`${reason} ${mark}`),
      // Replacing an assignment cuts access while the new one propagates, so neither a reworded reason nor ARM's own
      // capitals in the scope may cause it. A different scope changes the name.
      lifecycle: { ignoreChanges: ["scope", "description", "skip_service_principal_aad_check"] },
    });
    if (!isShared) return;
    const ourName = `uuidv5("url", lower(local.${grant.friendlyUniqueId}))`;
    const isTaken = isGrantedByOthers(this, { principalId: principal.id, role, on, ourName });
    assignment.addOverride("count", `\${${isTaken} ? 0 : 1}`);
  }

  override get resources(): TerraformResource[] {
    return this.earlier?.resources ?? super.resources;
  }
}
