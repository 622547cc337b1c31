import * as z from "zod";
import { REGISTRY_TYPE } from "../../model/ids";
import { apps } from "./apps";
import { delivery } from "./delivery";
import { alerts, logs } from "./monitoring";
import * as platform from "./platform";
import { keyVault, secrets } from "./secrets";
import * as is from "./values";
import { optional } from "./values";
import * as workloads from "./workloads";

const waiver = z.strictObject({
  rule: is.reference.describe("The rule's id, as `drydock check` prints it."),
  target: optional(
    is.reference,
    "The entry or field that it covers, such as `apps.api`. Default: the whole environment.",
  ),
  reason: is.filledText.describe("Why the finding is acceptable."),
});

export const fileSchema = z.strictObject({
  // It is followed, and taken out, before the rest is read.
  extends: optional(
    z.union([is.basePath, z.array(is.basePath)]),
    "Base files that this file overrides, relative to it. Maps merge, other values replace, and null removes a key.",
  ),
  project: is.projectName.describe(
    "A short lower-case name that goes into every Azure name. Changing it replaces everything.",
  ),
  location: is.region.describe("The Azure region, as `westus3` or `West US 3`. Cannot be changed later."),
  subscriptionId: is.guid.describe("The subscription to deploy to (`az account show --query id`)."),
  tenantId: is.guid.describe("Its Entra tenant (`az account show --query tenantId`)."),
  owner: is.filledText
    .max(256, is.problem("is longer than a tag's 256 characters", "shorten it"))
    .describe("Whom to ask about the environment. It becomes the `owner` tag."),
  access: platform.access.describe("Who may use the cluster: at least `clusterAdmins: [{ id, type }]`."),
  tags: platform.tags
    .default({})
    .describe("Tags for every Azure resource, in addition to project, environment, owner and layer."),
  protect: is.flag.default(false).describe("Makes Terraform refuse to destroy the cluster or the data."),
  state: optional(platform.state, "Shared, locked state in Azure Storage. Default: local files."),
  login: z
    .enum(["azurecli", "azd", "workloadidentity", "spn", "msi", "devicecode", "interactive"])
    .default("azurecli")
    .describe("How kubelogin signs in to the cluster. `AAD_LOGIN_METHOD` overrides it for one run."),
  grafana: is.flag.default(false).describe("Adds Azure Managed Grafana."),
  alerts: optional(alerts, "Email when an app, a volume, a database or a certificate is in trouble. Default: none."),
  logs: optional(logs, "A daily cap on the logs, and the Kubernetes audit log."),
  cluster: platform.cluster.prefault({}).describe("The AKS Automatic cluster."),
  network: platform.network.prefault({}).describe("Address ranges, and your own virtual network."),
  dns: optional(platform.dns, "An existing Azure DNS zone, in which ExternalDNS keeps a record for each host."),
  safeguards: platform.safeguards.prefault({}).describe("Exceptions to Deployment Safeguards."),
  gate: platform.gate.prefault({}).describe("The policy gate's deadlines, written like `90s`, `20m` or `1h30m`."),
  ingress: workloads.ingress.default({}).describe("Certificates for the apps that have a host."),
  charts: workloads.charts.default({}).describe("Other sources, versions and values for the operators' charts."),
  pools: workloads.pools
    .default({})
    .describe("Pools of nodes that AKS creates on demand, by name. Default: one, `platform`."),
  registries: optional(
    z.array(is.idOfType(`${REGISTRY_TYPE}/NAME`)),
    "The ids of Azure container registries that the cluster may pull from.",
  ),
  keyVault: optional(keyVault, "The vault that `secrets` read. `true` makes one, which outlives `down`."),
  secrets: optional(secrets, "Kubernetes Secrets, by name."),
  namespaces: optional(
    z.record(
      is.namespace,
      z.strictObject({ mesh: optional(is.flag, "Whether its pods get Istio's sidecar and strict mTLS.", true) }),
    ),
    "Extra namespaces to create, and settings for any namespace.",
  ),
  databases: workloads.databases.default({}).describe("PostgreSQL clusters, by name."),
  apps: apps.default({}).describe("Container images, Helm charts and manifests to run, by name."),
  delivery: optional(delivery, "What delivers the apps: Terraform, or Argo CD and Argo Workflows. Default: Terraform."),
  waivers: z.array(waiver).default([]).describe("Findings of `drydock check` that are accepted."),
});

/** The file as it was written, before the defaults that depend on other fields. */
export type Settings = Omit<z.output<typeof fileSchema>, "extends">;
