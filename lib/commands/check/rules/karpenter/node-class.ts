import * as z from "zod";
import { between, duration, isUnique, map, matching, MOST_INT32 } from "./parts";

const size = matching(/^\d+[EPTGMK]i?$/, "a whole number with a unit, such as 50Mi");
const isOrdered = (low = -Infinity, high = Infinity): boolean => low <= high;

const kubelet = map({
  allowedUnsafeSysctls: z.array(z.string()),
  containerLogMaxFiles: between(2, MOST_INT32),
  containerLogMaxSize: size,
  cpuCFSQuota: z.boolean(),
  cpuCFSQuotaPeriod: z.string(),
  cpuManagerPolicy: z.enum(["none", "static"]),
  failSwapOn: z.boolean(),
  imageGCHighThresholdPercent: between(0, 100),
  imageGCLowThresholdPercent: between(0, 100),
  podPidsLimit: z.int(),
  topologyManagerPolicy: z.enum(["none", "best-effort", "restricted", "single-numa-node"]),
})
  .partial()
  .refine(
    ({ imageGCLowThresholdPercent: low = -Infinity, imageGCHighThresholdPercent: high = Infinity }) => low < high,
    "needs imageGCLowThresholdPercent below imageGCHighThresholdPercent",
  );

function isPortRange(range: string): boolean {
  const [first = NaN, last = NaN] = /^\d+ \d+$/.test(range) ? range.split(" ").map(Number) : [];
  return first >= 1024 && first <= 60999 && last >= Math.max(first, 32768) && last <= 65535;
}

const socketBuffer = between(212_992, 134_217_728);
const sysctls = map({
  fsAioMaxNr: between(65_536, 6_553_500),
  fsFileMax: between(8192, 12_000_500),
  fsInotifyMaxUserWatches: between(781_250, 2_097_152),
  fsNrOpen: between(8192, 20_000_500),
  kernelThreadsMax: between(20, 513_785),
  netCoreNetdevMaxBacklog: between(1000, 3_240_000),
  netCoreOptmemMax: between(20_480, 4_194_304),
  netCoreRmemDefault: socketBuffer,
  netCoreRmemMax: socketBuffer,
  netCoreSomaxconn: between(4096, 3_240_000),
  netCoreWmemDefault: socketBuffer,
  netCoreWmemMax: socketBuffer,
  netIPv4IPLocalPortRange: z
    .string()
    .refine(isPortRange, "is not a first port from 1024 to 60999, a space, and a last one from 32768 to 65535"),
  netIPv4NeighDefaultGcThresh1: between(128, 80_000),
  netIPv4NeighDefaultGcThresh2: between(512, 90_000),
  netIPv4NeighDefaultGcThresh3: between(1024, 100_000),
  netIPv4TCPFinTimeout: between(5, 120),
  netIPv4TCPKeepaliveIntvl: between(10, 90),
  netIPv4TCPKeepaliveProbes: between(1, 15),
  netIPv4TCPKeepaliveTime: between(30, 432_000),
  netIPv4TCPMaxSynBacklog: between(128, 3_240_000),
  netIPv4TCPMaxTwBuckets: between(8000, 1_440_000),
  netIPv4TCPTwReuse: z.boolean(),
  netNetfilterNfConntrackBuckets: between(65_536, 524_288),
  netNetfilterNfConntrackMax: between(131_072, 2_097_152),
  vmMaxMapCount: between(65_530, 262_144),
  vmSwappiness: between(0, 100),
  vmVfsCachePressure: between(0, 100),
})
  .partial()
  .refine(
    (set) =>
      isOrdered(set.netCoreRmemDefault, set.netCoreRmemMax) && isOrdered(set.netCoreWmemDefault, set.netCoreWmemMax),
    "has a default buffer size above its maximum",
  )
  .refine(
    ({ netIPv4NeighDefaultGcThresh2: second, ...set }) =>
      isOrdered(set.netIPv4NeighDefaultGcThresh1, second) && isOrdered(second, set.netIPv4NeighDefaultGcThresh3),
    "has a netIPv4NeighDefaultGcThresh above the next one",
  );

