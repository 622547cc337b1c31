import fc from "fast-check";
import * as answers from "../support/admission";
import { replicas, simulate, timeline, where } from "./simulation";

const { admitted, AZURE_RBAC, byPolicy, byWebhook, CONVERGED, EMPTY, forbidden, IMAGES, LATEST } = answers;
const { KUBERNETES_RBAC, policy, PROBES, status, UNEXEMPTED } = answers;

const inNamespace = (name) => (question) => question.namespace === name;
const isJob = ({ kind }) => kind === "Job";
const isPod = ({ kind }) => kind === "Pod";
const isControl = ({ control }) => control;
const VAP_CONVERGED = policy({ latest: "deny", vap: true });
const VAP_UNEXEMPTED = policy({ latest: "deny", probes: "deny", vap: true });
const NO_ACCOUNT = forbidden('error looking up service account shop/default: serviceaccount "default" not found');
const FAILING_CLOSED = status(500, 'Internal error occurred: failed calling webhook "validation.gatekeeper.sh"');
const TWO = { namespaces: ["shop", "billing"] };
const LEGACY = { excludedNamespaces: ["legacy"] };
const ONLY_LEGACY = { namespaces: ["legacy"], ...LEGACY };

describe("passes", () => {
  test.each([
    ["a converged cluster", CONVERGED, 0],
    ["one that warns about probes", policy({ latest: "deny", probes: "warn" }), 0],
    ["one that only warns", policy({ latest: "warn", probes: "warn" }), 0],
    ["one that refuses through policies", VAP_CONVERGED, 0],
    ["one that warns through policies", policy({ latest: "warn", vap: true }), 0],
    ["when the exemption arrives", timeline(UNEXEMPTED, [40, CONVERGED]), 40],
    ["when it arrives just before the deadline", timeline(UNEXEMPTED, [118, CONVERGED]), 118],
    ["when it reaches the policies", timeline(VAP_UNEXEMPTED, [40, VAP_CONVERGED]), 40],
    ["once new policy has settled", timeline(EMPTY, [20, CONVERGED]), 30],
    ["without settling again for the exemption", timeline(EMPTY, [5, UNEXEMPTED], [60, CONVERGED]), 60],
    ["settling anew after a fail-open", timeline(EMPTY, [5, CONVERGED], [12, EMPTY], [14, CONVERGED]), 24],
    ["settling when only the probes rule was there", timeline(policy({ probes: "deny" }), [20, CONVERGED]), 30],
    ["when the role arrives", timeline(AZURE_RBAC, [55, CONVERGED]), 55],
    ["when the ServiceAccount appears", timeline(where(isPod, NO_ACCOUNT, CONVERGED), [4, CONVERGED]), 4],
    ["after the server was lost", timeline(UNEXEMPTED, [5, "unreachable"], [50, CONVERGED]), 50],
    [
      "after a restart that refuses at first",
      timeline(UNEXEMPTED, [5, "unreachable"], [9, KUBERNETES_RBAC], [10, CONVERGED]),
      10,
    ],
    ["after throttling", timeline({ status: 429, warnings: [], body: "Too many requests" }, [9, CONVERGED]), 9],
    ["after a webhook failed closed", timeline(FAILING_CLOSED, [5, CONVERGED]), 5],
    [
      "when an exclusion arrives",
      timeline(CONVERGED, [30, where(inNamespace("legacy"), EMPTY, CONVERGED)]),
      30,
      LEGACY,
    ],
    ["with every listed namespace excluded", where(inNamespace("legacy"), EMPTY, UNEXEMPTED), 0, ONLY_LEGACY],
    ["with no namespace at all", CONVERGED, 0, { namespaces: [] }],
    [
      "promptly with 40 namespaces",
      timeline(UNEXEMPTED, [3, CONVERGED]),
      3,
      { namespaces: Array.from({ length: 40 }, (_, n) => `n${n}`) },
    ],
    ["on a link where everything is slow", (question) => ({ ...CONVERGED(question), tookMs: 4000 }), 11],
  ])("%s", (_name, world, from, settings = {}) => {
    const { verdict, seconds } = simulate(world, settings);
    expect(verdict).toBe("pass");
    expect(seconds).toBeGreaterThanOrEqual(from);
    expect(seconds).toBeLessThan(from + 1.5);
  });

  test("when the last replica catches up, on more evidence than usual", () => {
    const { verdict, seconds, evidence } = simulate(
      timeline(replicas(CONVERGED, CONVERGED, UNEXEMPTED), [30, CONVERGED]),
    );
    expect([verdict, evidence.bursts]).toEqual(["pass", 5]);
    expect(seconds).toBeGreaterThan(30);
    expect(seconds).toBeLessThan(36);
  });

  test.each([
    [CONVERGED, "enforcing", "lifted"],
    [policy({ latest: "deny", probes: "warn" }), "enforcing", "warning"],
    [policy({ latest: "warn", probes: "warn" }), "warning", "warning"],
  ])("and says which kind of cluster it found (%#)", (world, safeguards, probesRule) => {
    expect(simulate(world).evidence).toMatchObject({ safeguards, probesRule });
  });
});

