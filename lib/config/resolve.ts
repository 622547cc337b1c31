import ipaddr from "ipaddr.js";
import type { ArgoSettings, DatabaseSettings, Environment, Principal, SecretSettings } from "../model/environment";
import { mapValues, unique } from "../records";
import { resolveApps } from "./resolve-apps";
import type { Settings } from "./schema";

/** Fills in the defaults that depend on other fields, and collapses what is said twice. What is unknown stays blank. */
export function resolveEnvironment(name: string, settings: Settings): Environment {
  const { keyVault, secrets, delivery, ...plain } = settings;
  const { state, dns, access, cluster, network, safeguards, subscriptionId } = settings;
  const pools = Object.keys(settings.pools).length > 0 ? settings.pools : { platform: {} };
  const [onlyPool = "", otherPool] = Object.keys(pools);
  const defaultPool = "platform" in pools ? "platform" : otherPool ? "" : onlyPool;
  return {
    ...plain,
    name,
    access: {
      clusterAdmins: principals(access.clusterAdmins),
      writers: principals(access.writers),
      readers: principals(access.readers),
      grafanaAdmins: principals(access.grafanaAdmins),
    },
    state: state && { subscriptionId, ...state },
    dns: dns && { subscriptionId, ...dns },
    cluster: {
      ...cluster,
      istioRevisions: unique(cluster.istioRevisions),
      canaryNamespaces: unique(cluster.canaryNamespaces),
      authorizedIpRanges: unique(cluster.authorizedIpRanges),
      systemPool:
        typeof cluster.systemPool === "object" && cluster.systemPool.zones
          ? { ...cluster.systemPool, zones: unique(cluster.systemPool.zones) }
          : cluster.systemPool,
    },
    network: { dnsServiceIp: tenthAddress(network.serviceCidr), ...network },
    safeguards: {
      probeExemption: safeguards.probeExemption ?? (!cluster.existing || runsWithoutProbes(settings)),
      excludedNamespaces: unique(safeguards.excludedNamespaces),
    },
    pools,
    databases: mapValues(settings.databases, ({ backup, restore, ...rest }, key): DatabaseSettings => {
      const database = restore?.database ?? key;
      return {
        pool: defaultPool,
        ...rest,
        ...(backup && { backup: backup === true ? {} : backup }),
        ...(restore && { restore: { database, archive: database, environment: name, subscriptionId, ...restore } }),
      };
    }),
    ...(keyVault && { keyVault }),
    // The rules refuse a key that has no source, or several.
    ...(secrets && { secrets: secrets as Record<string, SecretSettings> }),
    ...(delivery?.engine === "argo" && { delivery: argo(delivery) }),
    ...resolveApps(settings, defaultPool),
  };
}

/** Jobs have no probes, and nor have all the pods of CloudNativePG, cert-manager and Argo. */
function runsWithoutProbes({ databases, apps, delivery }: Settings): boolean {
  const needsIt = Object.values(apps).some(({ host, job, schedule }) => Boolean(host ?? schedule ?? job));
  return needsIt || Object.keys(databases).length > 0 || delivery?.engine === "argo";
}

function argo({ repository = "", charts, except, ...rest }: NonNullable<Settings["delivery"]>): ArgoSettings {
  return { ...rest, engine: "argo", repository, charts: unique(charts), except: unique(except) };
}

function principals(listed: readonly Principal[]): Principal[] {
  return [...new Map(listed.map((principal) => [principal.id, principal])).values()];
}

function tenthAddress(range: string): string {
  if (!range) return "";
  const octets = ipaddr.IPv4.networkAddressFromCIDR(range).octets;
  return octets.map((octet, index) => (index === 3 ? octet + 10 : octet)).join(".");
}
