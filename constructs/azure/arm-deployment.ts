import { ResourceGroupTemplateDeployment } from "@cdktf/provider-azurerm/lib/resource-group-template-deployment";
import { SubscriptionTemplateDeployment } from "@cdktf/provider-azurerm/lib/subscription-template-deployment";
import type { ITerraformDependable, Precondition } from "cdktf";
import { Construct } from "constructs";
import { isRecord } from "../../lib/records";
import { describeAs } from "../terraform/describe";
import { address, TerraformData } from "../terraform/terraform-data";
import { json, literalMap } from "../terraform/text";
import { azureProviderOf } from "./provider";

export interface ArmResource {
  readonly type: string;
  readonly apiVersion: string;
  readonly name: string;
  readonly [field: string]: unknown;
}

interface ArmDeploymentProps {
  /** Starts the name of each deployment record. At most 55 characters are used. */
  readonly label: string;
  /** A resource group, or the subscription with its record kept in a location. */
  readonly into: { readonly resourceGroupName: string } | { readonly location: string };
  /** Every string is text, never an ARM expression. */
  readonly resources: readonly ArmResource[];
  /** ARM expressions of type string. */
  readonly outputs?: Readonly<Record<string, string>>;
  /** Deploy again when this changes, though the template has not. */
  readonly trigger?: string;
  readonly tags?: Readonly<Record<string, string>>;
  readonly preconditions?: Precondition[];
  readonly dependsOn?: ITerraformDependable[];
}

/** ARM evaluates any key or value in square brackets, unless it opens with two. */
function armLiteral(value: unknown): unknown {
  if (typeof value === "string") return value.startsWith("[") && value.endsWith("]") ? `[${value}` : value;
  if (Array.isArray(value)) return value.map(armLiteral);
  return isRecord(value) ? Object.fromEntries(Object.entries(value).map((entry) => entry.map(armLiteral))) : value;
}

/**
 * Resources that Terraform creates and updates through a template, and only ever forgets.
 *
 * azurerm leaves a failed create's record in the way of the next run, and takes a failed update for a success.
 * So every attempt is a create, under a name of its own.
 */
export class ArmDeployment extends Construct {
  readonly resource: ResourceGroupTemplateDeployment | SubscriptionTemplateDeployment;

  constructor(scope: Construct, id: string, props: ArmDeploymentProps) {
    super(scope, id);
    const { label, into, resources, outputs = {}, trigger, tags, preconditions, dependsOn } = props;
    azureProviderOf(this);
    const schema =
      "location" in into ? "2018-05-01/subscriptionDeploymentTemplate.json" : "2019-04-01/deploymentTemplate.json";
    const templateContent = json({
      $schema: `https://schema.management.azure.com/schemas/${schema}#`,
      contentVersion: "1.0.0.0",
      resources: armLiteral(resources),
      outputs: Object.fromEntries(Object.entries(outputs).map(([name, value]) => [name, { type: "String", value }])),
    });
    const revision = new TerraformData(this, "revision", { triggersReplace: { templateContent, trigger } });
    describeAs(revision, { role: "revision" });
    const common = {
      name: `${label.slice(0, 55)}-\${substr(uuid(), 0, 8)}`,
      templateContent,
      tags: tags && literalMap(tags),
      dependsOn,
      lifecycle: {
        // ARM hands the template back in its own spelling, which must not count as a change.
        ignoreChanges: ["name", "template_content"],
        replaceTriggeredBy: [address(revision)],
        precondition: preconditions,
      },
    };
    this.resource =
      "location" in into
        ? new SubscriptionTemplateDeployment(this, "Default", { ...common, ...into })
        : new ResourceGroupTemplateDeployment(this, "Default", { ...common, ...into, deploymentMode: "Incremental" });
  }
}
