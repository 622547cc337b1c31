import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import { Manifests } from "../kubernetes/manifests";
import { guaranteed, WORKLOAD_IDENTITY_LABEL, workloadIdentityAnnotation } from "../kubernetes/pod-parts";
import { DEFAULT_TIMEOUT_SECONDS } from "../kubernetes/release";
import { operatorChart, type OperatorProps } from "./operator";

export interface ExternalDnsProps extends OperatorProps {
  readonly zone: { readonly name: string; readonly resourceGroup: string; readonly subscriptionId: string };
  readonly tenantId: string;
  /** Of a workload identity for `ExternalDns.serviceAccount`, with DNS Zone Contributor on the zone. */
  readonly clientId: string;
  /** Marks this cluster's records, so that several can share a zone. */
  readonly ownerId: string;
}

/** What a host's HTTPRoute needs, to get its record. */
interface Records {
  readonly healthy: ITerraformDependable;
  readonly routeLabels?: Readonly<Record<string, string>>;
}

const APEX_LABEL = "drydock/apex";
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
): Records {
  const { namespace, name } = ExternalDns.serviceAccount;
  // On top of the user's values: two instances with one owner would delete each other's records.
  const own = {
    fullnameOverride: APEX_RELEASE,
    serviceAccount: { create: false, name },
    labelFilter: APEX_LABEL,
    txtOwnerId: `${ownerId}-apex`,
    txtPrefix: "_owner-%{record_type}.",
  };
  const chart = { ...props.chart, values: { ...props.chart?.values, ...own } };
  const release = operatorChart(new Construct(scope, "apex"), "external-dns", namespace, { ...props, chart }, values);
  release.resource.name = APEX_RELEASE;
  const task = { kind: "release", namespace, name: APEX_RELEASE, timeoutSeconds: DEFAULT_TIMEOUT_SECONDS } as const;
  return { healthy: release.waitUntil(task), routeLabels: { [APEX_LABEL]: "true" } };
}

/** Keeps a record in an Azure DNS zone for each HTTPRoute. */
export class ExternalDns extends Construct {
  /** The namespace must exist. */
  static readonly serviceAccount = { namespace: "external-dns", name: "external-dns" } as const;
  readonly healthy: ITerraformDependable;
  private readonly apex?: { readonly host: string; readonly install: () => Records };

  constructor(scope: Construct, id: string, { zone, tenantId, clientId, ownerId, ...props }: ExternalDnsProps) {
    super(scope, id);
    const { namespace, name } = ExternalDns.serviceAccount;
    const { subscriptionId, resourceGroup } = zone;
    const azureJson = JSON.stringify({ tenantId, subscriptionId, resourceGroup, useWorkloadIdentityExtension: true });
    const config = new Manifests(this, "config", {
      ...props,
      name: "azure-config",
      namespace,
      objects: [
        {
          apiVersion: "v1",
          kind: "ConfigMap",
          metadata: { name: "azure", namespace },
          data: { "azure.json": azureJson },
        },
      ],
      dryRun: false,
    });
    const values = {
      provider: { name: "azure" },
      sources: ["gateway-httproute"],
      domainFilters: [zone.name],
      txtOwnerId: ownerId,
      labelFilter: `!${APEX_LABEL}`,
      policy: "sync",
      triggerLoopOnEvent: true,
      resources: guaranteed("100m", "128Mi"),
      serviceAccount: { name, annotations: workloadIdentityAnnotation(clientId) },
      podLabels: WORKLOAD_IDENTITY_LABEL,
      // The file and the identity are read at start, so a change must restart the pod.
      podAnnotations: { "drydock/azure": `${subscriptionId}/${resourceGroup} as ${clientId}` },
      extraVolumes: [{ name: "azure", configMap: { name: "azure" } }],
      extraVolumeMounts: [{ name: "azure", mountPath: "/etc/kubernetes", readOnly: true }],
    };
    const after = { ...props, dependsOn: [config.resource] };
    this.healthy = operatorChart(this, "external-dns", namespace, after, values).waitUntil();
    if (OWN_REGISTRY.test(JSON.stringify(props.chart?.values ?? {}))) return;
    const install = (): Records => installForApex(this, { ...props, dependsOn: [this.healthy] }, values, ownerId);
    this.apex = { host: zone.name.toLowerCase(), install };
  }

  /** Ask once for each host. */
  recordsFor(host: string): Records {
    return host.toLowerCase() === this.apex?.host ? this.apex.install() : { healthy: this.healthy };
  }
}
