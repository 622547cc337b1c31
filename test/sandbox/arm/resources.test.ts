import { policyOf } from "../../../sandbox/safeguards";
import {
  ASSIGNMENT,
  CLUSTER,
  cluster,
  EXEMPTION,
  exemption,
  grant,
  grantId,
  GROUP,
  guid,
  SAFEGUARDS,
  standIn,
  SUBSCRIPTION,
  withCluster,
} from "./stand-in";

const mesh = (...minors) => ({ serviceMeshProfile: { istio: { revisions: minors.map((minor) => `asm-1-${minor}`) } } });

describe("a cluster", () => {
  test.each([
    ["the same minor", {}, {}, "ok"],
    ["the next minor", {}, { kubernetesVersion: "1.37" }, "ok"],
    ["a skipped minor", {}, { kubernetesVersion: "1.38" }, "OperationNotAllowed"],
    ["an older minor", {}, { kubernetesVersion: "1.35" }, "OperationNotAllowed"],
    ["an older patch", { kubernetesVersion: "1.36.3" }, { kubernetesVersion: "1.36.2" }, "OperationNotAllowed"],
    ["another service range", {}, { networkProfile: { serviceCidr: "10.9.0.0/16" } }, "PropertyChangeNotAllowed"],
    [
      "a private API server",
      {},
      { apiServerAccessProfile: { enablePrivateCluster: true } },
      "PropertyChangeNotAllowed",
    ],
    ["a public one, said aloud", {}, { apiServerAccessProfile: { enablePrivateCluster: false } }, "ok"],
    ["a canary revision", mesh(30), mesh(30, 31), "ok"],
    ["the end of a canary", mesh(30, 31), mesh(31), "ok"],
    ["a canary rolled back", mesh(30, 31), mesh(30), "ok"],
    ["a revision swapped at once", mesh(30), mesh(31), "BadRequest"],
    ["an older canary", mesh(31), mesh(31, 30), "BadRequest"],
    ["a second canary", mesh(30, 31), mesh(31, 32), "BadRequest"],
  ])("updated with %s", async (_name, before, after, code) => {
    const { call } = await withCluster(cluster(before));
    const stored = await call("GET", CLUSTER);
    expect((await call("PUT", CLUSTER, cluster(after))).code).toBe(code);
    if (code !== "ok") expect(await call("GET", CLUSTER)).toEqual(stored);
  });

  test("in its own network needs a user-assigned identity", async () => {
    const { call } = await standIn();
    const network = { hostedSystemProfile: { nodeSubnetID: "/subnet" } };
    expect((await call("PUT", CLUSTER, cluster(network))).code).toBe("OnlySupportedOnUserAssignedMSICluster");
    expect((await call("PUT", CLUSTER, cluster(network, { identity: { type: "UserAssigned" } }))).code).toBe("ok");
  });

  test("keeps its issuer when updated; made again, it has a new one and no grants", async () => {
    const { call } = await withCluster();
    const put = async () => (await call("PUT", CLUSTER, cluster())).body.properties.oidcIssuerProfile.issuerURL;
    await call("PUT", grantId(1), grant());
    await call("PUT", EXEMPTION, exemption());
    const first = await put();
    expect(await put()).toBe(first);
    await call("DELETE", CLUSTER);
    expect(await put()).not.toBe(first);
    expect([(await call("GET", grantId(1))).status, (await call("GET", EXEMPTION)).status]).toEqual([404, 404]);
  });

  test("is listed by name and type, in any case, without its extensions", async () => {
    const { call } = await withCluster();
    const ids = async (path) => (await call("GET", path)).body.value.map(({ id }) => id);
    const type = "resourceType eq 'microsoft.containerservice/managedclusters'";
    expect(await ids(`${SUBSCRIPTION}/resources?$filter=name eq 'aks' and ${type}`)).toEqual([CLUSTER]);
    expect(await ids(`${SUBSCRIPTION}/resources?$filter=name eq 'aks2' and ${type}`)).toEqual([]);
    expect(await ids(`/${GROUP.toLowerCase()}/resources`)).toEqual([CLUSTER]);
  });
});

