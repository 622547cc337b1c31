import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import { DNS_SERVICE_ACCOUNT } from "../../lib/model/operators";
import { Manifests } from "../kubernetes/manifests";
import { WORKLOAD_IDENTITY_LABEL, workloadIdentityAnnotation } from "../kubernetes/pod-parts";
import { Tenancy } from "../kubernetes/tenancy";
import { Component } from "../terraform/component";
import { describeAs } from "../terraform/describe";
import { installOperator, type OperatorProps } from "./operator";

export interface ExternalDnsProps extends OperatorProps {
  readonly zone: { readonly name: string; readonly resourceGroup: string; readonly subscriptionId: string };
  readonly tenantId: string;
  /** Of a workload identity for `ExternalDns.serviceAccount`, with DNS Zone Contributor on the zone. */
  readonly clientId: string;
  /** Marks this cluster's records, so that several can share a zone. */
  readonly ownerId: string;
}

/** What a host's HTTPRoute needs, to get its record. */
export interface DnsRecords {
  readonly healthy: ITerraformDependable;
  readonly routeLabels?: Readonly<Record<string, string>>;
}

const APEX_LABEL = "drydock/apex";
/** On the routes that get a record, in a cluster that has other people's too. */
const OWN_LABEL = "drydock/dns";
const APEX_RELEASE = "external-dns-apex";
/** Values with which the user has taken over how records are owned, or which routes are read. */
const OWN_REGISTRY = /txt-?(prefix|suffix)|label-?filter/i;

/**
 * ExternalDNS marks `api.example.com` as its own with the TXT record `a-api.example.com`. The apex's would be
 * `a-example.com`, outside the zone. A prefix that ends in a dot brings it inside, but an instance with a prefix no longer
 * recognises the marks made without one. So the apex gets an instance of its own.
 */
function installForApex(
  scope: Construct,
  props: OperatorProps,
  values: Record<string, unknown>,
  ownerId: string,
): DnsRecords {
  const { name } = DNS_SERVICE_ACCOUNT;
  // On top of the user's values: two instances with one owner would delete each other's records.
  const own = {
    fullnameOverride: APEX_RELEASE,
    serviceAccount: { create: false, name },
    labelFilter: APEX_LABEL,
    txtOwnerId: `${ownerId}-apex`,
    txtPrefix: "_owner-%{record_type}.",
  };
  const chart = { ...props.chart, values: { ...props.chart?.values, ...own } };
  const apex = describeAs(new Construct(scope, "apex"), { name: `${scope.node.id}_apex` });
  const healthy = installOperator(apex, "external-dns", { ...props, chart }, values, APEX_RELEASE);
  return { healthy, routeLabels: { [APEX_LABEL]: "true" } };
}

/** Keeps a record in an Azure DNS zone for each HTTPRoute. */
export class ExternalDns extends Component {
  /** The namespace must exist. */
  static readonly serviceAccount = DNS_SERVICE_ACCOUNT;
  readonly healthy: ITerraformDependable;
  private readonly routeLabels?: DnsRecords["routeLabels"];
  private readonly apex?: { readonly host: string; readonly install: () => DnsRecords };

  constructor(scope: Construct, id: string, { zone, tenantId, clientId, ownerId, ...props }: ExternalDnsProps) {
    super(scope, id);
    const { namespace, name } = ExternalDns.serviceAccount;
    const { subscriptionId, resourceGroup } = zone;
    const data = {
      "azure.json": JSON.stringify({ tenantId, subscriptionId, resourceGroup, useWorkloadIdentityExtension: true }),
    };
    const objects = [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "azure", namespace }, data }];
    const config = new Manifests(this, "config", { ...props, name: "azure-config", namespace, objects, dryRun: false });
    if (Tenancy.of(this)) this.routeLabels = { [OWN_LABEL]: "true" };
    const values = {
      domainFilters: [zone.name],
      txtOwnerId: ownerId,
      labelFilter: [...Object.keys(this.routeLabels ?? {}), `!${APEX_LABEL}`].join(),
      serviceAccount: { name, annotations: workloadIdentityAnnotation(clientId) },
      podLabels: WORKLOAD_IDENTITY_LABEL,
      // The file and the identity are read at start, so a change must restart the pod.
      podAnnotations: { "drydock/azure": `${subscriptionId}/${resourceGroup} as ${clientId}` },
      extraVolumes: [{ name: "azure", configMap: { name: "azure" } }],
      extraVolumeMounts: [{ name: "azure", mountPath: "/etc/kubernetes", readOnly: true }],
    };
    const after = { ...props, dependsOn: [config.resource] };
    this.healthy = installOperator(this, "external-dns", after, values);
    if (OWN_REGISTRY.test(JSON.stringify(props.chart?.values ?? {}))) return;
    const install = (): DnsRecords => installForApex(this, { ...props, dependsOn: [this.healthy] }, values, ownerId);
    this.apex = { host: zone.name.toLowerCase(), install };
  }

  /** Ask once for each host. */
  recordsFor(host: string): DnsRecords {
    const { apex, healthy, routeLabels } = this;
    return host.toLowerCase() === apex?.host ? apex.install() : { healthy, routeLabels };
  }
}
