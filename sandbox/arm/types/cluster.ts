import { randomUUID } from "node:crypto";
import { CLUSTER, same } from "../ids";
import { field, listField, merge, refuse, textField, type Json } from "../protocol";
import { NEWEST_PATCH } from "../region";
import { additions } from "./cluster-answer";
import { checkCluster, revisionsOf } from "./cluster-refusals";
import type { ResourceType, Write } from "./resource-type";

export const SAFEGUARDS = "/providers/Microsoft.ContainerService/deploymentSafeguards/default";
export const SAFEGUARDS_ASSIGNMENT =
  "/providers/Microsoft.Authorization/policyAssignments/aks-deployment-safeguards-policy-assignment";
const SAFEGUARDS_INITIATIVE = {
  displayName: "AKS Deployment Safeguards Policy Assignment",
  policyDefinitionId: "/providers/Microsoft.Authorization/policySetDefinitions/c047ea8e-9c78-49b2-958b-37e56d291a44",
};

const IMMUTABLE = [
  "location",
  "identity.type",
  "properties.dnsPrefix",
  "properties.nodeResourceGroup",
  "properties.networkProfile.serviceCidr",
  "properties.networkProfile.dnsServiceIP",
  "properties.apiServerAccessProfile.enablePrivateCluster",
  "properties.apiServerAccessProfile.privateDNSZone",
  "properties.apiServerAccessProfile.subnetId",
  "properties.hostedSystemProfile.nodeSubnetID",
  "properties.hostedSystemProfile.systemNodeSubnetID",
];

/** The version that runs once `wanted` has been asked for. */
function runningVersion(wanted: string, current: string): string {
  const [, minor, patch] = /^1\.(\d+)(?:\.(\d+))?$/.exec(wanted) ?? [];
  if (!minor) refuse("InvalidParameter", `The Kubernetes version '${wanted}' is invalid.`);
  const full = `1.${minor}.${patch ?? NEWEST_PATCH}`;
  if (!current) return full;
  const [, currentMinor = 0, currentPatch = 0] = current.split(".").map(Number);
  const step = Number(minor) - currentMinor;
  if (step === 0 && patch === undefined) return current;
  if (step < 0 || (step === 0 && Number(patch) < currentPatch)) {
    refuse("OperationNotAllowed", `Downgrading Kubernetes version ${current} to ${wanted} is not allowed.`);
  }
  if (step > 1) refuse("OperationNotAllowed", `Upgrading Kubernetes version ${current} to ${wanted} is not allowed.`);
  return full;
}

/** A canary upgrade adds a revision one or two ahead, and later drops either of the two. */
function checkRevisions(wanted: string[], current: string[]): void {
  if (wanted.length > 2) refuse("BadRequest", "At most two Istio revisions can be installed.");
  const added = wanted.filter((revision) => !current.includes(revision));
  if (current.length === 0 || added.length === 0) return;
  const minor = (revision = ""): number => Number(revision.split("-").at(-1));
  const step = minor(added[0]) - minor(current[0]);
  if (current.length === 1 && wanted.length === 2 && added.length === 1 && step >= 1 && step <= 2) return;
  refuse("BadRequest", `Istio revisions [${current}] cannot become [${wanted}] except through a canary upgrade.`);
}

function checkIdentity(body: Json): void {
  const subnets = ["hostedSystemProfile.nodeSubnetID", "apiServerAccessProfile.subnetId"];
  const ownNetwork = subnets.some((path) => field(body.properties, path));
  const ownZone = textField(body.properties, "apiServerAccessProfile.privateDNSZone").startsWith("/");
  const identity = textField(body, "identity.type");
  if (!identity) refuse("InvalidParameter", "An Automatic cluster needs a managed identity.");
  if ((ownNetwork || ownZone) && !same(identity, "UserAssigned")) {
    refuse("OnlySupportedOnUserAssignedMSICluster", "A custom network or DNS zone needs a user-assigned identity.");
  }
}

function checkImmutable(body: Json, previous: Json): void {
  const comparable = (value: unknown): string => String(value || "").toLowerCase();
  for (const path of IMMUTABLE) {
    const wanted = field(body, path);
    if (wanted !== undefined && comparable(wanted) !== comparable(field(previous, path))) {
      refuse("PropertyChangeNotAllowed", `Changing property '${path.replace("properties.", "")}' is not allowed.`);
    }
  }
}

/** What AKS fills in. A new cluster always has a new issuer, even under an old name. */
function defaults(write: Write): Json {
  const { target, body, tenantId } = write;
  const nodeResourceGroup =
    textField(body, "properties.nodeResourceGroup") ||
    `MC_${target.group?.split("/").at(-1)}_${target.name}_${body.location}`;
  return {
    ...additions(write, nodeResourceGroup),
    kubernetesVersion: "1.36",
    dnsPrefix: target.name,
    fqdn: `${textField(body, "properties.dnsPrefix") || target.name}.hcp.${body.location}.sandbox.invalid`,
    nodeResourceGroup,
    resourceUID: randomUUID(),
    powerState: { code: "Running" },
    disableLocalAccounts: true,
    aadProfile: { managed: true, enableAzureRBAC: true, tenantID: tenantId },
    networkProfile: {
      networkPlugin: "azure",
      podCidr: "10.244.0.0/16",
      serviceCidr: "10.0.0.0/16",
      dnsServiceIP: "10.0.0.10",
    },
    oidcIssuerProfile: { enabled: true, issuerURL: `https://oic.sandbox.invalid/${tenantId}/${randomUUID()}/` },
  };
}

export const clusterTypes: Record<string, ResourceType> = {
  [CLUSTER]: {
    accept(write) {
      const { body, previous } = write;
      checkIdentity(body);
      checkRevisions(revisionsOf(body.properties), revisionsOf(previous?.properties));
      if (previous) checkImmutable(body, previous);
      const properties = merge(previous?.properties ?? defaults(write), body.properties);
      const version = textField(properties, "kubernetesVersion");
      properties.currentKubernetesVersion = runningVersion(version, textField(properties, "currentKubernetesVersion"));
      properties.agentPoolProfiles = listField<Json>(properties, "agentPoolProfiles").map((pool) => ({
        osType: "Linux",
        type: "VirtualMachineScaleSets",
        ...pool,
      }));
      checkCluster(write, properties);
      return { ...body, eTag: randomUUID(), properties: { ...properties, provisioningState: "Succeeded" } };
    },
    created({ id }, store) {
      store.set(id + SAFEGUARDS, { properties: { level: "Enforce", excludedNamespaces: [] } });
      store.set(id + SAFEGUARDS_ASSIGNMENT, { properties: { ...SAFEGUARDS_INITIATIVE, scope: id } });
    },
  },

  "Microsoft.ContainerService/deploymentSafeguards": {
    accept({ body, previous }) {
      if (!previous) refuse("InvalidParameter", "Deployment Safeguards are called 'default' and belong to a cluster.");
      const properties = merge(previous.properties, body.properties);
      if (properties.level !== "Enforce") refuse("BadRequest", "The level cannot be changed on an Automatic cluster.");
      return { properties };
    },
    refuseDeletion: "Deployment Safeguards cannot be removed from an Automatic cluster.",
  },
};
