import ipaddr from "ipaddr.js";
import { isDeepStrictEqual } from "node:util";
import { isRecord } from "../../../lib/records";
import { same } from "../ids";
import { field, listField, refuse, textField, type Json } from "../protocol";
import { MINORS, quotaOf, REVISIONS, sizeNamed, ZONES } from "../region";
import type { Write } from "./resource-type";

const RESERVED = ["169.254.0.0/16", "172.30.0.0/16", "172.31.0.0/16", "192.0.2.0/24"];
const MANAGED_SUBNET = "10.224.0.0/16";
const SUBNETS = [
  "hostedSystemProfile.nodeSubnetID",
  "hostedSystemProfile.systemNodeSubnetID",
  "apiServerAccessProfile.subnetId",
];

export function revisionsOf(properties: unknown): string[] {
  return listField(properties, "serviceMeshProfile.istio.revisions");
}

/** Refuses a cluster, as it would be stored, that AKS or the region's own answers rule out. */
export function checkCluster(write: Write, properties: Json): void {
  checkNames(write, properties);
  checkOffered(write, properties);
  checkRanges(properties);
  checkOneIstio(properties);
  checkApiServer(textField(write.body, "location"), properties);
  const running = listField<Json>(write.previous, "properties.agentPoolProfiles");
  for (const pool of listField<Json>(properties, "agentPoolProfiles")) {
    if (!running.some((other) => isDeepStrictEqual(other, pool))) checkPool(write, pool);
  }
}

function checkNames({ target, body }: Write, properties: Json): void {
  if (target.name.length > 63 || !/^[a-z0-9](.*[a-z0-9])?$/i.test(target.name) || /[^-\w]/.test(target.name)) {
    refuse("InvalidParameter", `The cluster name '${target.name}' is invalid.`);
  }
  if (textField(properties, "nodeResourceGroup").length > 80) {
    refuse("InvalidParameter", "The length of the node resource group name is too long. The maximum length is 80.");
  }
  const tags = Object.entries(isRecord(body.tags) ? body.tags : {});
  if (tags.length > 50) refuse("InvalidTag", "A resource can have at most 50 tags.");
  for (const [name, value] of tags) {
    if (/[<>%&\\?/\p{Cc}]/u.test(name)) {
      refuse("InvalidTagNameCharacters", `The tag name '${name}' has reserved characters or control characters.`);
    }
    if (name.length > 512 || String(value).length > 256) refuse("InvalidTag", `The tag '${name}' is too long.`);
  }
}

/** What already runs may have left the list. Any patch passes, since Azure adds one every month. */
function checkOffered({ body, previous }: Write, properties: Json): void {
  const version = textField(properties, "currentKubernetesVersion");
  const [, minor = 0] = version.split(".").map(Number);
  const isNew = version !== textField(previous, "properties.currentKubernetesVersion");
  if (isNew && !MINORS.includes(minor)) {
    refuse("K8sVersionNotSupported", `Version ${properties.kubernetesVersion} is not supported in ${body.location}.`);
  }
  for (const revision of revisionsOf(properties)) {
    if (REVISIONS[revision]?.includes(minor) || (!isNew && revisionsOf(previous?.properties).includes(revision)))
      continue;
    const reason = `Revision ${revision} is not supported by the service mesh add-on on Kubernetes 1.${minor}.`;
    refuse("BadRequest", `Requested change in revisions is not allowed. Reason: ${reason}`);
  }
}

function checkOneIstio(properties: Json): void {
  const routing = textField(properties, "ingressProfile.webAppRouting.gatewayAPIImplementations.appRoutingIstio.mode");
  if (routing === "Enabled" && textField(properties, "serviceMeshProfile.mode") === "Istio") {
    refuse("BadRequest", "App routing's Istio and the service mesh add-on cannot both be enabled.");
  }
}

