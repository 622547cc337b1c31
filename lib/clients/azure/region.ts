import { resourceId, subscriptionScope } from "../../model/ids";
import type { ArmClient } from "./arm";

export const AKS_API = "2025-10-01";

export interface Region {
  readonly subscriptionId: string;
  readonly location: string;
}

/** A VM size, as far as the subscription may use it in the region. */
export interface VmSize {
  readonly name: string;
  /** The name of its quota, in lower case. */
  readonly family: string;
  readonly vcpus: number;
  readonly zones: readonly string[];
  readonly ephemeralDisk: boolean;
  readonly premiumStorage: boolean;
  readonly arm: boolean;
}

interface Sku {
  readonly resourceType?: string;
  readonly name: string;
  readonly family?: string;
  readonly capabilities?: readonly { readonly name: string; readonly value: string }[];
  readonly locationInfo?: readonly { readonly zones?: readonly string[] }[];
  readonly restrictions?: readonly {
    readonly type: string;
    readonly restrictionInfo?: { readonly zones?: string[] };
  }[];
}

/** Undefined if Azure lists none at all. */
export async function vmSizes(arm: ArmClient, { subscriptionId, location }: Region): Promise<VmSize[] | undefined> {
  const filter = encodeURIComponent(`location eq '${location}'`);
  const path = `${resourceId(subscriptionScope(subscriptionId), "Microsoft.Compute/skus")}?$filter=${filter}`;
  const skus = (await arm.list<Sku>(path, "2021-07-01")).filter((sku) => sku.resourceType === "virtualMachines");
  if (skus.length === 0) return undefined;
  return skus.flatMap(({ name, family = "", capabilities = [], locationInfo = [], restrictions = [] }) => {
    if (restrictions.some(({ type }) => type === "Location")) return [];
    const barred = restrictions.flatMap(({ restrictionInfo }) => restrictionInfo?.zones ?? []);
    const capability = (key: string): string | undefined => capabilities.find((each) => each.name === key)?.value;
    return {
      name,
      family: family.toLowerCase(),
      vcpus: Number(capability("vCPUs") ?? 0),
      zones: locationInfo.flatMap(({ zones }) => zones ?? []).filter((zone) => !barred.includes(zone)),
      ephemeralDisk: capability("EphemeralOSDiskSupported") !== "False",
      premiumStorage: capability("PremiumIO") !== "False",
      arm: capability("CpuArchitectureType") === "Arm64",
    };
  });
}

/** What is left of each quota, by its name in lower case: `cores`, `lowprioritycores` or a family. */
export async function freeQuota(arm: ArmClient, place: Region): Promise<Map<string, number>> {
  type Usage = { name: { value: string }; limit: number; currentValue: number };
  const usages = await arm.list<Usage>(inRegion(place, "Microsoft.Compute", "usages"), "2024-07-01");
  return new Map(usages.map((each) => [each.name.value.toLowerCase(), Math.max(each.limit - each.currentValue, 0)]));
}

/** The patch versions of each minor version. Long-term support needs a tier that Automatic does not have. */
export async function kubernetesVersions(arm: ArmClient, place: Region): Promise<Map<string, string[]>> {
  type Version = { version: string; capabilities?: { supportPlan?: string[] }; patchVersions?: object };
  const path = inRegion(place, "Microsoft.ContainerService", "kubernetesVersions");
  // Unlike other lists, this one is under `values`.
  const { values = [] } = (await arm.get<{ values?: Version[] }>(path, AKS_API)) ?? {};
  return new Map(
    values
      .filter(({ capabilities }) => capabilities?.supportPlan?.includes("KubernetesOfficial") ?? true)
      .map(({ version, patchVersions }) => [version, Object.keys(patchVersions ?? {})]),
  );
}

/** The Kubernetes versions, to the minor or to the patch, that each Istio revision runs on. */
export async function istioRevisions(arm: ArmClient, place: Region): Promise<Map<string, string[]>> {
  type Revision = { revision: string; compatibleWith?: { name?: string; versions?: string[] }[] };
  const path = inRegion(place, "Microsoft.ContainerService", "meshRevisionProfiles");
  const profiles = await arm.list<{ properties?: { meshRevisions?: Revision[] } }>(path, AKS_API);
  return new Map(
    profiles
      .flatMap(({ properties }) => properties?.meshRevisions ?? [])
      .map(({ revision, compatibleWith }) => [
        revision,
        (compatibleWith ?? []).flatMap(({ name, versions }) => (name === "AKSLongTermSupport" ? [] : (versions ?? []))),
      ]),
  );
}

function inRegion({ subscriptionId, location }: Region, provider: string, collection: string): string {
  return resourceId(subscriptionScope(subscriptionId), `${provider}/locations/${collection}`, location);
}
