import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import { guaranteed } from "../kubernetes/pod-parts";
import type { CertManager } from "./cert-manager";
import { operatorChart, type OperatorProps } from "./operator";

/** CloudNativePG. Removing it keeps its CRDs, and so every database. */
export class CnpgOperator extends Construct {
  /** Must exist, outside the mesh. */
  static readonly namespace = "cnpg-system";
  readonly healthy: ITerraformDependable;

  constructor(scope: Construct, id: string, props: OperatorProps) {
    super(scope, id);
    const values = { resources: guaranteed("200m", "256Mi") };
    this.healthy = operatorChart(this, "cloudnative-pg", CnpgOperator.namespace, props, values).waitUntil();
  }
}

export interface BarmanPluginProps extends OperatorProps {
  /** Issues the certificates between the plugin and the operator. */
  readonly certManager: CertManager;
}

/** CloudNativePG's plugin for backups to object storage. */
export class BarmanPlugin extends Construct {
  readonly healthy: ITerraformDependable;

  constructor(scope: Construct, id: string, { certManager, dependsOn = [], ...props }: BarmanPluginProps) {
    super(scope, id);
    const after = { ...props, dependsOn: [...dependsOn, certManager.healthy] };
    const values = { resources: guaranteed("100m", "128Mi") };
    this.healthy = operatorChart(this, "plugin-barman-cloud", CnpgOperator.namespace, after, values).waitUntil();
  }
}
