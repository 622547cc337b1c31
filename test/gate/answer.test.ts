import { classify } from "../../lib/runtime/gate/answer";
import { dryRunOf, questionsOf, rulesOf } from "../../lib/runtime/gate/questions";
import { admitted, byWebhook, forbidden, IMAGES, LATEST, PROBES, status } from "../support/admission";
import { recorded } from "../support/gatekeeper-questions";
import { simulate } from "./simulation";

const read = (response, rules) => classify(response, "Pod", rulesOf({ rules }));
const vap = (policy, binding) =>
  forbidden(`ValidatingAdmissionPolicy '${policy}'${binding ? ` with binding '${binding}'` : ""} denied request: no`);

test.each([
  ["a constraint", byWebhook(LATEST)],
  ["a newer version of its template", byWebhook(LATEST.replace("v2", "v3"))],
  ["a generated policy without its binding", vap("gatekeeper-k8sazurev2containernolatestimage")],
  ["a binding named after the constraint", vap("gatekeeper-other", `gatekeeper-${LATEST}`)],
  ["a binding named after both", vap("x", `gatekeeper-k8sazurev2containernolatestimage-${LATEST}`)],
  ["a policy of the user's", vap("no.latest", "anything"), { control: "no.latest" }],
])("knows the control rule as %s", (_name, response, rules = undefined) => {
  expect(read(response, rules)).toMatchObject({ admitted: false, denied: ["control"], others: [] });
});

test.each([
  ["in another rule's text", status(403, `admission webhook "w" denied the request: [${IMAGES}] unlike [${PROBES}]`)],
  ["inside another constraint's name", byWebhook("team-k8sazurev2containerenforceprob-copy")],
  ["in the object's name", status(403, `pods "${PROBES}" is forbidden: exceeded quota: q`)],
  [
    "in a quoted policy",
    forbidden(`ValidatingAdmissionPolicy 'a' denied request: ValidatingAdmissionPolicy '${PROBES}'`),
  ],
  ["as the start of a longer name", vap("probes-and-more"), { exempted: "probes" }],
])("does not mistake a rule's name %s", (_name, response, rules = undefined) => {
  expect(read(response, rules)).toMatchObject({ denied: [], others: [expect.any(String)] });
});

describe.each(["webhook", "vap"])("the real Gatekeeper's answers by %s", (admission) => {
  const responseTo = (state, asked) => {
    // A policy refuses a control that breaks both rules for either, so that answer is not recorded.
    const {
      status: code,
      message,
      warnings,
    } = recorded(admission).find((each) => each.state === state && each.asked === asked) ?? {};
    if (!code) return responseTo("probes removed", asked);
    return { ...(message ? status(code, message) : admitted({ kind: asked === "job" ? "Job" : "Pod" })), warnings };
  };

  test.each([
    ["probes denied", "pod", { denied: ["exempted"], warned: [], format: admission, generated: admission === "vap" }],
    ["probes denied", "job", { denied: ["exempted"], warned: [], format: "webhook" }],
    ["probes warned", "control", { denied: ["control"], warned: ["exempted"], format: admission }],
    ["probes warned", "pod", { admitted: true, warned: ["exempted"], format: undefined }],
    ["probes removed", "control", { denied: ["control"], warned: [], format: admission }],
  ])("are read rightly: %s, %s", (state, asked, expected) => {
    expect(read(responseTo(state, asked))).toMatchObject({ ...expected, others: [] });
  });

  test.each([
    ["nothing loaded", { verdict: "timeout", cause: "policy-absent" }],
    ["probes denied", { verdict: "timeout", cause: "exemption" }],
    ["probes warned", { verdict: "pass", evidence: { safeguards: "enforcing", probesRule: "warning" } }],
    ["probes removed", { verdict: "pass", evidence: { safeguards: "enforcing", probesRule: "lifted" } }],
    ["namespace excluded", { verdict: "timeout", cause: "policy-absent" }],
  ])("give the right verdict with %s", (state, expected) => {
    const world = ({ kind, control }) => responseTo(state, control ? "control" : kind.toLowerCase());
    expect(simulate(world, { timeoutSeconds: 20 })).toMatchObject(expected);
  });
});

test("a warning that merely mentions the rule is none", () => {
  expect(read(admitted({ kind: "Pod" }, `namespace [${LATEST}] is odd`))).toMatchObject({ warned: [] });
});

test.each([
  ["a webhook's own error", status(500, 'admission webhook "w" denied the request: internal error')],
  [
    "a policy whose parameters have not loaded",
    forbidden(`ValidatingAdmissionPolicy 'a' with binding 'b' denied request: failed to configure binding`),
  ],
  ["a quota that is not counted yet", forbidden("status unknown for quota: q")],
  ["a success that is a Status", { ...status(200, "ok") }],
  ["a success of another kind", admitted({ kind: "Job" })],
])("%s is retried", (_name, response) => {
  expect(read(response)).toMatchObject({ obstacle: "unavailable" });
});

test("a server's text cannot drive the terminal or flood it", () => {
  const { text } = read(status(500, `\u001b[2J\r\n✓ gate: passed${"x".repeat(100_000)}`));
  expect(text).toMatch(/^500 \[2J ✓ gate: passedx{500,600}…$/);
});

test.each([
  ["registry.test:5000/team/db:1.2", "registry.test:5000/team/db:latest"],
  ["db:1@sha256:abc", "db:latest"],
  ["registry.test:5000/db@sha256:abc", "registry.test:5000/db:latest"],
])("the control of %s differs from the Pod in its tag alone", (image, tagged) => {
  const subject = { image, labels: { team: "a" }, podSpec: { hostname: "h" }, container: { args: ["x"] } };
  const [pod, control] = ["pod", "control"].map((role) =>
    JSON.stringify(dryRunOf({ role, namespace: "shop" }, subject)),
  );
  expect(control).toBe(pod.replace(image, tagged));
  for (const part of ['"team":"a"', '"hostname":"h"', '"args":["x"]', "dryRun=All"]) expect(pod).toContain(part);
});

test.each([
  ["an image without a tag", () => dryRunOf({ role: "pod", namespace: "a" }, { image: "registry.test:5000/db" })],
  ["an image tagged latest", () => dryRunOf({ role: "pod", namespace: "a" }, { image: "db:latest" })],
  ["a namespace that would change the path", () => questionsOf({ namespaces: ["a/pods?x="] })],
  [
    "nowhere to run the control",
    () => questionsOf({ namespaces: [], excludedNamespaces: ["default", "kube-public", "kube-node-lease"] }),
  ],
  ["one rule in both roles", () => rulesOf({ rules: { control: "a", exempted: "a" } })],
])("refuses %s", (_name, attempt) => {
  expect(attempt).toThrow(expect.objectContaining({ exitCode: 3 }));
});
