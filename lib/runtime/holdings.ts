import type { KubeClient } from "../clients/kube/client";
import type { KubeObject } from "../clients/kube/contract";
import { TENANT_ANNOTATION, TENANT_HOME } from "../model/tenancy";
import { collection, listIfServed } from "./collections";
import type { Live } from "./health/objects";
import { isKept, releaseOf } from "./helm-marks";

export type LiveObject = Live & KubeObject;

export function tenantIn({ metadata }: Pick<Live, "metadata">): string | undefined {
  return metadata.annotations?.[TENANT_ANNOTATION];
}

/** What an environment holds in a cluster that somebody else made. */
export class Holdings {
  readonly namespaces: readonly string[];
  /** When its first namespace was made. */
  private readonly since: string;

  /** @param all Every namespace of the cluster. */
  constructor(
    readonly tenant: string,
    readonly all: readonly LiveObject[],
  ) {
    const ours = all.filter((each) => tenantIn(each) === tenant).map(({ metadata }) => metadata);
    this.namespaces = ours.map(({ name }) => name).sort();
    this.since = ours.map(({ creationTimestamp = "" }) => creationTimestamp).sort()[0] ?? "";
  }

  static async read(kube: KubeClient, tenant: string): Promise<Holdings> {
    return new Holdings(tenant, await kube.list<LiveObject>(collection("Namespace", undefined)));
  }

  /** Helm's marks on an object from before we came are of somebody's earlier release, in a namespace of the same name. */
  has(object: LiveObject): boolean {
    const { namespace, creationTimestamp = "" } = object.metadata;
    if (namespace) return this.hasNamespace(namespace);
    if (tenantIn(object)) return tenantIn(object) === this.tenant;
    const home = releaseOf(object)?.namespace ?? "";
    // `Namespaces` marks each that it keeps, so this one was given away by taking the mark off.
    if (object.kind === "Namespace" && home === TENANT_HOME && isKept(object)) return false;
    return this.namespaces.includes(home) && creationTimestamp >= this.since;
  }

  /** Also one that an app's own release has made. */
  hasNamespace(name: string): boolean {
    return this.all.some((each) => each.metadata.name === name && this.has(each));
  }
}

export type Within = (namespace: string | undefined) => boolean;

/** Whether a namespace is the environment's. With no tenant the cluster is its own, and so is every namespace. */
export async function within(kube: KubeClient, tenant: string | undefined): Promise<Within> {
  const holdings = tenant === undefined ? undefined : await Holdings.read(kube, tenant);
  return (namespace = "") => holdings?.hasNamespace(namespace) ?? true;
}

type Definition = LiveObject &
  Live<{
    readonly group: string;
    readonly names: { readonly plural: string };
    readonly versions: readonly { readonly name: string; readonly served: boolean; readonly storage: boolean }[];
  }>;

/** A kind that one of the environment's releases has defined, with every object of that kind, whoever's it is. */
export interface DefinedKind {
  readonly definition: LiveObject;
  readonly objects: readonly LiveObject[];
}

export async function findDefinedKinds(kube: KubeClient, holdings: Holdings): Promise<DefinedKind[]> {
  const ofHelm = { labelSelector: "app.kubernetes.io/managed-by=Helm" };
  const definitions = await kube.list<Definition>(collection("CustomResourceDefinition", undefined, ofHelm));
  const kinds: DefinedKind[] = [];
  for (const definition of definitions.filter((each) => holdings.has(each))) {
    const { group, names, versions = [] } = definition.spec ?? {};
    // The version in which they are stored needs no conversion webhook, which goes with its operator.
    const { name } = versions.find((each) => each.served && each.storage) ?? versions.find((each) => each.served) ?? {};
    const objects = name ? await listIfServed<LiveObject>(kube, `/apis/${group}/${name}/${names?.plural}`) : [];
    kinds.push({ definition, objects });
  }
  return kinds;
}

/** `Certificate legacy/site`. */
export function nameOf({ kind, metadata: { namespace, name } }: KubeObject): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}