function checkPool({ store, target, body }: Write, pool: Json): void {
  const [name, vmSize, location] = [textField(pool, "name"), textField(pool, "vmSize"), textField(body, "location")];
  const size = sizeNamed(vmSize);
  if (!size) refuse("VMSizeNotSupported", `The VM size '${vmSize}' is not among those that the sandbox offers.`);
  const zones = listField(pool, "availabilityZones");
  const unknown = zones.filter((zone) => !ZONES.includes(zone));
  if (unknown.length > 0) {
    refuse("AvailabilityZoneNotSupported", `The zone(s) '${unknown}' for resource '${name}' is not supported.`);
  }
  if (pool.osDiskType === "Ephemeral" && !size.disk) {
    refuse("VMSizeDoesNotSupportEphemeralOS", `The Virtual Machine size ${vmSize} does not support Ephemeral OS disk.`);
  }
  if (pool.mode === "System" && same(textField(body, "sku.name"), "Automatic")) {
    if (size.vcpus < 4) refuse("SystemPoolSkuTooLow", `The system node pool cannot use ${vmSize}, which is too small.`);
    const requireFeature = (feature: string): never => {
      const message = `Managed cluster 'Automatic' SKU should enable '${feature}' feature with recommended values.`;
      refuse("AKSAutomaticSKUFeatureValidationError", message);
    };
    if (new Set(zones).size < 3) requireFeature("AvailabilityZones");
    if (pool.osDiskType === "Managed") requireFeature("EphemeralOSDisk");
  }
  const requested = size.vcpus * Number(pool.count ?? 1);
  for (const quota of [size.family, "cores"]) {
    const { limit, currentValue } = quotaOf(store, target.subscription, location, quota);
    const message = `Insufficient vcpu quota requested ${requested}, remaining ${limit - currentValue} for ${quota} for region ${location}.`;
    if (requested > limit - currentValue) refuse("ErrCode_InsufficientVCPUQuota", message);
  }
}

/** A range's first and last address, as numbers. */
function span(range: string): [first: number, last: number] {
  if (!ipaddr.IPv4.isValidCIDR(range)) refuse("InvalidParameter", `'${range}' is not an IPv4 range.`);
  const [{ octets }, bits] = ipaddr.IPv4.parseCIDR(range);
  const [address, size] = [Buffer.from(octets).readUInt32BE(), 2 ** (32 - bits)];
  if (address % size !== 0) refuse("InvalidParameter", `'${range}' does not start at its first address.`);
  return [address, address + size - 1];
}

function checkRanges(properties: Json): void {
  const network = (key: string): string => textField(properties, `networkProfile.${key}`);
  const [services, pods, dns] = [network("serviceCidr"), network("podCidr"), network("dnsServiceIP")];
  const taken = SUBNETS.some((path) => field(properties, path)) ? RESERVED : [...RESERVED, MANAGED_SUBNET];
  const checkOverlap = (range: string, others: readonly string[]): void => {
    const [first, last] = span(range);
    const other = others.find((each) => span(each)[0] <= last && first <= span(each)[1]);
    if (other) refuse("InvalidParameter", `The range ${range} overlaps ${other}.`);
  };
  checkOverlap(services, [...taken, pods]);
  checkOverlap(pods, taken);
  const [[first, last], [address]] = [span(services), span(`${dns}/32`)];
  if (last - first + 1 >= 2 ** 20)
    refuse("InvalidParameter", `The service range ${services} must be smaller than /12.`);
  if (address <= first + 1 || address >= last) {
    refuse("InvalidParameter", `The DNS service IP ${dns} is not a usable address of ${services}.`);
  }
  if (Number(pods.split("/")[1]) > 22) refuse("InsufficientSubnetSize", `The pod range ${pods} holds too few nodes.`);
}

function checkApiServer(location: string, properties: Json): void {
  const ranges = listField(properties, "apiServerAccessProfile.authorizedIPRanges");
  for (const range of ranges) span(range.includes("/") ? range : `${range}/32`);
  if (ranges.length > 0 && field(properties, "apiServerAccessProfile.enablePrivateCluster")) {
    refuse("InvalidParameter", "A private cluster cannot have authorized IP ranges.");
  }
  const [, zone] =
    /\/privateDnsZones\/(.*)$/i.exec(textField(properties, "apiServerAccessProfile.privateDNSZone")) ?? [];
  const labels = zone?.toLowerCase().split(".") ?? [];
  const ending = labels.splice(-4).join(".");
  const endings = ["private", "privatelink"].map((kind) => `${kind}.${location}.azmk8s.io`);
  if (zone && (!endings.includes(ending) || labels.join(".").length > 32)) {
    refuse("BadRequest", `The private DNS zone '${zone}' must be called [<subzone>.]${endings.join(" or ")}.`);
  }
  const subnets = SUBNETS.map((path) => textField(properties, path).toLowerCase()).filter(Boolean);
  const networks = new Set(subnets.map((id) => id.split("/subnets/")[0]));
  if (new Set(subnets).size < subnets.length || networks.size > 1) {
    refuse("InvalidParameter", "The node, system and API server subnets must be different subnets of one network.");
  }
}
