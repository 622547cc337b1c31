import * as z from "zod";
import { DEFAULTS } from "../../model/defaults";
import { VERSIONS } from "../../model/versions";
import * as is from "./values";
import { optional } from "./values";

const principals = z.array(
  z.strictObject({
    id: is.guid.describe("The object id in Entra. For an application, that of its service principal."),
    type: z
      .enum(["User", "Group", "ServicePrincipal"])
      .describe("User, Group or ServicePrincipal (also for a managed identity)."),
  }),
);

export const access = z.strictObject({
  clusterAdmins: principals
    .min(1, is.problem("is empty", "name at least one: nobody else could deploy the software layer"))
    .describe("Who administers the cluster, as [{ id, type }]. Whoever deploys the software layer must be among them."),
  writers: principals.default([]).describe("Who may change most objects in the cluster, as [{ id, type }]."),
  readers: principals.default([]).describe("Who may read the cluster's objects, except Secrets, as [{ id, type }]."),
  grafanaAdmins: principals.default([]).describe("Who administers Grafana, as [{ id, type }]. Needs `grafana: true`."),
});

export const tags = z.record(
  z
    .string()
    .regex(/^[^<>%&\\?/\n]+$/, is.problem("is not a tag name that Azure takes", "leave out < > % & \\ ? and /"))
    .refine((name) => !/(?!\n)\p{Cc}/u.test(name), is.problem("holds a control character", "leave it out"))
    .max(512, is.problem("is longer than Azure's 512 characters", "shorten it")),
  is.text.max(256, is.problem("is longer than Azure's 256 characters", "shorten it")),
);

export const state = z.strictObject({
  resourceGroup: is.resourceGroup.describe("The storage account's resource group."),
  storageAccount: is
    .formatted(/^[a-z0-9]{3,24}$/, "a storage account's name", "use 3 to 24 lower-case letters and digits")
    .describe("The storage account, which `drydock state create` makes."),
  subscriptionId: optional(is.guid, "Its subscription. Default: the environment's."),
});

const systemPool = z.strictObject({
  vmSize: is
    .formatted(/^[sS]tandard_\w[-\w]*$/, "a VM size", "write it like Standard_D4lds_v5")
    .refine(
      (size) => !/^standard_(b|[a-z]+[1-3](?!\d)|ds?11(?!\d))/i.test(size) || /^standard_ds?3_v2/i.test(size),
      is.problem("cannot be a system pool's size", "use a size with 4 vCPUs or more, and not of the B series"),
    )
    .optional()
    .describe(`The size of its nodes, which must have a local disk. Default: \`${DEFAULTS.systemPool.vmSize}\`.`),
  zones: is
    .filledList(is.wholeNumber(1, 3))
    .optional()
    .describe("Its availability zones. AKS asks for all three, which is the default."),
});

const maintenance = z.strictObject({
  day: z
    .enum(["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"])
    .describe("The day of the week."),
  start: is
    .formatted(/^([01]?\d|2[0-3]):[0-5]\d$/, "a time of day", "write it like 02:00, on the 24-hour clock")
    .overwrite((time) => time.padStart(5, "0"))
    .describe("When it opens, such as `02:00`."),
  hours: is.wholeNumber(4, 24).default(4).describe("How long it stays open, from 4 to 24."),
  utcOffset: is
    .formatted(/^[-+](0\d|1[0-4]):[0-5]\d$/, "an offset from UTC", "write it like +01:00")
    .default("+00:00")
    .describe("The time zone of `start`."),
});

const existing = z.strictObject({
  name: is
    .formatted(/^[a-z\d]([-\w]{0,61}[a-z\d])?$/i, "a cluster's name", "give the name alone, as `az aks list` prints it")
    .describe("The cluster's name."),
  resourceGroup: is.resourceGroup.describe("Its resource group, in the environment's subscription."),
});

