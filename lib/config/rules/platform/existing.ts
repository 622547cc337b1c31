import type { Path } from "../../finding";
import type { Context } from "../context";

const EXISTING = ["cluster", "existing"];

/** The keys that only go into the body of a cluster that infra makes. */
const SHAPING: readonly Path[] = [
  ...["systemPool", "maintenance", "private", "privateDnsZoneId", "authorizedIpRanges"].map((key) => ["cluster", key]),
  ...["serviceCidr", "dnsServiceIp", "podCidr", "vnet"].map((key) => ["network", key]),
];

export function checkExistingGroup({ settings: { cluster }, model: { names }, report }: Context): void {
  const group = cluster.existing?.resourceGroup.toLowerCase();
  const ours = [names.resourceGroup, names.backupResourceGroup, names.vaultResourceGroup];
  if (!group || !ours.includes(group)) return;
  const fate = group === names.resourceGroup ? ", and `down` would delete the cluster with it" : "";
  const message = `infra makes ${group} for this environment${fate}`;
  const fix = "choose another `project` or environment name; or, if drydock made this cluster, remove cluster.existing";
  // Never `conflict`, which `down` lets through.
  report("cluster-group", [...EXISTING, "resourceGroup"], message, fix);
}

export function checkExistingKeys({ settings: { cluster, logs }, report, has, cite }: Context): void {
  if (!cluster.existing) return;
  for (const path of SHAPING.filter(has)) {
    const message = `this would shape the cluster, and the one of ${cite(EXISTING)} is never written to`;
    report("no-effect", path, message, "remove it, or set it to null over a base; the owner changes it with `az aks`");
    // What the other rules would say of it no longer matters.
    report.unreadable(path);
  }
  if (logs?.dailyCapGb !== undefined && !logs.audit) {
    const message = `the cluster of ${cite(EXISTING)} sends its containers' logs to its owner's workspace, not to this one`;
    report("no-effect", ["logs", "dailyCapGb"], message, "remove it, or set logs.audit: true", ["logs", "audit"]);
  }
}
