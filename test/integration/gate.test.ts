import { withKube } from "../../lib/clients/kube/client";
import { waitForAccess } from "../../lib/runtime/gate/access";
import { Api } from "../../sandbox/cluster/api";
import { ControlPlane } from "../../sandbox/cluster/control-plane";
import { Gatekeeper } from "../../sandbox/cluster/policy/gatekeeper";
import { ENFORCED } from "../../sandbox/cluster/policy/rules";
import { managedPolicies, policiesInEffect } from "../../sandbox/cluster/policy/validating-policies";
import { ensureTools } from "../../lib/clients/toolchain/install";
import { drydock } from "../support/cli";
import { recorder } from "../support/context";
import { runGateWith } from "../support/gate";
import { answersOf, furnish, generatedBindings, recorded } from "../support/gatekeeper-questions";
import { writeKubeconfig } from "../support/loopback";
import { POLICY_CASES } from "../support/policy-cases";
import { scratch } from "../support/project";

const EXEMPTED = { ...ENFORCED, probes: undefined };
let plane, gatekeeper, target;

// No controller runs, so ServiceAccounts, quota counts and deletions happen only when a test says so.
const account = (name) =>
  plane.api.create(`/api/v1/namespaces/${name}/serviceaccounts`, { metadata: { name: "default" } });
const bareNamespace = (name, labels = {}) => plane.api.create("/api/v1/namespaces", { metadata: { name, labels } });
const namespace = (name, labels = {}) => bareNamespace(name, labels).then(() => account(name));

async function as(token, cluster = { "certificate-authority-data": plane.certificateAuthorityData }) {
  return { kubeconfig: await writeKubeconfig(scratch(), { server: plane.server, ...cluster }, { token }) };
}

beforeAll(async () => {
  const { bin } = await ensureTools();
  plane = await ControlPlane.start({ directory: scratch(), bin, controllers: [], scheduler: false });
  gatekeeper = await Gatekeeper.install(plane);
  plane.setAdmins(["ada"]);
  target = await as(plane.tokenFor("ada"));
  await Promise.all([namespace("legacy"), namespace("shop", { "pod-security.kubernetes.io/enforce": "restricted" })]);
  await furnish(plane.api);
});
afterAll(() => plane?.stop());

const gate = (settings = {}, steps = [], who = target) => runGateWith(who, settings, steps);

const PASS = { verdict: "pass" };
const BRIEFLY = { timeoutSeconds: 1 };

describe.each(["vap", "webhook"])("refusals by %s", (admission) => {
  const load = (rules, excludedNamespaces = []) => gatekeeper.load({ admission, rules, excludedNamespaces });

  test.each([
    ["enforces", EXEMPTED, "enforcing", "lifted"],
    ["warns about probes", { ...ENFORCED, probes: "warn" }, "enforcing", "warning"],
    ["only warns", { latest: "warn", probes: "warn" }, "warning", "warning"],
  ])("passes a cluster that %s", async (_name, rules, safeguards, probesRule) => {
    await load(rules);
    expect(await gate()).toMatchObject({ ...PASS, evidence: { safeguards, probesRule } });
  });

  test("waits for the exemption, until the deadline or until it comes", async () => {
    await load(ENFORCED);
    expect(await gate(BRIEFLY)).toMatchObject({ verdict: "timeout", cause: "exemption" });
    expect(await gate({}, [[/exemption/, () => load(EXEMPTED)]])).toMatchObject(PASS);
  });

  test("waits for an exclusion, with the control in another namespace", async () => {
    await load(ENFORCED);
    const settings = { namespaces: ["legacy"], excludedNamespaces: ["legacy"] };
    const { verdict, evidence } = await gate(settings, [[/legacy/, () => load(ENFORCED, ["legacy"])]]);
    expect(verdict).toBe("pass");
    expect(evidence.answers).toContainEqual({
      namespace: "default",
      asked: "witness",
      answer: expect.stringMatching(/^4/),
    });
    expect(await gate({ ...BRIEFLY, namespaces: ["legacy", "shop"], excludedNamespaces: ["legacy"] })).toMatchObject({
      cause: "exemption",
    });
  });

  test("fails on another rule", async () => {
    await load(EXEMPTED);
    const report = await gate({ subject: { image: "db:1", container: { resources: {} } } });
    expect(report).toMatchObject({ verdict: "fail", message: expect.stringContaining("k8sazurev1containerrequests") });
  });
});

