import type { OperatorChart } from "../../../model/environment";
import { isBefore, OLDEST_CHARTS, OLDEST_CNPG_FOR, VERSIONS } from "../../../model/versions";
import { nearest } from "../../nearest";
import type { Settings } from "../../schema";
import type { Context } from "../context";

export function operatorsInUse({ apps, databases, dns }: Settings): Record<OperatorChart, boolean> {
  // A field that could not be read is blank, and still counts.
  const publishes = Object.values(apps).some(({ host }) => host !== undefined);
  const archives = Object.values(databases).some(({ backup = false, restore }) => backup !== false || restore);
  return {
    "cloudnative-pg": Object.keys(databases).length > 0,
    "plugin-barman-cloud": archives,
    "cert-manager": publishes || archives,
    "external-dns": publishes && dns !== undefined,
  };
}

export function checkOperatorCharts({ settings, report }: Context): void {
  for (const [name, used] of Object.entries(operatorsInUse(settings))) {
    if (used || !(name in settings.charts)) continue;
    const message = `nothing in this file needs ${name}, so it is not installed`;
    report("no-effect", ["charts", name], message, "remove it until something does", ["apps"], ["databases"]);
  }
}

/** Why a version of a chart cannot work, and which can. */
function mismatch(name: OperatorChart, version: string, { databases }: Settings): [string, string] | undefined {
  if (name === "external-dns" && /^v?1\.16\.0$/.test(version)) {
    return ["this chart's schema refuses serviceAccount.name", "1.16.1"];
  }
  const use = (["backup", "restore"] as const).find((key) => Object.values(databases).some((each) => each[key]));
  const oldest = name === "cloudnative-pg" && use ? OLDEST_CNPG_FOR[use] : OLDEST_CHARTS[name];
  if (!oldest || !isBefore(version, oldest.version)) return undefined;
  return [`charts before ${oldest.version} lack ${oldest.lack}`, oldest.version];
}

export function checkOperatorVersions({ settings, report }: Context): void {
  for (const [name, used] of Object.entries(operatorsInUse(settings)) as [OperatorChart, boolean][]) {
    const { version, values } = settings.charts[name] ?? {};
    const [cause, working] = (used && version && mismatch(name, version, settings)) || [];
    if (!cause) continue;
    const fix = `use ${working} or later, or remove this to get ${VERSIONS.charts[name].version}`;
    // The file's own values may make up for it.
    report(values ? "version-support" : "version-mismatch", ["charts", name, "version"], `${cause}, which we set`, fix);
  }
}

/** A host at the zone's apex has an ExternalDNS of its own, and a label shares the routes out between the two. */
export function checkApexChart({ settings: { apps, charts, dns }, report }: Context): void {
  const version = charts["external-dns"]?.version;
  const isAtApex = dns && Object.values(apps).some(({ host }) => host === dns.zone);
  if (!isAtApex || !version || !isBefore(version, "1.15.1")) return;
  const message = `charts before 1.15.1 ignore labelFilter, so the ExternalDNS for ${dns.zone} would also claim other hosts`;
  report("version-support", ["charts", "external-dns", "version"], message, "use 1.15.1 or later");
}

/** The top-level values of cert-manager's chart at this version, whose schema refuses any other. The other charts' do not. */
const CERT_MANAGER = {
  version: "v1.21.1",
  keys: `acmesolver affinity approveSignerNames automountServiceAccountToken cainjector clusterResourceNamespace config
    containerSecurityContext crds creator deploymentAnnotations disableAutoApproval dns01RecursiveNameservers
    dns01RecursiveNameserversOnly enableCertificateOwnerRef enableServiceLinks enabled extraArgs extraContainers extraEnv
    extraObjects featureGates fullnameOverride global hostAliases http_proxy https_proxy image imageNamespace
    imageRegistry ingressShim installCRDs livenessProbe maxConcurrentChallenges nameOverride namespace networkPolicy
    no_proxy nodeSelector podAnnotations podDisruptionBudget podDnsConfig podDnsPolicy podLabels prometheus replicaCount
    resources runtimeClassName securityContext serviceAccount serviceAnnotations serviceIPFamilies serviceIPFamilyPolicy
    serviceLabels startupapicheck strategy tolerations topologySpreadConstraints volumeMounts volumes webhook`.split(
    /\s+/,
  ),
};

export function checkCertManagerValues({ settings, report }: Context): void {
  const {
    repository,
    version = VERSIONS.charts["cert-manager"].version,
    values = {},
  } = settings.charts["cert-manager"] ?? {};
  // Another repository may hold another chart.
  if (repository !== undefined || version !== CERT_MANAGER.version) return;
  for (const [key, value] of Object.entries(values)) {
    if (value === null || CERT_MANAGER.keys.includes(key)) continue;
    const match = nearest(key, CERT_MANAGER.keys);
    const fix = match ? `did you mean "${match}"?` : "use a key that `helm show values` lists for the chart";
    report("unknown-key", ["charts", "cert-manager", "values", key], `the chart ${version} refuses this key`, fix);
  }
}