describe("waits until the deadline, within 2 requests a second", () => {
  const VAP_WARNING = policy({ latest: "warn", vap: true });
  const warnedThenDenied = (question) => ({ ...byWebhook(PROBES), warnings: VAP_WARNING(question).warnings });
  const slowAdmission = (question) => ({ ...VAP_CONVERGED(question), tookMs: question.control ? 20 : 3020 });
  test.each([
    ["nothing is loaded", EMPTY, "policy-absent"],
    ["the exemption never comes", UNEXEMPTED, "exemption"],
    ["nor to the policies, where latest hides the probes rule", VAP_UNEXEMPTED, "exemption"],
    ["the rule covers Pods only", where(isJob, admitted, UNEXEMPTED), "exemption"],
    ["the rule covers Jobs only", where(isJob, UNEXEMPTED, CONVERGED), "exemption"],
    ["one namespace is not exempt", where(inNamespace("billing"), UNEXEMPTED, CONVERGED), "exemption", TWO],
    [
      "one namespace is excluded and nobody said so",
      where(inNamespace("billing"), EMPTY, CONVERGED),
      "policy-absent",
      TWO,
    ],
    ["the webhook fails open for the subjects alone", where(isControl, UNEXEMPTED, EMPTY), "exemption"],
    [
      "latest loads first, and probes within the settling time",
      timeline(EMPTY, [5, CONVERGED], [14, UNEXEMPTED]),
      "exemption",
    ],
    ["probes load during the first look", timeline(CONVERGED, [0.3, UNEXEMPTED]), "exemption"],
    ["policy appears too late to settle", timeline(EMPTY, [115, CONVERGED]), "settling"],
    ["a replica lacks the exemption", replicas(CONVERGED, CONVERGED, CONVERGED, UNEXEMPTED), "replicas-disagree"],
    ["a replica has no policy", replicas(CONVERGED, CONVERGED, CONVERGED, EMPTY), "replicas-disagree"],
    ["a replica only warns", replicas(CONVERGED, policy({ latest: "warn" })), "replicas-disagree"],
    ["an exclusion never comes", CONVERGED, "exclusion", LEGACY],
    ["an excluded namespace still warns", policy({ latest: "warn" }), "exclusion", LEGACY],
    ["a fail-open looks like an exclusion", EMPTY, "policy-absent", ONLY_LEGACY],
    ["another policy hides the control", where(isControl, byPolicy("no-latest"), EMPTY), "control-masked"],
    ["a policy answers the control while the webhook times out", slowAdmission, "slow-admission"],
    [
      "a policy answers the control while the webhook is briefly down",
      where(isControl, VAP_CONVERGED, timeline(UNEXEMPTED, [20, EMPTY], [27, UNEXEMPTED])),
      "exemption",
    ],
    [
      "a proxy answers the subjects with a page",
      where(isControl, CONVERGED, { status: 200, warnings: [], body: "<html>" }),
      "unavailable",
    ],
    [
      "a policy warns of the control while the webhook is briefly down",
      timeline(policy({ probes: "deny" }), [1, warnedThenDenied], [20, VAP_WARNING], [27, warnedThenDenied]),
      "exemption",
    ],
    ["the server stays lost", timeline(UNEXEMPTED, [5, "unreachable"]), "unreachable"],
  ])("%s", (_name, world, cause, settings = {}) => {
    const result = simulate(world, settings);
    expect(result).toMatchObject({ verdict: "timeout", cause });
    expect(result.requests / 120).toBeLessThanOrEqual(2);
  });

  test("also with 40 namespaces and a stale replica", () => {
    const namespaces = Array.from({ length: 40 }, (_, n) => `n${n}`);
    const result = simulate(replicas(CONVERGED, CONVERGED, UNEXEMPTED), { namespaces, timeoutSeconds: 1200 });
    expect(result).toMatchObject({ verdict: "timeout", cause: "replicas-disagree" });
    expect(result.requests / 1200).toBeLessThanOrEqual(2.05);
  });

  test("and no sooner than a throttling server asks", () => {
    expect(simulate(() => ({ ...status(429, "later"), retryAfter: 6 })).rounds).toHaveLength(20);
  });
});