test("rules that load one by one must settle", async () => {
  await gatekeeper.load({ rules: {} });
  const report = await gate({ settleSeconds: 3 }, [
    [/to be loaded/, () => gatekeeper.load({ rules: { latest: "deny" } })],
    [/to hold/, () => gatekeeper.load({ rules: ENFORCED })],
    [/exemption/, () => gatekeeper.load({ rules: EXEMPTED })],
  ]);
  expect(report).toMatchObject(PASS);
});

test("replicas must agree", async () => {
  await gatekeeper.load({ rules: EXEMPTED }, { rules: EXEMPTED }, { rules: EXEMPTED }, { rules: ENFORCED });
  // Only a burst opens the fourth connection, the stale replica's, and only if its requests overlap in the webhook.
  gatekeeper.latencyMs = 500;
  const catchUp = () => gatekeeper.load({ rules: EXEMPTED });
  const report = await gate({}, [[/replicas|exemption/, catchUp]]).finally(() => (gatekeeper.latencyMs = 0));
  expect(report).toMatchObject(PASS);
});

test("a webhook that is down is waited for, whether it fails open or closed", async () => {
  const recover = () => (gatekeeper.health = "up");
  await gatekeeper.load({ rules: EXEMPTED });
  gatekeeper.health = "down";
  expect(await gate({}, [[/to be loaded/, recover]])).toMatchObject(PASS);
  await gatekeeper.setFailurePolicy("Fail");
  gatekeeper.health = "down";
  expect(await gate({}, [[/usable answer/, recover]])).toMatchObject(PASS);
  await gatekeeper.setFailurePolicy("Ignore");
});

test("behind a generated policy the webhook is waited for, and a pass without it says so", async () => {
  const unseen = expect.stringContaining("webhook never answered");
  await gatekeeper.load({ rules: EXEMPTED, admission: "vap" });
  expect(await gate()).toMatchObject({ ...PASS, details: expect.not.arrayContaining([unseen]) });
  gatekeeper.health = "down";
  const reports = [await gate({ timeoutSeconds: 4 }), await gate({ settleSeconds: 0 })];
  gatekeeper.health = "up";
  await gatekeeper.load({ rules: EXEMPTED });
  expect(reports).toMatchObject([
    { verdict: "timeout", cause: "webhook-silent" },
    { ...PASS, details: expect.arrayContaining([unseen]) },
  ]);
});

test("a webhook that never answers holds up no deadline", async () => {
  gatekeeper.health = "slow";
  const report = await gate({ timeoutSeconds: 0.5 }).finally(() => (gatekeeper.health = "up"));
  expect(report).toMatchObject({ verdict: "timeout", evidence: { answers: [] } });
});

test("a quota and Pod Security are named", async () => {
  await namespace("full");
  const quotas = "/api/v1/namespaces/full/resourcequotas";
  await plane.api.create(quotas, { metadata: { name: "none" }, spec: { hard: { pods: "0" } } });
  const count = () =>
    plane.api.patch(`${quotas}/none/status`, { status: { hard: { pods: "0" }, used: { pods: "0" } } });
  await count();
  expect(await gate({ namespaces: ["full"] })).toMatchObject({
    verdict: "fail",
    message: expect.stringContaining("quota none"),
  });
  const report = await gate({ subject: { image: "db:1", podSpec: { securityContext: {} } } });
  expect(report).toMatchObject({ verdict: "fail", message: expect.stringContaining("PodSecurity") });
});

test("a new namespace is waited for; a missing or dying one is not", async () => {
  await bareNamespace("new");
  expect(await gate({ namespaces: ["new"] }, [[/ServiceAccount/, () => account("new")]])).toMatchObject(PASS);
  await plane.api.delete("/api/v1/namespaces/new");
  expect(await gate({ namespaces: ["shop", "new"] })).toMatchObject({
    verdict: "fail",
    cause: "namespace-terminating",
  });
  expect(await gate({ namespaces: ["shop", "absent"] })).toMatchObject({
    verdict: "fail",
    message: "namespace absent does not exist",
  });
});

test("Azure RBAC is waited for, up to the access timeout", async () => {
  const newcomer = await as(plane.tokenFor("grace"));
  const access = (seconds) => withKube(newcomer, (client) => waitForAccess({ client, reporter: recorder() }, seconds));
  expect(await gate({ accessTimeoutSeconds: 1 }, [], newcomer)).toMatchObject({ verdict: "fail", cause: "azure-rbac" });
  await expect(access(1)).rejects.toThrow(/Cluster Admin, which infra-access grants/);
  expect(await gate({}, [[/role assignment/, () => plane.setAdmins(["ada", "grace"])]], newcomer)).toMatchObject(PASS);
  await access(10);
});

