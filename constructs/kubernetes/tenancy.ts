import { Release as HelmRelease } from "@cdktf/provider-helm/lib/release";
import { type ITerraformDependable, Lazy, TerraformStack, Token } from "cdktf";
import { Construct } from "constructs";
import { DEFAULTS } from "../../lib/model/defaults";
import { CLUSTER_SCOPED, type KubeObject } from "../../lib/model/objects";
import { TENANT_ANNOTATION, TENANT_HOME } from "../../lib/model/tenancy";
import { unique } from "../../lib/records";
import type { ClaimTask } from "../../lib/runtime/contract";
import { describeAs } from "../terraform/describe";
import { address, TerraformData } from "../terraform/terraform-data";
import { type InClusterProps, provisionerFor, targetOf, Wait } from "./wait";

/** @internal */
export type Tenant = Omit<ClaimTask, "objects">;

const tenancies = new WeakMap<TerraformStack, Tenancy>();

function namespaceCalled(name: string): KubeObject {
  return { apiVersion: "v1", kind: "Namespace", metadata: { name } };
}

/**
 * Keeps a stack to what is its own, in a cluster that somebody else made. One step comes before all that writes, and
 * refuses a namespace or a cluster-wide object that is there already. Another comes before all that uninstalls.
 * @internal
 */
export class Tenancy extends Construct {
  readonly tenant: string;
  /** The annotations that mark a namespace or a cluster-wide object as the tenant's. */
  readonly mark: Readonly<Record<string, string>>;
  readonly claimed: ITerraformDependable;
  private readonly objects = [namespaceCalled(TENANT_HOME)];

  /** None, where the whole cluster is the stack's. */
  static of(scope: Construct): Tenancy | undefined {
    return tenancies.get(TerraformStack.of(scope));
  }

  constructor(scope: Construct, id: string, { cluster, tenant, requires, dependsOn }: InClusterProps & Tenant) {
    super(scope, id);
    tenancies.set(TerraformStack.of(this), this);
    this.tenant = tenant;
    this.mark = { [TENANT_ANNOTATION]: tenant };
    const { timeoutSeconds } = DEFAULTS;
    const objects = Lazy.stringValue({ produce: () => this.titles().join(" ") });
    const task = { kind: "claim", tenant, objects, requires, timeoutSeconds } as const;
    this.claimed = new Wait(this, "claim", { cluster, task, dependsOn });

    const onDestroy = JSON.stringify({ kind: "spare-others", tenant, timeoutSeconds });
    const guard = new TerraformData(this, "spare-others", {
      input: targetOf(cluster),
      provisioners: [{ ...provisionerFor(this, onDestroy), when: "destroy" }],
    });
    guard.addOverride("depends_on", Lazy.anyValue({ produce: () => this.releases().map(address).sort() }));
    describeAs(this, { role: "preflight" });
  }

  /** Says that the stack writes these. One that is in a namespace stands for the namespace. */
  writes(objects: readonly KubeObject[]): void {
    for (const object of objects) {
      const { namespace } = object.metadata;
      this.objects.push(namespace && !CLUSTER_SCOPED.test(object.kind) ? namespaceCalled(namespace) : object);
    }
  }

  private all(): Construct[] {
    return TerraformStack.of(this).node.findAll();
  }

  private releases(): HelmRelease[] {
    return this.all().filter((each) => each instanceof HelmRelease);
  }

  private titles(): string[] {
    const tasks = this.all().flatMap((each) => (each instanceof Wait ? each.task : []));
    const namespaces = [
      ...this.releases().map(({ namespaceInput }) => namespaceInput ?? "default"),
      ...tasks.flatMap((task) => (task.kind === "secret" ? task.secrets.flatMap((plan) => plan.namespaces) : [])),
    ];
    // Only RBAC allows other names. Helm too refuses to take over such an object, though later.
    const isPlain = ({ metadata: { name } }: KubeObject): boolean =>
      Token.isUnresolved(name) || /^[\w.:-]+$/.test(name);
    const objects = [...this.objects, ...namespaces.map(namespaceCalled)].filter(isPlain);
    return unique(objects.map(({ apiVersion, kind, metadata }) => [apiVersion, kind, metadata.name].join())).sort();
  }
}