describe("Safeguards", () => {
  test("cannot be deleted or weakened, and keep exclusions until an empty list is written", async () => {
    const { call, store } = await withCluster();
    expect((await call("DELETE", SAFEGUARDS)).code).toBe("OperationNotAllowed");
    expect((await call("PUT", SAFEGUARDS, { properties: { level: "Warn" } })).code).toBe("BadRequest");
    await call("PUT", SAFEGUARDS, { properties: { excludedNamespaces: ["legacy"] } });
    await call("PUT", SAFEGUARDS, { properties: { level: "Enforce" } });
    expect(policyOf(store, CLUSTER).excludedNamespaces).toEqual(["legacy"]);
    await call("PUT", SAFEGUARDS, { properties: { excludedNamespaces: [] } });
    expect(policyOf(store, CLUSTER).excludedNamespaces).toEqual([]);
  });

  test.each([
    ["of the probes rule", {}, { assigned: true, probesExempt: true }],
    ["that has yet to expire", { expiresOn: "2999-01-01T00:00:00Z" }, { assigned: true, probesExempt: true }],
    ["that has expired", { expiresOn: "2020-01-01T00:00:00Z" }, { assigned: true, probesExempt: false }],
    ["of another rule", { policyDefinitionReferenceIds: ["other"] }, { assigned: true, probesExempt: false }],
    ["of everything", { policyDefinitionReferenceIds: [] }, { assigned: false }],
    ["from an unknown assignment", { policyAssignmentId: `${ASSIGNMENT}2` }, { assigned: true, probesExempt: false }],
  ])("under an exemption %s", async (_name, properties, policy) => {
    const { call, store } = await withCluster();
    await call("PUT", EXEMPTION, exemption(properties));
    expect(policyOf(store, CLUSTER)).toMatchObject(policy);
  });
});

describe("a role assignment", () => {
  test("is refused twice over, changed, or with a principal that is no GUID", async () => {
    const { call } = await withCluster();
    expect((await call("PUT", grantId(1), grant())).status).toBe(201);
    expect((await call("PUT", grantId(1), grant())).status).toBe(201);
    expect((await call("PUT", grantId(2), grant())).code).toBe("RoleAssignmentExists");
    expect((await call("PUT", grantId(1), grant(undefined, guid(7)))).code).toBe("RoleAssignmentUpdateNotPermitted");
    expect((await call("PUT", grantId(3), grant(undefined, "admins"))).code).toBe("InvalidPrincipalId");
    expect((await call("PUT", grantId(4, GROUP), grant())).code).toBe("ok");
  });

  test.each([
    ["a missing cluster", CLUSTER, "ParentResourceNotFound"],
    ["a cluster in a missing group", CLUSTER.replace("/rg/", "/other/"), "ResourceGroupNotFound"],
    ["something missing in our group", `${GROUP}/providers/Microsoft.Dashboard/grafana/amg`, "ParentResourceNotFound"],
    ["the customer's zone", `${SUBSCRIPTION}/resourceGroups/dns/providers/Microsoft.Network/dnsZones/a.com`, "ok"],
  ])("on %s", async (_name, scope, code) => {
    expect((await (await standIn()).call("PUT", grantId(1, scope), grant())).code).toBe(code);
  });

  test("is listed at its scope and below, and from above only without atScope()", async () => {
    const { call } = await withCluster();
    await call("PUT", grantId(1, GROUP), grant());
    await call("PUT", grantId(2), grant());
    const names = async (scope, query = "") =>
      (await call("GET", `${scope}/providers/Microsoft.Authorization/roleAssignments${query}`)).body.value.map(
        ({ name }) => name,
      );
    expect(await names(CLUSTER, "?$filter=atScope()")).toEqual([guid(1), guid(2)]);
    expect(await names(GROUP, "?$filter=atScope()")).toEqual([guid(1)]);
    expect(await names(GROUP)).toEqual([guid(1), guid(2)]);
  });
});
