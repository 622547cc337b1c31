import { privateZoneRefusal, sizeRefusal, zonesRefusal } from "../../../model/automatic";
import type { Context } from "../context";

export function checkSystemPool({ settings: { cluster }, report }: Context): void {
  if (typeof cluster.systemPool !== "object") return;
  const { vmSize, zones } = cluster.systemPool;
  const size = vmSize && sizeRefusal(vmSize);
  if (size) report("invalid-value", ["cluster", "systemPool", "vmSize"], size.message, size.fix);
  if (!zones) return;
  const path = ["cluster", "systemPool", "zones"];
  const items = zones.map((_, index) => [...path, index]);
  const refusal = zonesRefusal(zones);
  if (refusal) report("invalid-value", path, refusal.message, refusal.fix, ...items);
  else if (new Set(zones).size < 3) {
    const fix = "for a new cluster, remove it or write systemPool: hosted; for one that exists, waive this";
    report("azure-doubt", path, "AKS asks for three zones in an Automatic cluster's system pool", fix, ...items);
  }
}

export function checkPrivateZone({ settings: { cluster, location }, report }: Context): void {
  const refusal = cluster.private && cluster.privateDnsZoneId && privateZoneRefusal(cluster.privateDnsZoneId, location);
  if (refusal) report("invalid-value", ["cluster", "privateDnsZoneId"], refusal.message, refusal.fix, ["location"]);
}
