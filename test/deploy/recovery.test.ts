import { adviceFor } from "../../lib/clients/terraform/advice";
import { diagnose } from "../../lib/clients/terraform/diagnosis";
import { TerraformError } from "../../lib/clients/terraform/failure";
import { transientCause } from "../../lib/clients/terraform/transient";
import { withAdvice } from "../../lib/commands/deploy/advice";
import { isCovered } from "../../lib/commands/deploy/changes";
import { checkOwner } from "../../lib/commands/deploy/recovery/adopt";
import { orphanedResources } from "../../lib/commands/deploy/recovery/orphaned";
import { overallExitCode } from "../../lib/commands/deploy/report";
import { isInUse, Journal } from "../../lib/commands/workdir/journal";
import { Inventory } from "../../lib/inventory/inventory";
import { scratch } from "../support/project";

test.each([
  ["unexpected status 400 (400 Bad Request) with error: PrincipalNotFound: Principal 1 does not exist", true],
  ['policy.ExemptionsClient#CreateOrUpdate: StatusCode=404 Code="PolicyAssignmentNotFound"', true],
  ["unexpected status 429 (429 Too Many Requests) with error: SubscriptionRequestsThrottled", true],
  ["unexpected status 503 (503 Service Unavailable)", true],
  [
    "OperationNotAllowed: Operation is not allowed because there's an in progress update managed cluster operation",
    true,
  ],
  ['Get "https://aks/version": dial tcp 10.0.0.1:443: connect: connection refused', true],
  ['secrets is forbidden: User "u" cannot list resource "secrets" in API group ""', true],
  ['nodes is forbidden: User "u" cannot patch resource "nodes": (automatic-authz)', false],
  ["pods \"p\" is forbidden: ValidatingAdmissionPolicy 'aks-managed-baseline' denied request", false],
  ["OperationNotAllowed: Downgrading Kubernetes version 1.37 to 1.36 is not allowed", false],
  ["unexpected status 400 (400 Bad Request) with error: InvalidTemplate: rg-demo-500", false],
])("%s: worth another try? %s", (message, worth) => {
  expect(transientCause(message, { accessTimeout: 600 }) !== undefined).toBe(worth);
});

test.each([
  ["OverconstrainedZonalAllocationRequest", "systemPool: hosted"],
  ["OperationNotAllowed: results in exceeding approved standardDLDSv5Family Cores quota", "az vm list-usage"],
  ["403 AuthorizationFailed: The client", "drydock doctor"],
  ["AADSTS700024: Client assertion is not within its valid time range", "--login workloadidentity"],
  ["AADSTS50076: you must use multi-factor authentication", "az login"],
  ["getting credentials: exec: executable kubelogin not found", "az aks install-cli"],
  ['Error: "web" has no deployed releases', "helm uninstall"],
  ["409 RoleAssignmentExists: The role assignment already exists", "az role assignment delete"],
])("%s gets advice", (message, advice) => {
  expect(adviceFor(message).next).toContain(advice);
});

test("an error with advice is not tried again, but for a cluster role, which gets its advice after the wait", () => {
  const gate = { accessTimeout: 90 };
  const noRole = `storageclasses "a" is forbidden: User "u" cannot get resource "storageclasses": User does not have access to the resource in Azure.`;
  expect(transientCause("unexpected status 500 with error: ZonalAllocationFailed", gate)).toBeUndefined();
  expect(transientCause(noRole, gate)).toMatchObject({ retrySeconds: 90 });
  expect(adviceFor(noRole).next).toContain("access.clusterAdmins");
});

test("a grant on backups that are gone is explained, and no other grant is taken for one", () => {
  const message = "listing role definitions: unexpected status 404 (404 Not Found) with error: ResourceNotFound";
  const failureOf = (name) => {
    const problem = { address: `azurerm_role_assignment.${name}`, message, ...diagnose(message) };
    return new TerraformError("apply", [withAdvice(new Inventory({}), problem)]).message;
  };
  expect(failureOf("restore-main")).toContain("take `restore` out");
  expect(failureOf("dns-records")).toContain("fix the cause");
});