const linuxOSConfig = map({
  swapFileSize: size,
  sysctls,
  transparentHugePageDefrag: z.enum(["always", "defer", "defer+madvise", "madvise", "never"]),
  transparentHugePageEnabled: z.enum(["always", "madvise", "never"]),
}).partial();

const isInCluster = (zone: string): boolean => zone.endsWith("cluster.local");
const override = map({
  zone: matching(/^(\.|([a-z\d]([-\w]{0,61}[a-z\d])?(\.|$))+)$/i, "a DNS zone").max(254),
  cacheDuration: duration,
  forwardDestination: z.enum(["ClusterCoreDNS", "VnetDNS"]),
  forwardPolicy: z.enum(["Sequential", "RoundRobin", "Random"]),
  maxConcurrent: between(0, MOST_INT32),
  protocol: z.enum(["PreferUDP", "ForceTCP"]),
  queryLogging: z.enum(["Error", "Log"]),
  serveStale: z.enum(["Verify", "Immediate", "Disable"]),
  serveStaleDuration: duration,
})
  .refine((set) => !isInCluster(set.zone) || set.forwardDestination !== "VnetDNS", "sends cluster.local to VnetDNS")
  .refine((set) => set.serveStale !== "Verify" || set.protocol !== "ForceTCP", "has both Verify and ForceTCP");

const overrides = z
  .array(override)
  .max(100)
  .refine((list) => isUnique(list.map(({ zone }) => zone)), "names a zone twice")
  .refine(
    (list) => [".", "cluster.local"].every((needed) => list.some(({ zone }) => zone === needed)),
    'needs the zones "." and cluster.local',
  );

const localDNS = map({
  mode: z.enum(["Preferred", "Required", "Disabled"]),
  kubeDNSOverrides: overrides,
  vnetDNSOverrides: overrides.refine(
    (list) => list.every(({ zone, forwardDestination }) => isInCluster(zone) || forwardDestination === "VnetDNS"),
    "sends a zone outside cluster.local to ClusterCoreDNS",
  ),
});

export const nodeClassSpec = map({
  artifactStreaming: map({ enabled: z.boolean() }).partial(),
  fipsMode: z.enum(["FIPS", "Disabled"]),
  gpu: map({ mode: z.enum(["Driver", "None"]) }).partial(),
  imageFamily: z.enum(["Ubuntu", "Ubuntu2204", "Ubuntu2404", "AzureLinux"]),
  kubelet,
  linuxOSConfig,
  localDNS,
  maxPods: between(10, 250),
  osDiskSizeGB: between(30, 2048),
  security: map({ encryptionAtHost: z.boolean() }).partial(),
  tags: z.record(
    matching(/^[^<>%&?\\]{0,512}$/u, "a tag's name: up to 512 characters, and none of < > % & ? \\"),
    matching(/^.{0,256}$/su, "within a tag's 256 characters"),
  ),
  vnetSubnetID: matching(
    /^\/subscriptions\/[^/]+\/resourceGroups\/[-\w().]{0,89}[-\w()]\/providers\/Microsoft\.Network\/virtualNetworks\/[^/]+\/subnets\/[^/]+$/i,
    "a subnet's id",
  ),
})
  .partial()
  .refine(
    // Later releases have FIPS for Ubuntu2204 with Trusted Launch.
    ({ fipsMode, imageFamily, security }) =>
      fipsMode !== "FIPS" || (imageFamily === "Ubuntu2204" ? security?.trustedLaunch : imageFamily !== "Ubuntu2404"),
    "asks for FIPS, which this image family lacks; Ubuntu and AzureLinux have it",
  )
  .refine(
    (set) => !set.linuxOSConfig?.swapFileSize || set.kubelet?.failSwapOn === false,
    "has a swap file, which needs kubelet.failSwapOn: false",
  );
