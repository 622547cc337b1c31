import type { Construct } from "constructs";
import { PodMonitors } from "../constructs/kubernetes/pod-monitors";
import type { InClusterProps } from "../constructs/kubernetes/wait";
import { ArgoCd } from "../constructs/operators/argo-cd";
import { CertManager } from "../constructs/operators/cert-manager";
import { BarmanPlugin, CnpgOperator } from "../constructs/operators/cnpg";
import { ExternalDns } from "../constructs/operators/external-dns";
import { ExternalSecrets } from "../constructs/operators/external-secrets";
import { Operator } from "../constructs/operators/operator";
import { describeAs } from "../constructs/terraform/describe";
import { dnsIdentity } from "../lib/model/access";
import type { Model } from "../lib/model/model";
import { monitoredOf } from "../lib/model/monitoring";
import { azureNames } from "../lib/model/names";
import { type OperatorChart, OPERATORS } from "../lib/model/operators";
import { findIdentity } from "./lookups";

export type Operators = (name: OperatorChart) => Operator;

/** Installs each operator that the model needs. One that needs no more than its descriptor says has no case here. */
export function addOperators(stack: Construct, model: Model, gated: InClusterProps): Operators {
  const { environment } = model;
  const { charts, dns, tenantId, delivery } = environment;
  const signIn = delivery?.signIn && { ...delivery.signIn, tenantId };
  const create = (name: OperatorChart): Operator => {
    if (!model.operators.includes(name)) throw new Error(`${name} is used, and its descriptor's isNeeded says not`);
    const { id } = OPERATORS[name];
    const props = { ...gated, chart: charts[name] };
    if (name === "cloudnative-pg") return new CnpgOperator(stack, id, props);
    if (name === "cert-manager") return new CertManager(stack, id, props);
    if (name === "external-secrets") return new ExternalSecrets(stack, id, props);
    if (name === "argo-cd") return new ArgoCd(stack, id, { ...props, namespaces: model.argoNamespaces, signIn });
    if (name === "plugin-barman-cloud")
      return new BarmanPlugin(stack, id, { ...props, certManager: operator("cert-manager") });
    if (name !== "external-dns" || !dns) return new Operator(stack, id, name, props);
    const { clientId } = findIdentity(stack, model, dnsIdentity(environment));
    const zone = { ...dns, name: dns.zone };
    // Never an existing cluster's name, by which its owner's ExternalDNS may go. The two would delete each other's records.
    const ownerId = azureNames({ ...environment, cluster: undefined }).cluster;
    return new ExternalDns(stack, id, { ...props, zone, tenantId, clientId, ownerId });
  };
  const operator: Operators = (name) =>
    (stack.node.tryFindChild(OPERATORS[name].id) as Operator | undefined) ??
    describeAs(create(name), { kind: "operator", path: ["charts", name] });
  model.operators.forEach(operator);
  addPodMonitors(stack, model, gated);
  return operator;
}

/** Only with `alerts`, since each sample is billed. */
function addPodMonitors(stack: Construct, model: Model, gated: InClusterProps): void {
  const monitored = monitoredOf(model);
  if (!model.environment.alerts || (monitored.databases.length === 0 && !monitored.certManager)) return;
  describeAs(new PodMonitors(stack, "pod-monitors", { ...gated, ...monitored }), { path: ["alerts"] });
}
