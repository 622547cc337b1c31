import type { Construct } from "constructs";
import type { TerraformResource } from "cdktf";
import type { Entry } from "../../lib/inventory/entry";

const METADATA = "aks-drydock:inventory";

/** What a construct says of the addresses below it, for its stack's inventory. */
export interface Description extends Partial<Pick<Entry, "kind" | "name" | "path" | "role" | "kubernetesVersion">> {
  readonly release?: TerraformResource;
}

export function describeAs<Described extends Construct>(construct: Described, description: Description): Described {
  construct.node.addMetadata(METADATA, description);
  return construct;
}

/** What a construct and its scopes say. The innermost has the last word. */
export function descriptionOf({ node }: Construct): Description {
  const said = node.scopes.flatMap((scope) => scope.node.metadata).filter(({ type }) => type === METADATA);
  return Object.assign({}, ...said.map(({ data }) => data));
}
