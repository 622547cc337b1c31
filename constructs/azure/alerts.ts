import { MonitorActionGroup } from "@cdktf/provider-azurerm/lib/monitor-action-group";
import { MonitorAlertPrometheusRuleGroup } from "@cdktf/provider-azurerm/lib/monitor-alert-prometheus-rule-group";
import type { Construct } from "constructs";
import { UserError } from "../../lib/errors";
import type { AlertSettings } from "../../lib/model/environment";
import { nameOf } from "../../lib/model/ids";
import type { Monitored } from "../../lib/model/monitoring";
import { unique } from "../../lib/records";
import { Component } from "../terraform/component";
import { literal, literalMap } from "../terraform/text";
import type { AksAutomatic } from "./aks-automatic";
import type { AlertRule } from "./alert-rule";
import { appRules } from "./alerts-on-apps";
import { certificateRules } from "./alerts-on-certificates";
import { databaseRules } from "./alerts-on-databases";
import { inGroup, type InGroupProps } from "./in-group";

const MOST_RULES = 20;
const LONGEST_SHORT_NAME = 12;

export interface AlertsProps extends AlertSettings, Monitored, InGroupProps {
  /** The action group's, with which each rule group's starts. At most 200 characters. */
  readonly name: string;
  /** The environment's name, for the commands that the alerts suggest. */
  readonly environment: string;
  readonly cluster: AksAutomatic;
  /** A workspace in the resource group's location. */
  readonly monitorWorkspaceId: string;
  /** @internal The only ones whose pods and volumes are watched. @default all but AKS's own */
  readonly namespaces?: readonly string[];
}

/** An action group that sends email, and the Prometheus rules that call it. `PodMonitors` needs the same `Monitored`. */
export class Alerts extends Component {
  /** For further receivers, such as a webhook. */
  readonly actionGroup: MonitorActionGroup;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: AlertsProps,
  ) {
    super(scope, id);
    const { name, environment, email, databases = [], certManager, namespaces } = props;
    const addresses = unique(email.map((address) => literal(address.toLowerCase()))).sort();
    this.actionGroup = new MonitorActionGroup(this, "Default", {
      ...inGroup(props),
      location: "global",
      name,
      shortName: environment.slice(0, LONGEST_SHORT_NAME),
      emailReceiver: addresses.map((emailAddress) => ({
        name: emailAddress,
        emailAddress,
        useCommonAlertSchema: true,
      })),
    });
    this.addRules("apps", appRules(environment, namespaces));
    if (databases.length > 0) this.addRules("databases", databaseRules(environment, databases));
    if (certManager) this.addRules("certificates", certificateRules(environment));
  }

  /** Adds a group of up to 20 rules, which are evaluated each minute. Ours are apps, databases and certificates. */
  addRules(group: string, rules: readonly AlertRule[]): void {
    const { name, cluster, monitorWorkspaceId } = this.props;
    const problem = this.problemWith(group, rules);
    if (problem)
      throw new UserError(`${this.node.path}: the rule group "${group}" ${problem[0]}`, { next: problem[1] });
    new MonitorAlertPrometheusRuleGroup(this, group, {
      ...inGroup(this.props),
      name: `${name}-${group}`,
      scopes: [monitorWorkspaceId, cluster.id],
      clusterName: nameOf(cluster.id),
      interval: "PT1M",
      // Unless told otherwise, azurerm switches the group and each rule off.
      ruleGroupEnabled: true,
      rule: rules.map(({ name, expression, forMinutes, severity, summary, next }) => ({
        enabled: true,
        alert: literal(name),
        expression: literal(expression),
        for: `PT${forMinutes}M`,
        severity,
        annotations: literalMap({ summary, description: `${summary}. Next: ${next}` }),
        action: [{ actionGroupId: this.actionGroup.id }],
        alertResolution: { autoResolved: true, timeToResolve: "PT10M" },
      })),
      dependsOn: [cluster.created],
    });
  }

  private problemWith(group: string, rules: readonly AlertRule[]): [what: string, next: string] | undefined {
    if (!/^[a-z][-a-z\d]{0,39}$/.test(group)) {
      return ["has a name that will not do", "use up to 40 lower-case letters, digits and hyphens, from a letter"];
    }
    if (this.node.tryFindChild(group)) return ["exists already", "give yours another name"];
    if (rules.length === 0 || rules.length > MOST_RULES) {
      return [`has ${rules.length} rules, and Azure takes 1 to ${MOST_RULES}`, "put that many in each group"];
    }
    const odd = rules.find(({ forMinutes }) => !Number.isInteger(forMinutes) || forMinutes < 0);
    return odd && [`gives ${odd.name} a forMinutes of ${odd.forMinutes}`, "use a whole number, from 0"];
  }
}