test("a bad token and a foreign certificate fail", async () => {
  expect(await gate({}, [], await as("nobody"))).toMatchObject({ verdict: "fail", cause: "credentials" });
  expect(await gate({}, [], await as(plane.tokenFor("ada"), {}))).toMatchObject({ verdict: "fail", cause: "tls" });
});

test("a server that is lost is waited for, and one that was never reached is not", async () => {
  await gatekeeper.load({ rules: ENFORCED });
  let unreached;
  const restart = async () => {
    const flags = ["--kubeconfig", target.kubeconfig, "--namespace", "shop", "--timeout", "1s"];
    unreached = await drydock(scratch(), ["gate", ...flags]);
    await gatekeeper.load({ rules: EXEMPTED });
    await plane.startApiServer();
  };
  const steps = [
    [/exemption/, () => plane.stopApiServer()],
    [/accept a connection/, restart],
  ];
  expect(await gate({ timeoutSeconds: 90 }, steps)).toMatchObject(PASS);
  expect(unreached).toMatchObject({ code: 1, stderr: expect.stringContaining("cannot reach") });
});

describe("the stand-in answers as the real Gatekeeper did", () => {
  // AKS words these in its own way, which is neither the library's nor that of Azure's older sample.
  const OWN_WORDS =
    /^(.*\[azurepolicy-k8sazurev\d(?:containerno|containerreq|antiaff|unique)\S+\] (?:\[Implied.*?\] )?).*/;
  const shapeOf = (text) =>
    text
      .replace(/-[0-9a-f]{20}\b/g, "")
      .split(/\n|(?<=denied the request: )/)
      .map((line) => line.replace(OWN_WORDS, "$1"))
      .toSorted();
  const shapes = (answers) =>
    answers.map(({ message = "", warnings, ...rest }) => ({
      ...rest,
      message: shapeOf(message),
      warnings: warnings.map(shapeOf),
    }));

  beforeAll(async () => {
    await plane.api.delete(
      "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/gatekeeper-mutating-webhook-configuration",
    );
    await policiesInEffect(plane.api);
  });
  afterAll(() => gatekeeper.setFailurePolicy("Ignore"));

  test.each(["webhook", "vap"])("by %s", async (admission) => {
    expect(shapes(await answersOf(gatekeeper, plane.api, admission))).toEqual(shapes(recorded(admission)));
  });

  test("in the names of what it generates", async () => {
    const names = (bindings) => bindings.map((each) => ({ ...each, binding: shapeOf(each.binding) }));
    expect(names(await generatedBindings(gatekeeper, plane.api))).toEqual(names(recorded("bindings")));
  });
});

describe("the sandbox judges as check does", () => {
  let user;
  beforeAll(async () => {
    await gatekeeper.load({ rules: ENFORCED });
    await Promise.all(managedPolicies([]).map((policy) => plane.api.apply(policy)));
    await policiesInEffect(plane.api);
    user = new Api({
      server: plane.server,
      certificateAuthorityData: plane.certificateAuthorityData,
      token: plane.tokenFor("ada"),
    });
  });
  afterAll(() => user.close());

  /** Submits an object, and then what its controller would make of it as it was admitted, down to the Pod. */
  async function outcomeOf(object, client = user) {
    const { status, body, warnings } = await client.dryRun(object);
    if (status !== 201) return /denied (the )?request/.test(body.message) ? "refused" : body.message;
    const { jobTemplate, template } = body.spec ?? {};
    const kind = jobTemplate ? { apiVersion: "batch/v1", kind: "Job" } : { apiVersion: "v1", kind: "Pod" };
    const { metadata, spec } = jobTemplate ?? template ?? {};
    const made = { ...kind, metadata: { ...metadata, name: "made", namespace: object.metadata.namespace }, spec };
    const next = spec ? await outcomeOf(made, plane.api) : "admitted";
    return next === "admitted" && warnings.some((line) => line.includes("cannot tell")) ? "doubted" : next;
  }

  test.each(POLICY_CASES)("$rule: $name", async ({ objects }) => {
    const outcomes = await Promise.all(objects.map(async ({ object }) => [object.kind, await outcomeOf(object)]));
    expect(outcomes).toEqual(objects.map(({ object, sandbox }) => [object.kind, sandbox]));
  });
});

test("nothing was stored", async () => {
  for (const path of ["/api/v1/pods", "/apis/batch/v1/jobs"]) expect(await plane.api.list(path)).toEqual([]);
  expect(JSON.stringify(await plane.api.list("/api/v1/namespaces"))).not.toContain("drydock-access");
});
