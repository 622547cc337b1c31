import type { KubeObject } from "../../clients/kube/contract";

/** The parts of Kubernetes' objects that health is judged by. */
export interface Live<Spec = unknown, Status = unknown> {
  readonly kind: string;
  readonly metadata: KubeObject["metadata"] & {
    readonly uid?: string;
    readonly generation?: number;
    readonly creationTimestamp?: string;
    readonly deletionTimestamp?: string;
    readonly ownerReferences?: readonly { readonly uid: string }[];
  };
  readonly spec?: Spec;
  readonly status?: Status & { readonly conditions?: readonly Condition[] };
}

interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
  readonly observedGeneration?: number;
}

export interface Termination {
  readonly exitCode: number;
  readonly reason?: string;
  readonly message?: string;
}

export interface ContainerStatus {
  readonly name: string;
  readonly image?: string;
  readonly ready?: boolean;
  readonly restartCount?: number;
  readonly state?: {
    readonly waiting?: { readonly reason?: string; readonly message?: string };
    readonly terminated?: Termination;
  };
  readonly lastState?: { readonly terminated?: Termination };
}

export interface PodSpec {
  readonly initContainers?: readonly { readonly name: string }[];
  readonly containers: readonly { readonly image?: string; readonly resources?: unknown }[];
}

export type Pod = Live<
  PodSpec,
  {
    readonly phase?: string;
    readonly message?: string;
    readonly containerStatuses?: readonly ContainerStatus[];
    readonly initContainerStatuses?: readonly ContainerStatus[];
  }
>;

export interface WarningEvent extends Live {
  readonly involvedObject: { readonly uid?: string };
  readonly reason?: string;
  readonly message?: string;
  readonly lastTimestamp?: string | null;
}

export function ofKind<Kind extends Live = Live>(objects: readonly Live[], kind: string): Kind[] {
  return objects.filter((object) => object.kind === kind) as Kind[];
}

export function ownedBy<Kind extends Live = Live>(objects: readonly Live[], kind: string, owner: Live): Kind[] {
  return ofKind<Kind>(objects, kind).filter(({ metadata }) =>
    metadata.ownerReferences?.some(({ uid }) => uid === owner.metadata.uid),
  );
}

export function conditionOf(object: Live, type: string): Condition | undefined {
  return object.status?.conditions?.find((condition) => condition.type === type);
}

export function isTrue(object: Live, type: string): boolean {
  return conditionOf(object, type)?.status === "True";
}

/** The newest warning about an object. */
export function lastWarning(objects: readonly Live[], about: Live, reason?: string): WarningEvent | undefined {
  return ofKind<WarningEvent>(objects, "Event")
    .filter((event) => event.involvedObject.uid === about.metadata.uid && (!reason || event.reason === reason))
    .sort((a, b) => (a.lastTimestamp ?? "").localeCompare(b.lastTimestamp ?? ""))
    .at(-1);
}

/** `Deployment shop/api`. */
export function titleOf({ kind, metadata: { namespace, name } }: Pick<Live, "kind" | "metadata">): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}