test.each([
  ["create", "replace", true],
  ["create", "import", true],
  ["replace", "create", true],
  ["update", "replace", false],
  ["create", "delete", false],
  ["repair", "update", false],
])("does approving %s cover %s? %s", (given, action, covered) => {
  expect(isCovered([{ address: "a", action }], [{ address: "a", action: given }])).toBe(covered);
});

test.each([
  ["has no tags, though ours always has", ["update"], {}, { project: "demo" }, "its tag project is missing"],
  ["would be replaced", ["delete", "create"], undefined, undefined, "would delete it"],
])("what %s is not adopted", (_name, actions, found, wanted, reason) => {
  const planned = [{ address: "a.b", change: { actions, before: { tags: found }, after: { tags: wanted } } }];
  expect(() => checkOwner("dev-infra", new Map([["a.b", "/id"]]), planned)).toThrow(reason);
  expect(() => checkOwner("dev-infra", new Map(), planned)).not.toThrow();
});

describe("what went with the cluster", () => {
  const resource = (address, attributes = {}) => ({ address, type: address.split(".")[0], attributes });
  const wait = (name, server, cluster) =>
    resource(`terraform_data.${name}`, { input: { server }, triggers_replace: { cluster, task: '{"kind":"gate"}' } });
  const software = [wait("gate", "old", "issuer-1"), wait("stop", "old"), resource("helm_release.app")];
  const access = [
    resource("azurerm_role_assignment.admin", { id: "/RG/aks/role" }),
    resource("azurerm_role_assignment.grafana", { id: "/rg/aks-grafana/role" }),
    resource("azurerm_role_assignment.dns", { id: "/rg2/zone/role" }),
  ];
  test.each([
    ["nothing, while it lives", software, { issuer: "issuer-1" }, []],
    ["all the software, once it is deleted", software, { lostScope: "/rg/aks" }, ["gate", "stop", "app"]],
    ["all the software, once it is made anew", software, { issuer: "issuer-2" }, ["gate", "stop", "app"]],
    [
      "only old waits, once up has begun on the new one",
      [...software, wait("access", "new", "issuer-2")],
      { issuer: "issuer-2" },
      ["gate", "stop"],
    ],
    [
      "the same, of waits that record no address",
      [wait("gate", undefined, "issuer-1"), wait("app", undefined, "issuer-2"), wait("access", "new", "issuer-2")],
      { issuer: "issuer-2" },
      ["gate"],
    ],
    [
      "no wait that merely has the cluster's earlier address",
      [wait("gate", "old", "issuer-1"), wait("access", "new", "issuer-1")],
      { issuer: "issuer-1" },
      [],
    ],
    ["the roles on it", access, { lostScope: "/rg/aks" }, ["admin"]],
    ["the roles in its group, if that is gone too", access, { lostScope: "/rg" }, ["admin", "grafana"]],
  ])("%s", (_name, resources, inAzure, names) => {
    expect(orphanedResources(resources, inAzure).map(({ address }) => address.split(".")[1])).toEqual(names);
  });
});

test("a second run is kept out of a working folder until the first has ended", async () => {
  const folder = scratch();
  const claim = (journal) => journal.claim("dev", () => {}, new AbortController().signal);
  const first = new Journal(folder);
  await claim(first);
  const second = new Journal(folder);
  await expect(claim(second)).rejects.toThrow(`another drydock is working on dev (process ${process.pid}`);
  first.close();
  await claim(second);
  second.close();
  expect(isInUse(folder)).toBe(false);
});

test.each([
  [[0, 0], 0],
  [[0, 4], 2],
  [[4, 4], 4],
  [[3], 3],
  [[1, 4], 1],
])("environments that end with %j give exit %i", (codes, code) => {
  expect(overallExitCode(codes)).toBe(code);
});
