import type { Construct } from "constructs";
import type { Principal } from "../../lib/model/environment";
import { Component } from "../terraform/component";
import { RoleGrant } from "./role-grant";

export interface ClusterRolesProps {
  readonly clusterId: string;
  /** Whoever deploys the software layer must be among them: Owner and Contributor give no Kubernetes access. */
  readonly admins: readonly Principal[];
  /** @default none */
  readonly writers?: readonly Principal[];
  /** @default none */
  readonly readers?: readonly Principal[];
  /** @internal The cluster is somebody else's, who may have granted the same. */
  readonly isShared?: boolean;
}

/** Who may do what inside a cluster, through Azure RBAC. */
export class ClusterRoles extends Component {
  constructor(scope: Construct, id: string, props: ClusterRolesProps) {
    super(scope, id);
    const { clusterId, admins, writers = [], readers = [], isShared } = props;
    const grant = (key: string, principals: readonly Principal[], role: string, reason: string): void => {
      for (const principal of new Map(principals.map((each) => [each.id, each])).values()) {
        new RoleGrant(this, `${key}-${principal.id}`, {
          principal,
          role: `Azure Kubernetes Service ${role}`,
          on: clusterId,
          reason,
          isShared,
        });
      }
    };
    grant("admin", admins, "RBAC Cluster Admin", "Deploys the software layer, which makes namespaces and CRDs");
    grant("writer", writers, "RBAC Writer", "Changes workloads in the cluster");
    grant("reader", readers, "RBAC Reader", "Reads workloads in the cluster");
    grant("user", [...admins, ...writers, ...readers], "Cluster User Role", "Fetches the cluster's kubeconfig");
  }
}
