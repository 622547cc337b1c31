import type { Construct } from "constructs";
import { OPERATORS } from "../../lib/model/operators";
import type { CertManager } from "./cert-manager";
import { Operator, type OperatorProps } from "./operator";

/** CloudNativePG. Removing it keeps its CRDs, and so every database. */
export class CnpgOperator extends Operator {
  static readonly namespace = OPERATORS["cloudnative-pg"].namespace;

  constructor(scope: Construct, id: string, props: OperatorProps) {
    super(scope, id, "cloudnative-pg", props);
  }
}

export interface BarmanPluginProps extends OperatorProps {
  /** Issues the certificates between the plugin and the operator. */
  readonly certManager: CertManager;
}

/** CloudNativePG's plugin for backups to object storage. */
export class BarmanPlugin extends Operator {
  constructor(scope: Construct, id: string, { certManager, dependsOn = [], ...props }: BarmanPluginProps) {
    super(scope, id, "plugin-barman-cloud", { ...props, dependsOn: [...dependsOn, certManager.healthy] });
  }
}