describe("fails", () => {
  test.each([
    ["another rule", byWebhook(IMAGES), "denied", IMAGES, 0],
    ["another rule beside the probes rule", byWebhook(PROBES, IMAGES), "denied", IMAGES, 0],
    [
      "another rule that comes during the wait",
      timeline(UNEXEMPTED, [9, where(isJob, byWebhook(IMAGES), UNEXEMPTED)]),
      "denied",
      IMAGES,
      15,
    ],
    ["another policy", byPolicy("x", "aks-managed-baseline"), "denied", "aks-managed-baseline", 0],
    [
      "another webhook",
      status(400, 'admission webhook "kyverno.svc" denied the request: no probes'),
      "denied",
      "kyverno.svc",
      0,
    ],
    ["a quota", forbidden("exceeded quota: small, requested: pods=1"), "denied", "quota small", 0],
    ["Pod Security", forbidden('violates PodSecurity "restricted:latest": hostPath'), "denied", "PodSecurity", 0],
    ["a missing namespace", status(404, 'namespaces "shop" not found'), "namespace-missing", "shop", 0],
    [
      "a dying namespace",
      forbidden("unable to create new content in namespace shop because it is being terminated"),
      "namespace-terminating",
      "shop",
      0,
    ],
    ["Kubernetes RBAC", KUBERNETES_RBAC, "forbidden", "aks.test", 0],
    [
      "a refusal by the platform",
      forbidden('User "a" cannot create: Access denied for action (automatic-authz)'),
      "forbidden",
      "aks.test",
      0,
    ],
    ["a bad token", status(401, "Unauthorized"), "credentials", "sign in", 0],
    ["TLS", "tls", "tls", "TLS", 0],
    ["a role that never comes", AZURE_RBAC, "azure-rbac", "Azure RBAC", 61],
    ["a server that is never reached", "unreachable", "unreachable", "aks.test", 7],
  ])("on %s", (_name, world, cause, named, within) => {
    const result = simulate(timeline(world));
    expect(result).toMatchObject({ verdict: "fail", cause, message: expect.stringContaining(named) });
    expect(result.seconds).toBeLessThan(within + 0.1);
  });
});

describe("whatever the answers", () => {
  const worlds = [CONVERGED, VAP_CONVERGED, policy({ latest: "warn" }), UNEXEMPTED, VAP_UNEXEMPTED, EMPTY];
  const mishaps = [
    AZURE_RBAC,
    FAILING_CLOSED,
    NO_ACCOUNT,
    "unreachable",
    byWebhook(IMAGES),
    { status: 201, warnings: [], body: null },
  ];
  const world = fc.oneof(
    { arbitrary: fc.constantFrom(...worlds), weight: 8 },
    { arbitrary: fc.constantFrom(...mishaps), weight: 1 },
  );
  // Mostly good answers, or no run would come near a pass.
  const runs = fc.array(fc.tuple(fc.oneof(fc.constant(CONVERGED), world), fc.integer({ min: 1, max: 40 })), {
    size: "medium",
  });

  test("a pass holds the evidence for it", () => {
    let passes = 0;
    const property = fc.property(runs, (script) => {
      const queue = script.flatMap(([answer, length]) => Array(length).fill(answer));
      const next = (question, moment) => timeline(queue.shift() ?? CONVERGED)(question, moment);
      const { verdict, rounds } = simulate(next, { ...TWO, timeoutSeconds: 600 });
      if (verdict !== "pass") return;
      passes++;
      // Judged from the raw responses, not from the gate's reading of them.
      for (const { observations } of rounds.slice(-2)) {
        expect(observations.length).toBeGreaterThanOrEqual(8);
        expect(new Set(observations.map(({ question }) => JSON.stringify(question))).size).toBe(6);
        for (const { asked: question, response } of observations) {
          if (question.control) expect(JSON.stringify(response)).toContain(LATEST);
          else expect(response).toMatchObject({ status: 201, body: { kind: question.kind } });
          expect(JSON.stringify(response)).not.toContain(PROBES);
        }
      }
      const silent = ({ asked: question, response }) =>
        question.control && response.body?.kind === "Pod" && !response.warnings.length;
      const lastAbsent = rounds.findLast(({ observations }) => observations.some(silent))?.endedAt ?? -Infinity;
      expect(rounds.at(-1).startedAt - lastAbsent).toBeGreaterThanOrEqual(10_000);
    });
    fc.assert(property, { seed: 20, numRuns: 150 });
    expect(passes).toBeGreaterThan(50);
  });

  test("a stale replica that is met at random is not missed in 20 minutes of tries", () => {
    for (const stale of [UNEXEMPTED, EMPTY]) {
      for (let seed = 1; seed <= 10; seed++) {
        const draws = fc.sample(fc.noBias(fc.nat(2)), { seed, numRuns: 2500 });
        const result = simulate((question) => (draws.pop() === 0 ? stale : CONVERGED)(question), {
          timeoutSeconds: 1200,
        });
        expect(result.verdict).toBe("timeout");
        expect(result.requests).toBeLessThanOrEqual(2400);
      }
    }
  });
});
