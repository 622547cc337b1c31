import { DEFAULTS } from "./defaults";

/** Why AKS is certain to refuse a value, and what to write instead. */
export interface Refusal {
  readonly message: string;
  readonly fix: string;
}

type SystemPool = "hosted" | { readonly vmSize?: string; readonly zones?: readonly number[] };

/** The system pool that we ask for beside the hosted one, if any. */
export function systemPoolOf(systemPool: SystemPool = {}): { vmSize: string; zones: string[] } | undefined {
  if (systemPool === "hosted") return undefined;
  const { vmSize = DEFAULTS.systemPool.vmSize, zones = DEFAULTS.systemPool.zones } = systemPool;
  return { vmSize, zones: zones.map(String).sort() };
}

/** From v4 on, a D, E or F size has a local disk only if its name has a `d`. AMD's v4 sizes are the exception. */
export function sizeRefusal(vmSize: string): Refusal | undefined {
  const [, features = "d", version] = /^standard_(?:[de]c?|f)[-\d]+([a-z]*)_v(\d+)$/.exec(vmSize.toLowerCase()) ?? [];
  if (features.includes("d") || Number(version) < 4 || (version === "4" && features.includes("a"))) return undefined;
  return {
    message: `${vmSize} has no local disk, and Automatic keeps a system node's OS on one`,
    fix: "write systemPool: hosted, or use a size with a d after its number, such as Standard_D4ads_v6",
  };
}

/** AKS asks for three zones. Two are let through, since some of its users report a pool that leaves one out. */
export function zonesRefusal(zones: readonly number[]): Refusal | undefined {
  if (new Set(zones).size > 1) return undefined;
  return { message: "Automatic needs its system pool in three zones", fix: "remove it, or write systemPool: hosted" };
}

export function privateZoneRefusal(zoneId: string, location: string): Refusal | undefined {
  const region = location.toLowerCase().replaceAll(" ", "");
  // The sovereign clouds have domains of their own.
  if (/^(usgov|usdod|china)/.test(region)) return undefined;
  const zone = zoneId.slice(zoneId.lastIndexOf("/") + 1);
  const [, zoneRegion] = /^(?:[-\w.]{1,32}\.)?private(?:link)?\.(\w+)\.azmk8s\.io$/.exec(zone.toLowerCase()) ?? [];
  if (zoneRegion === region) return undefined;
  return {
    message: `AKS does not take a zone called ${zone} for a cluster in ${region}`,
    fix: `use a zone called private.${region}.azmk8s.io, with at most a subzone of 32 characters in front`,
  };
}
