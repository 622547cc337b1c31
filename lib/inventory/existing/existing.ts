import type { State, StateResource } from "../../clients/terraform/state";
import type { DrydockError } from "../../errors";
import { groupOf } from "../../model/ids";
import type { Layer } from "../../model/layers";
import { CLUSTER_OUTPUT } from "../../model/marks";
import type { AppVolume } from "../../model/volumes";
import type { FoundVolume } from "../../runtime/claims";
import type { Database } from "../../runtime/cnpg";
import type { Gap } from "../../runtime/health/backup";
import type { SpareDisk } from "../data/spare-disks";

/** A layer's state. */
export interface Recorded {
  readonly resources: readonly StateResource[];
  /** The id of the resource group that it was deployed to. */
  readonly group?: string;
  /** The id of the cluster that a layer above infra was deployed to. */
  readonly cluster?: string;
  /** The OIDC issuer of the cluster that it was deployed to. A cluster made anew has another. */
  readonly issuer?: string;
}

/** A resource that Azure has under one of the file's names. */
export interface Found {
  readonly id: string;
  readonly tags: Readonly<Record<string, string>>;
}

/** An archive in which a base backup has been seen to complete. */
export interface Archive {
  readonly name: string;
  /** The uid of the database that wrote it, and the OIDC issuer of that one's cluster. */
  readonly writer: string;
  readonly cluster?: string;
  readonly image: string;
  readonly storage: string;
  /** The earliest time that it restores, and the end of its last base backup. */
  readonly from?: string;
  readonly until: string;
  /** Its database was stopped straight after that backup. */
  readonly stopped: boolean;
  readonly gaps?: readonly Gap[];
}

/** Each database that has a backup container, with the archives known to be in it, oldest first. */
export type Backups = ReadonlyMap<string, readonly Archive[]>;

/** What is deployed, by the state, Azure and the cluster. Every guard and warning of a run is decided from this. */
export interface Existing {
  /** Only the layers whose state the run needs, and may read. */
  readonly states: Readonly<Partial<Record<Layer, Recorded>>>;
  /** `closed` where the caller may not look, and missing where Azure has none. */
  readonly group?: Found | "closed";
  readonly cluster?: (Found & { readonly issuer?: string; readonly istioRevisions?: readonly string[] }) | "closed";
  /** Why the cluster was not looked into. `databases` and `volumes` are then presumed from the state. */
  readonly unseen?: string;
  readonly databases: readonly Database[];
  /** The databases that the software layer's state has, whether or not the cluster does. */
  readonly remembered: readonly Database[];
  readonly volumes: readonly FoundVolume[];
  /** The apps' volumes that the software layer's state has. */
  readonly rememberedVolumes: readonly AppVolume[];
  readonly spareDisks: readonly SpareDisk[];
  /** Whether the software layer's first release is in the cluster. */
  readonly installed: boolean;
  /** Why the software layer may not be deployed, in a cluster that somebody else made. */
  readonly takeOver?: DrydockError;
  /** Missing where the caller may not look. */
  readonly backups?: Backups;
  /** The same as Azure has it on record, without what the cluster has just shown. */
  readonly noted?: Backups;
  /** By the entry that is to be restored: its source's archives, or `none` without a container. Missing if unknown. */
  readonly sources: ReadonlyMap<string, readonly Archive[] | "none">;
}

export function issuerOf({ cluster }: Pick<Existing, "cluster">): string | undefined {
  return cluster === "closed" ? undefined : cluster?.issuer;
}

/** What a cluster that cannot be looked into holds: what the state remembers, unless that went to an earlier cluster. */
export function presumed<Data>(
  existing: Pick<Existing, "states" | "cluster">,
  remembered: readonly Data[],
): readonly Data[] {
  const [then, now] = [existing.states.software?.issuer, issuerOf(existing)];
  return then && now && then !== now ? [] : remembered;
}

const CLUSTER = "azurerm_kubernetes_cluster.cluster";
/** infra makes the group, and the layers above it look up the cluster in it. */
const ANCHORS = ["azurerm_resource_group.group", CLUSTER];

export function recordedIn({ resources, lookups, outputs }: State): Recorded {
  if (resources.length === 0) return { resources };
  const anchor = [...resources, ...lookups].find(({ address }) => ANCHORS.includes(address));
  if (!anchor) {
    // `up` leaves the software layer's state without its lookups.
    const { id, issuer } = (outputs?.[CLUSTER_OUTPUT] ?? {}) as { id?: string; issuer?: string };
    return id ? { resources, group: groupOf(id), cluster: id, issuer } : { resources };
  }
  const { id, oidc_issuer_url: issuer } = anchor.attributes;
  return {
    resources,
    group: groupOf(String(id)),
    cluster: anchor.address === CLUSTER ? String(id) : undefined,
    issuer: typeof issuer === "string" ? issuer : undefined,
  };
}
