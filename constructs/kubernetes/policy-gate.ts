import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import { UserError } from "../../lib/errors";
import type { GateSettings } from "../../lib/runtime/gate/contract";
import { Component } from "../terraform/component";
import { json } from "../terraform/text";
import { type InClusterProps, Wait } from "./wait";

export interface PolicyGateProps extends GateSettings, InClusterProps {
  /** Policy settings made elsewhere, such as an exemption. The gate runs again when they change. @default none */
  readonly triggers?: Readonly<Record<string, unknown>>;
}

/**
 * Holds workloads back until server-side dry runs show that Azure Policy is loaded and admits them.
 * It runs again for a new cluster, or new namespaces, subject, rules or triggers; not for new timeouts.
 */
export class PolicyGate extends Component {
  /** Put this in the `dependsOn` of every workload. */
  readonly passed: ITerraformDependable;

  constructor(scope: Construct, id: string, { cluster, dependsOn, triggers, ...settings }: PolicyGateProps) {
    super(scope, id);
    if (settings.namespaces.length === 0) {
      throw new UserError(`${this.node.path}: namespaces is empty, so the gate would have nothing to ask about`);
    }
    const distinct = (names: readonly string[] = []): string[] => [...new Set(names)].sort();
    this.passed = new Wait(this, "Default", {
      cluster,
      task: {
        ...settings,
        kind: "gate",
        namespaces: distinct(settings.namespaces),
        excludedNamespaces: distinct(settings.excludedNamespaces),
      },
      trigger: triggers && json(triggers),
      dependsOn,
    });
  }
}
