import type { ITerraformDependable, TerraformResource } from "cdktf";
import type { Construct } from "constructs";
import { UserError } from "../../lib/errors";
import { hash } from "../../lib/model/names";
import { sortedEntries } from "../../lib/records";
import {
  externalSecret,
  marksOf,
  type SecretPlan,
  templateSecretOf,
  VAULT_STORE,
  vaultNamesOf,
} from "../../lib/runtime/secrets/contract";
import { ExternalSecrets } from "../operators/external-secrets";
import { Component } from "../terraform/component";
import { address } from "../terraform/terraform-data";
import { Manifests } from "./manifests";
import { workloadIdentityAnnotation } from "./pod-parts";
import type { InClusterProps } from "./wait";

export interface VaultAccessProps extends InClusterProps {
  readonly operator: ExternalSecrets;
  readonly vaultName: string;
  readonly tenantId: string;
  /** By namespace: that of a workload identity for `VaultAccess.serviceAccount`, with Key Vault Secrets User. */
  readonly clientIds: Readonly<Record<string, string>>;
}

/** Helm allows 53 characters. */
function releaseOf(secret: string): string {
  return secret.length > 46 ? `secret-${secret.slice(0, 36)}-${hash(secret)}` : `secret-${secret}`;
}

/** Lets the Secrets of some namespaces take values from one vault, through External Secrets. A cluster has one. */
export class VaultAccess extends Component {
  static readonly serviceAccount = VAULT_STORE;
  readonly vaultName: string;
  /** @internal Changes when the vault or an identity does. */
  readonly revision: string;
  private readonly stores: TerraformResource;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: VaultAccessProps,
  ) {
    super(scope, id);
    const { cluster, operator, vaultName, tenantId, clientIds, dependsOn = [] } = props;
    const azurekv = {
      authType: "WorkloadIdentity",
      vaultUrl: `https://${vaultName}.vault.azure.net`,
      tenantId,
      serviceAccountRef: { name: VAULT_STORE },
    };
    const objects = sortedEntries(clientIds).flatMap(([namespace, clientId]) => {
      const metadata = { name: VAULT_STORE, namespace };
      const annotations = workloadIdentityAnnotation(clientId);
      return [
        { apiVersion: "v1", kind: "ServiceAccount", metadata: { ...metadata, annotations } },
        { apiVersion: "external-secrets.io/v1", kind: "SecretStore", metadata, spec: { provider: { azurekv } } },
      ];
    });
    this.vaultName = vaultName;
    this.stores = new Manifests(this, "Default", {
      cluster,
      name: "vault-access",
      namespace: ExternalSecrets.namespace,
      objects,
      dependsOn: [...dependsOn, operator.healthy],
    }).resource;
    this.revision = `\${${address(this.stores)}.metadata.revision}`;
  }

  /** @internal For `Secret`: adds the release of its ExternalSecrets, which come after its templates. */
  fill(scope: Construct, plan: SecretPlan, templates: ITerraformDependable): TerraformResource {
    const { cluster, clientIds } = this.props;
    const { name, type } = plan;
    const items = Object.keys(plan.keys).map((key) => ({ key, templateAs: "Values" }));
    const templateFrom = [{ target: "Data", secret: { name: templateSecretOf(name), items } }];
    const objects = plan.namespaces.map((namespace) => {
      if (!Object.hasOwn(clientIds, namespace)) {
        throw new UserError(`${scope.node.path}: nothing lets the namespace ${namespace} read the vault`, {
          next: `add it to the clientIds of ${this.node.path}`,
        });
      }
      // With `Owner` it would drop keys that were added by hand, and the Secret would go with the release.
      const policies = { creationPolicy: "CreateOrMerge", deletionPolicy: "Retain" };
      const template = { type, metadata: marksOf(plan, namespace), templateFrom };
      return externalSecret({ name, namespace }, vaultNamesOf(plan), { name, ...policies, template });
    });
    const release = { cluster, name: releaseOf(name), namespace: ExternalSecrets.namespace, objects };
    return new Manifests(scope, "vault", { ...release, dependsOn: [this.stores, templates] }).resource;
  }
}
