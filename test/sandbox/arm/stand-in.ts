import { ResourceManager } from "../../../sandbox/arm/resource-manager";
import { Store } from "../../../sandbox/arm/store";

export const SUBSCRIPTION = "/subscriptions/00000000-0000-0000-0000-000000000001";
export const GROUP = `${SUBSCRIPTION}/resourceGroups/rg`;
export const CLUSTER = `${GROUP}/providers/Microsoft.ContainerService/managedClusters/aks`;
export const SAFEGUARDS = `${CLUSTER}/providers/Microsoft.ContainerService/deploymentSafeguards/default`;
export const ASSIGNMENT = `${CLUSTER}/providers/Microsoft.Authorization/policyAssignments/aks-deployment-safeguards-policy-assignment`;
export const EXEMPTION = `${CLUSTER}/providers/Microsoft.Authorization/policyExemptions/probes`;
export const DEPLOYMENT = `${GROUP}/providers/Microsoft.Resources/deployments/attempt`;
const CLUSTER_ADMIN = "b1ff04bb-8a4e-4dc4-8eb5-8693973ce19b";

export const guid = (number) => `11111111-1111-1111-1111-${String(number).padStart(12, "0")}`;
export const grantId = (number, scope = CLUSTER) =>
  `${scope}/providers/Microsoft.Authorization/roleAssignments/${guid(number)}`;

export function cluster(properties = {}, rest = {}) {
  return {
    location: "eastus2",
    identity: { type: "SystemAssigned" },
    properties: { kubernetesVersion: "1.36", ...properties },
    ...rest,
  };
}

export function grant(role = CLUSTER_ADMIN, principalId = guid(99)) {
  return {
    properties: {
      roleDefinitionId: `${SUBSCRIPTION}/providers/Microsoft.Authorization/roleDefinitions/${role}`,
      principalId,
    },
  };
}

export function exemption(properties = {}) {
  const policyDefinitionReferenceIds = ["ensureProbesConfiguredInKubernetesCluster"];
  return {
    properties: {
      policyAssignmentId: ASSIGNMENT,
      exemptionCategory: "Waiver",
      policyDefinitionReferenceIds,
      ...properties,
    },
  };
}

export function deployment(resources, rest = {}) {
  return { properties: { mode: "Incremental", template: { resources, ...rest } } };
}

/** Resource Manager with one empty resource group. `code` is the error's code, or "ok". */
export async function standIn(hooksFor = () => ({})) {
  const store = new Store();
  const arm = new ResourceManager(store, hooksFor(store));
  const call = async (method, address, body = {}, caller = "owner") => {
    const [path, search] = address.split("?");
    const query = new URLSearchParams(`api-version=2026-04-01&${search ?? ""}`);
    const answer = await arm.handle({ caller, tenantId: guid(0), method, path, query, body });
    const sent = JSON.parse(JSON.stringify(answer));
    return { ...sent, code: sent.body?.error?.code ?? "ok" };
  };
  await call("PUT", GROUP, { location: "eastus2" });
  return { store, call };
}

export async function withCluster(body = cluster()) {
  const azure = await standIn();
  expect((await azure.call("PUT", CLUSTER, body)).code).toBe("ok");
  return azure;
}
