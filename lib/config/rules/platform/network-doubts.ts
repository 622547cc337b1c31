import ipaddr from "ipaddr.js";
import { fewestNodes } from "../../../model/model";
import { RESERVED_RANGES } from "../../../model/reserved";
import type { Context } from "../context";
import { firstHost } from "./azure";
import { AKS_NODE_SUBNET, overlap } from "./network";

const AKS_NETWORK = "10.224.0.0/12";
/** Three hosted system nodes, and one for the add-ons and operators. */
const AKS_NODES = 4;

const bitsOf = (range: string): number => ipaddr.IPv4.parseCIDR(range)[1];
const kindOf = (range: string): string => ipaddr.IPv4.parseCIDR(range)[0].range();

export function checkRangeKinds({ settings: { network }, report }: Context): void {
  for (const key of ["serviceCidr", "podCidr"] as const) {
    const range = network[key];
    // Those are errors already.
    if (!range || [...RESERVED_RANGES, AKS_NODE_SUBNET].some((other) => overlap(range, other))) continue;
    if (!["private", "carrierGradeNat"].includes(kindOf(range))) {
      const message = `${range} is not a private range, so pods could not reach the real holders of its addresses`;
      const fix = "use part of 10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16 or 100.64.0.0/10";
      report("azure-doubt", ["network", key], message, fix);
    } else if (!network.vnet && overlap(range, AKS_NETWORK)) {
      const message = `${range} overlaps ${AKS_NETWORK}, the network that AKS makes`;
      report("azure-doubt", ["network", key], message, "move it");
    }
  }
}

export function checkRoom({ settings: { network }, environment, model, report }: Context): void {
  const { serviceCidr, podCidr } = network;
  const fix = "use a larger range, since it cannot be changed later";
  if (serviceCidr && bitsOf(serviceCidr) === 28) {
    const message = `${serviceCidr} holds 14 Services, and AKS's add-ons take about as many`;
    report("azure-doubt", ["network", "serviceCidr"], message, fix);
  }
  if (!podCidr || bitsOf(podCidr) > 22) return;
  const room = 2 ** (24 - bitsOf(podCidr));
  const ours = Object.keys(environment.pools).reduce((sum, pool) => sum + fewestNodes(model, pool), 0);
  const needed = AKS_NODES + ours;
  if (needed <= room) return;
  const message = `each node takes a /24, so ${podCidr} holds ${room}, and this file needs about ${needed}`;
  report("azure-doubt", ["network", "podCidr"], message, fix);
}

export function checkAuthorizedRanges({ settings: { cluster }, report }: Context): void {
  const isLocal = (range: string): boolean =>
    bitsOf(range) >= 8 &&
    ["private", "carrierGradeNat", "loopback", "linkLocal", "unspecified"].includes(kindOf(range));
  const ranges = cluster.authorizedIpRanges;
  if (cluster.private || ranges.length === 0 || !ranges.every((range) => range && isLocal(range))) return;
  const message = "none of these is a public address, so whoever deploys the software layer is likely to be shut out";
  report("azure-doubt", ["cluster", "authorizedIpRanges"], message, "add the address from which they reach Azure");
}

export function checkOutbound({ settings, model, report, cite }: Context): void {
  const host = firstHost(model);
  if (!host || settings.network.vnet?.outbound !== "userDefinedRouting") return;
  const message = `${cite(host)} gets a public address whose answers leave by your route, where a firewall drops them`;
  const fix = "use another outbound type, or forward the firewall's own address to the gateway and waive this";
  report("unreachable-host", ["network", "vnet", "outbound"], message, fix);
}
