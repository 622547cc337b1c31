import ipaddr from "ipaddr.js";
import { RESERVED_RANGES } from "../../../model/reserved";
import type { Path } from "../../finding";
import type { Context } from "../context";

const { IPv4 } = ipaddr;
const AKS_POD_CIDR = "10.244.0.0/16";
export const AKS_NODE_SUBNET = "10.224.0.0/16";
const SERVICES = ["network", "serviceCidr"];
const PODS = ["network", "podCidr"];

export function overlap(first: string, second: string): boolean {
  const [[a, aBits], [b, bBits]] = [IPv4.parseCIDR(first), IPv4.parseCIDR(second)];
  return a.match(b, Math.min(aBits, bBits));
}

function checkStart(range: string, path: Path, { report }: Context): void {
  const start = range.replace(/.*(?=\/)/, IPv4.networkAddressFromCIDR(range).toString());
  if (start !== range) report("address-range", path, `${range} does not start at its first address`, `write ${start}`);
}

function checkClusterRange(range: string, path: Path, [widest, narrowest]: [number, number], context: Context): void {
  checkStart(range, path, context);
  const [, bits] = IPv4.parseCIDR(range);
  if (bits < widest || bits > narrowest) {
    const message = `${range} is too ${bits < widest ? "large" : "small"}`;
    context.report("address-range", path, message, `use a range from /${widest} to /${narrowest}`);
  }
  const reserved = RESERVED_RANGES.find((other) => overlap(range, other));
  if (reserved) {
    const fix = `keep clear of ${RESERVED_RANGES.join(", ")}`;
    context.report("address-range", path, `${range} overlaps ${reserved}, which AKS reserves`, fix);
  }
}

export function checkRanges(context: Context): void {
  const { settings, report, cite } = context;
  const { serviceCidr, podCidr, dnsServiceIp } = settings.network;
  settings.cluster.authorizedIpRanges.forEach((range, index) => {
    if (range) checkStart(range, ["cluster", "authorizedIpRanges", index], context);
  });
  // Each node takes a /24 of the pods' range, and the system pool alone has three.
  if (podCidr) checkClusterRange(podCidr, PODS, [8, 22], context);
  if (!serviceCidr) return;
  checkClusterRange(serviceCidr, SERVICES, [13, 28], context);

  if (overlap(serviceCidr, podCidr || AKS_POD_CIDR)) {
    const [path, range, otherPath, other] = podCidr
      ? [PODS, podCidr, SERVICES, serviceCidr]
      : [SERVICES, serviceCidr, PODS, AKS_POD_CIDR];
    const message = `${range} overlaps ${other}, which is ${cite(otherPath)}`;
    report("address-range", path, message, "move one of them", otherPath);
  } else if (!settings.network.vnet) {
    for (const [range, path] of [
      [serviceCidr, SERVICES],
      [podCidr, PODS],
    ] as const) {
      if (!range || !overlap(range, AKS_NODE_SUBNET)) continue;
      report("address-range", path, `${range} overlaps ${AKS_NODE_SUBNET}, where AKS puts the nodes`, "move it");
    }
  }
  if (!dnsServiceIp) return;
  const first = IPv4.networkAddressFromCIDR(serviceCidr);
  // The second address is the API server's Service.
  const second = first.toString().replace(/\d+$/, (last) => String(Number(last) + 1));
  const taken = [first.toString(), second, IPv4.broadcastAddressFromCIDR(serviceCidr).toString()].includes(
    dnsServiceIp,
  );
  if (taken || !overlap(serviceCidr, `${dnsServiceIp}/32`)) {
    const message = `${dnsServiceIp} is ${taken ? "a reserved address of" : "outside"} ${serviceCidr}, which is ${cite(SERVICES)}`;
    report("address-range", ["network", "dnsServiceIp"], message, "remove it, to take the tenth address of that range");
  }
}

export function checkApiServer({ settings: { cluster, network }, report, cite }: Context): void {
  const isPrivate = ["cluster", "private"];
  if (cluster.private && !network.vnet) {
    const message = "nothing could reach a private API server in the network that AKS manages";
    report("missing-key", isPrivate, message, "add network.vnet");
  }
  if (cluster.private && cluster.authorizedIpRanges.length > 0) {
    const message = `these are for a public API server, and ${cite(isPrivate)} is true`;
    report("conflict", ["cluster", "authorizedIpRanges"], message, "remove one of the two");
  }
  if (cluster.privateDnsZoneId && !cluster.private) {
    const fix = "set cluster.private: true, or remove it";
    report("no-effect", ["cluster", "privateDnsZoneId"], "only a private API server uses this zone", fix, isPrivate);
  }
}

export function checkSubnets({ settings, report, cite }: Context): void {
  const { vnet } = settings.network;
  if (!vnet) return;
  const subnets = (["nodeSubnetId", "systemSubnetId", "apiServerSubnetId"] as const)
    .map((key) => ({ path: ["network", "vnet", key], id: vnet[key].toLowerCase() }))
    .filter(({ id }) => id);
  const networkOf = (id: string): string => id.replace(/\/subnets\/[^/]+$/, "");
  for (const subnet of subnets) {
    const [first = subnet] = subnets;
    const twin = subnets.find(({ id }) => id === subnet.id) ?? subnet;
    if (twin !== subnet) {
      report("conflict", subnet.path, `this subnet is also ${cite(twin.path)}`, "use three different subnets");
    } else if (networkOf(subnet.id) !== networkOf(first.id)) {
      const message = `this subnet is in another virtual network than ${cite(first.path)}`;
      report("conflict", subnet.path, message, "use three subnets of one network");
    }
  }
}
