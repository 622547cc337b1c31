import type { Construct } from "constructs";
import { OPERATORS } from "../../lib/model/operators";
import { Operator, type OperatorProps } from "./operator";

/** External Secrets, which reads a vault. Removing it keeps its CRDs, and the Secrets that it has filled. */
export class ExternalSecrets extends Operator {
  static readonly namespace = OPERATORS["external-secrets"].namespace;

  constructor(scope: Construct, id: string, props: OperatorProps) {
    super(scope, id, "external-secrets", props);
  }
}
