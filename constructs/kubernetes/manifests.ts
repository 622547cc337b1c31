import { dependable } from "cdktf";
import type { Construct } from "constructs";
import type { KubeObject } from "../../lib/clients/kube/contract";
import { DEFAULTS } from "../../lib/model/defaults";
import { TENANT_HOME } from "../../lib/model/tenancy";
import { manifestsChartPath } from "../assets";
import { earlierDeclaration } from "../terraform/declarations";
import { json } from "../terraform/text";
import { Release, type ReleaseProps } from "./release";
import { Tenancy } from "./tenancy";

/** With this annotation Helm leaves an object in the cluster, whatever becomes of its release. */
export const KEEP = { "helm.sh/resource-policy": "keep" } as const;

export interface ManifestsProps extends Omit<ReleaseProps, "namespace"> {
  /** Where Helm keeps the release's record. Each object names its own namespace. @default default, or drydock-system with `cluster.existing` */
  readonly namespace?: string;
  readonly objects: readonly KubeObject[];
  /**
   * Wait until a strict dry run admits every object. That outwaits a new CRD or webhook, and catches the misspelt
   * fields that Helm would drop in silence. @default true
   */
  readonly dryRun?: boolean;
}

/** Kubernetes objects of any kind, even one whose CRD arrives in the same apply, which `kubernetes_manifest` cannot plan. */
export class Manifests extends Release {
  constructor(scope: Construct, id: string, props: ManifestsProps) {
    const tenancy = Tenancy.of(scope);
    tenancy?.writes(props.objects);
    const {
      namespace = tenancy ? TENANT_HOME : "default",
      dryRun = true,
      timeoutSeconds = DEFAULTS.timeoutSeconds,
    } = props;
    const owners = new Set<Manifests>();
    super(scope, id, { ...props, namespace }, (self) => {
      const objects = props.objects.filter((object) => {
        const { namespace, name } = object.metadata;
        const target = `${object.kind} ${namespace ? `${namespace}/` : ""}${name}`;
        const owner = earlierDeclaration(self as Manifests, target, json(object));
        if (owner && owner !== self) owners.add(owner);
        return !owner;
      });
      return {
        chart: manifestsChartPath(self),
        version: "1.0.0",
        values: { objects },
        preflight: dryRun && objects.length > 0 ? { kind: "admission", objects, timeoutSeconds } : undefined,
        // It would download the cluster's whole schema for each release.
        disableOpenapiValidation: true,
      };
    });
    for (const owner of owners) this.resource.dependsOn?.push(dependable(owner.resource));
  }
}
