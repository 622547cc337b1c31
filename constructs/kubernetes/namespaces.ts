import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import { DEFAULTS } from "../../lib/model/defaults";
import { sortedEntries } from "../../lib/records";
import { Component } from "../terraform/component";
import { KEEP, Manifests } from "./manifests";
import { Tenancy, type Tenant } from "./tenancy";
import { type InClusterProps, Wait } from "./wait";

export interface NamespacesProps extends InClusterProps {
  /** By name. One with an Istio revision gets that revision's sidecars. */
  readonly namespaces: Readonly<Record<string, { readonly istioRevision?: string }>>;
  /** How long the caller's role may take to reach the cluster. @default 600 */
  readonly accessTimeoutSeconds?: number;
  /** @internal For the first namespaces of a stack on somebody else's cluster. */
  readonly tenant?: Tenant;
}

/**
 * Waits for access, then makes namespaces or adopts existing ones. It never deletes one: a namespace may hold
 * Secrets made by hand, or a database that has left the configuration. With `cluster.existing` it adopts only those that
 * the environment has made.
 */
export class Namespaces extends Component {
  readonly created: ITerraformDependable;

  constructor(scope: Construct, id: string, props: NamespacesProps) {
    super(scope, id);
    const { cluster, namespaces, tenant, dependsOn } = props;
    const { accessTimeoutSeconds: timeoutSeconds = DEFAULTS.gate.accessTimeoutSeconds } = props;
    const access = new Wait(this, "access", { cluster, task: { kind: "access", timeoutSeconds }, dependsOn });
    const tenancy = tenant
      ? new Tenancy(this, "tenancy", { ...tenant, cluster, dependsOn: [access] })
      : Tenancy.of(this);
    const annotations = { ...KEEP, ...tenancy?.mark };
    const objects = sortedEntries(namespaces).map(([name, { istioRevision }]) => ({
      apiVersion: "v1",
      kind: "Namespace",
      metadata: { name, annotations, labels: istioRevision ? { "istio.io/rev": istioRevision } : undefined },
    }));
    const release = {
      cluster,
      name: id,
      objects,
      dryRun: false,
      dependsOn: [access, ...(tenancy ? [tenancy.claimed] : [])],
    };
    const { resource } = new Manifests(this, "Default", release);
    resource.takeOwnership = true;
    this.created = resource;
  }
}
