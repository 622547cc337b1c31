import type { Construct } from "constructs";
import { OPERATORS } from "../../lib/model/operators";
import { Operator, type OperatorProps } from "./operator";

/** cert-manager, with Gateway API support. It is healthy once its webhook answers. */
export class CertManager extends Operator {
  static readonly namespace = OPERATORS["cert-manager"].namespace;

  constructor(scope: Construct, id: string, props: OperatorProps) {
    super(scope, id, "cert-manager", props);
  }
}
