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

/** What these scopes say, given from the outside in. The innermost has the last word. */
export function descriptionOf(scopes: readonly Construct[]): Description {
  const said = scopes.flatMap((scope) => scope.node.metadata).filter(({ type }) => type === METADATA);
  return Object.assign({}, ...said.map(({ data }) => data));
}
