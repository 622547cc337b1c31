import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import { Component } from "../terraform/component";
import { Manifests } from "./manifests";
import type { InClusterProps } from "./wait";

export interface StrictMtlsProps extends InClusterProps {
  readonly namespaces: readonly string[];
}

/** Makes sidecars refuse plain text. One policy a namespace, because AKS write-protects the mesh's root namespace. */
export class StrictMtls extends Component {
  readonly enforced: ITerraformDependable;

  constructor(scope: Construct, id: string, { namespaces, ...props }: StrictMtlsProps) {
    super(scope, id);
    const objects = namespaces.toSorted().map((namespace) => ({
      apiVersion: "security.istio.io/v1",
      kind: "PeerAuthentication",
      metadata: { name: "default", namespace },
      spec: { mtls: { mode: "STRICT" } },
    }));
    this.enforced = new Manifests(this, "Default", { ...props, name: id, objects }).resource;
  }
}