export const cluster = z.strictObject({
  existing: optional(existing, "An Automatic cluster that somebody else made. Default: infra makes one."),
  kubernetesVersion: is
    .formatted(/^v?1\.[1-9]\d{0,2}(\.\d{1,3})?$/, "a Kubernetes version", `write it like "${VERSIONS.kubernetes}"`)
    .overwrite((version) => version.replace(/^v/, ""))
    .default(VERSIONS.kubernetes)
    .describe("The minimum version. AKS upgrades past it, and drydock never asks for a downgrade."),
  istioRevisions: is
    .filledList(is.formatted(/^asm-1-\d{1,3}$/, "an Istio revision", `write it like ${VERSIONS.istioRevision}`))
    .max(2, is.problem("has more than the two revisions that AKS runs at once", "finish one upgrade before the next"))
    .default([VERSIONS.istioRevision])
    .describe("One revision of the Istio add-on, or two during a canary upgrade. Workloads use the first."),
  canaryNamespaces: z.array(is.namespace).default([]).describe("Namespaces that use the second revision."),
  systemPool: z
    .union([z.enum(["hosted"]), systemPool])
    .default({})
    .describe(
      "`hosted` leaves the system nodes wholly to AKS. Default: a pool of your own beside them. Cannot be changed later.",
    ),
  maintenance: optional(maintenance, "A weekly window for upgrades. Default: any time."),
  private: is.flag
    .default(false)
    .describe("Gives the API server no public address. Needs `network.vnet`. Cannot be changed later."),
  privateDnsZoneId: optional(
    is.idOfType("Microsoft.Network/privateDnsZones/NAME"),
    "Your own zone for a private API server, called `[SUBZONE.]private[link].LOCATION.azmk8s.io`. Cannot be changed later.",
  ),
  authorizedIpRanges: z
    .array(is.addressOrRange)
    .max(200, is.problem("has more than the 200 ranges that AKS takes", "join some of them"))
    .default([])
    .describe("The only addresses that may reach a public API server. Default: all."),
});

const subnet = is.idOfType("Microsoft.Network/virtualNetworks/NAME/subnets/NAME");

const vnet = z.strictObject({
  identityId: is
    .idOfType("Microsoft.ManagedIdentity/userAssignedIdentities/NAME")
    .describe("The id of a user-assigned identity that already holds Network Contributor on the VNet."),
  nodeSubnetId: subnet.describe("The id of the subnet for workload nodes."),
  systemSubnetId: subnet.describe("The id of the subnet for system nodes."),
  apiServerSubnetId: subnet.describe(
    "The id of a subnet, /28 or larger, delegated to Microsoft.ContainerService/managedClusters.",
  ),
  outbound: z
    .enum(["loadBalancer", "userAssignedNATGateway", "userDefinedRouting"])
    .default("loadBalancer")
    .describe("How traffic leaves the cluster."),
});

export const network = z.strictObject({
  serviceCidr: is.addressRange
    .default(DEFAULTS.serviceCidr)
    .describe("The range for Services. Cannot be changed later."),
  dnsServiceIp: optional(
    is.address,
    "The cluster's DNS address. Default: the tenth address in `serviceCidr`. Cannot be changed later.",
  ),
  podCidr: optional(
    is.addressRange,
    "The range for pods. Default: AKS's own, `10.244.0.0/16`. Cannot be changed later.",
  ),
  vnet: optional(vnet, "Your own virtual network. Default: one that AKS manages. Cannot be changed later."),
});

export const dns = z.strictObject({
  zone: is.hostName.describe("The zone's name, such as `example.com`."),
  resourceGroup: is.resourceGroup.describe("The zone's resource group."),
  subscriptionId: optional(is.guid, "The zone's subscription. Default: the environment's."),
});

export const safeguards = z.strictObject({
  probeExemption: z
    .union([
      z.boolean(is.problem("is neither true nor false", "write true, false, or { expiresOn: 2027-01-31 }")),
      z.strictObject({
        expiresOn: is.instant.describe("When the exemption ends: a date (midnight UTC), or a time with its zone."),
      }),
    ])
    .optional()
    .describe(
      "Exempts the whole cluster from the rule that pods need probes, which CloudNativePG's Jobs lack. Default: `true`; with `cluster.existing`, only if the file has a database, a host, a job or Argo.",
    ),
  excludedNamespaces: z
    .array(is.namespace)
    .default([])
    .describe(
      "Namespaces where neither Safeguards nor Pod Security applies. With `cluster.existing`, its owner must have excluded them.",
    ),
});

const { timeoutSeconds, accessTimeoutSeconds, settleSeconds } = DEFAULTS.gate;

export const gate = z.strictObject({
  timeout: is.timeout.prefault(`${timeoutSeconds / 60}m`).describe("How long to wait for Azure Policy to converge."),
  accessTimeout: is.timeout
    .prefault(`${accessTimeoutSeconds / 60}m`)
    .describe("How long to wait for a new role assignment to take effect."),
  settle: is.pause
    .prefault(`${settleSeconds}s`)
    .describe("How long the gate must keep passing, if policy was absent when it began."),
});
