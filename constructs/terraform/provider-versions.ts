import { TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import { PINS } from "../../lib/clients/toolchain/pins";

/** Allows only the version of a provider that the sandbox runs. */
export function requireTestedVersion(scope: Construct, provider: "azurerm" | "kubernetes" | "helm"): void {
  const version = PINS.sandbox[`terraform-provider-${provider}`];
  TerraformStack.of(scope).addOverride(`terraform.required_providers.${provider}.version`, version);
}
