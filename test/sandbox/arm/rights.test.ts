import { CALLERS, mayUseBlobs } from "../../../sandbox/arm/rights";
import { clusterAdmins } from "../../../sandbox/arm/types/authorization";
import {
  CLUSTER,
  cluster,
  DEPLOYMENT,
  deployment,
  EXEMPTION,
  exemption,
  grant,
  grantId,
  GROUP,
  guid,
  SAFEGUARDS,
  SUBSCRIPTION,
  withCluster,
} from "./stand-in";

const safeguards = {
  type: "Microsoft.ContainerService/deploymentSafeguards",
  apiVersion: "2025-07-01",
  name: "default",
  scope: CLUSTER,
};
const identity = { type: "Microsoft.ManagedIdentity/userAssignedIdentities", apiVersion: "2023-01-31", name: "id" };
const role = { type: "Microsoft.Authorization/roleAssignments", apiVersion: "2022-04-01", name: guid(1), ...grant() };

test.each([
  ["write a resource group", "PUT", GROUP, {}, ["owner", "contributor"]],
  ["write the cluster", "PUT", CLUSTER, cluster(), ["owner", "contributor"]],
  ["delete the cluster", "DELETE", CLUSTER, {}, ["owner", "contributor"]],
  ["register a provider", "POST", `${SUBSCRIPTION}/providers/Microsoft.Monitor/register`, {}, ["owner", "contributor"]],
  ["assign a role", "PUT", grantId(1), grant(), ["owner", "security"]],
  ["take a role away", "DELETE", grantId(1), {}, ["owner", "security"]],
  ["exempt a policy", "PUT", EXEMPTION, exemption(), ["owner", "security"]],
  ["exclude namespaces", "PUT", SAFEGUARDS, {}, ["owner", "contributor", "security"]],
  ["deploy Safeguards by template", "PUT", DEPLOYMENT, deployment([safeguards]), ["owner", "contributor", "security"]],
  ["deploy an identity by template", "PUT", DEPLOYMENT, deployment([identity]), ["owner", "contributor"]],
  ["assign a role by template", "PUT", DEPLOYMENT, deployment([role]), ["owner", "security"]],
  ["validate such a template", "POST", `${DEPLOYMENT}/validate`, deployment([role]), ["owner", "security"]],
])("who may %s", async (_name, method, path, body, allowed) => {
  for (const caller of ["owner", "contributor", "security"]) {
    const { call } = await withCluster();
    const { status } = await call(method, path, body, caller);
    expect([caller, status < 300 ? "allowed" : status]).toEqual([caller, allowed.includes(caller) ? "allowed" : 403]);
  }
});

test("a template with one forbidden resource writes nothing, not even its record", async () => {
  const { call } = await withCluster();
  const { body } = await call("PUT", DEPLOYMENT, deployment([role, identity]), "contributor");
  expect(body.error.message).toContain("Microsoft.Authorization/roleAssignments/write");
  expect((await call("GET", DEPLOYMENT)).status).toBe(404);
  expect((await call("GET", `${GROUP}/providers/${identity.type}/id`)).status).toBe(404);
});

test("cluster access follows a Cluster Admin assignment to the caller, and no other", async () => {
  const { call, store } = await withCluster();
  const dataActions = async (caller) => {
    const { body } = await call("GET", `${CLUSTER}/providers/Microsoft.Authorization/permissions`, {}, caller);
    return body.value.flatMap((permission) => permission.dataActions ?? []).join();
  };
  await call("PUT", grantId(1), grant("4abbcc35-e782-43d8-92c5-2d3f1bd2253f"));
  expect(clusterAdmins(store, CLUSTER)).toEqual([]);
  expect(await dataActions("owner")).not.toContain("managedClusters");

  await call("PUT", grantId(2), grant());
  expect(clusterAdmins(store, CLUSTER)).toEqual([]);
  store.deployers.add(guid(99));
  expect(clusterAdmins(store, CLUSTER)).toEqual(["owner", "contributor"]);
  expect(clusterAdmins(store, `${CLUSTER}2`)).toEqual([]);
  expect(await dataActions("contributor")).toContain("managedClusters");
  expect(await dataActions("security")).not.toContain("managedClusters");

  await call("DELETE", grantId(2));
  expect(clusterAdmins(store, CLUSTER)).toEqual([]);
  await call("PUT", grantId(3), grant(undefined, CALLERS.contributor.id));
  expect(clusterAdmins(store, CLUSTER)).toEqual(["contributor"]);
});

test("only the owner can use both containers of state", () => {
  const containersOf = (caller) => ["tfstate", "tfstate-access"].filter((name) => mayUseBlobs(caller, name));
  expect(["owner", "contributor", "security"].map(containersOf)).toEqual([
    ["tfstate", "tfstate-access"],
    ["tfstate"],
    ["tfstate-access"],
  ]);
});
