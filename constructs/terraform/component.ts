import { type ITerraformDependable, Lazy, TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { describeAs } from "./describe";
import { address, TerraformData } from "./terraform-data";

function resourcesIn(scope: Construct): TerraformResource[] {
  return scope.node.children.flatMap((child) => {
    if (child instanceof Component) return child.resources;
    return [...(TerraformResource.isTerraformResource(child) ? [child] : []), ...resourcesIn(child)];
  });
}

/** What every construct here offers, beside what is its own. */
export abstract class Component extends Construct {
  #deployed?: TerraformData;

  /** Its Terraform resources, for the settings that its props do not offer. */
  get resources(): TerraformResource[] {
    return resourcesIn(this).filter((resource) => resource !== this.#deployed);
  }

  /** Put this in a `dependsOn` to come after all of them. Asking for it adds one `terraform_data`. */
  get deployed(): ITerraformDependable {
    if (this.#deployed) return this.#deployed;
    this.#deployed = describeAs(new TerraformData(this, "deployed", {}), { role: "deployed" });
    this.#deployed.addOverride("depends_on", Lazy.anyValue({ produce: () => this.resources.map(address) }));
    return this.#deployed;
  }
}
