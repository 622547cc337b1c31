import { ControlPlane } from "../../sandbox/cluster/control-plane";
import { ENFORCED } from "../../sandbox/cluster/policy/rules";
import { ensureTools } from "../../lib/clients/toolchain/install";
import { runGateWith } from "../support/gate";
import { answersOf, furnish, generatedBindings } from "../support/gatekeeper-questions";
import { writeKubeconfig } from "../support/loopback";
import { workload } from "../support/manifests";
import { scratch } from "../support/project";
import { expansion, NEEDED, startGatekeeper } from "./gatekeeper";
import { describeWith, expectRecorded } from "./programs";

const EXEMPTED = { ...ENFORCED, probes: undefined };
const PASS = { verdict: "pass" };
const BRIEFLY = { timeoutSeconds: 3 };

describeWith(NEEDED, "the real Gatekeeper", () => {
  let plane, gatekeeper, target;
  const gate = (settings = {}, steps = []) => runGateWith(target, { timeoutSeconds: 60, ...settings }, steps);

  beforeAll(async () => {
    const { bin } = await ensureTools();
    plane = await ControlPlane.start({ directory: scratch(), bin, controllers: [], scheduler: false });
    plane.setAdmins(["ada"]);
    const cluster = { server: plane.server, "certificate-authority-data": plane.certificateAuthorityData };
    target = { kubeconfig: await writeKubeconfig(scratch(), cluster, { token: plane.tokenFor("ada") }) };
    await furnish(plane.api);
    gatekeeper = await startGatekeeper(plane);
  });
  afterAll(() => Promise.all([gatekeeper?.stop(), plane?.stop()]));

  test("the expansion that serves Deployments cannot serve CronJobs too", async () => {
    await gatekeeper.expand(expansion(["CronJob"]));
    const { status, body } = await plane.api.dryRun(workload("CronJob"));
    await gatekeeper.expand(expansion());
    expect([status, body.message]).toEqual([500, expect.stringContaining('source field "spec.template"')]);
  });

  describe.each(["webhook", "vap"])("refusing by %s", (admission) => {
    const load = (rules, excludedNamespaces = []) => gatekeeper.load({ admission, rules, excludedNamespaces });

    test("nothing loaded is no pass", async () => {
      await load({});
      expect(await gate(BRIEFLY)).toMatchObject({ verdict: "timeout", cause: "policy-absent" });
    });

    test("rules that arrive one by one are waited for", async () => {
      await load({});
      const report = await gate({ settleSeconds: 10 }, [
        [/to be loaded/, () => load({ latest: "deny" })],
        [/to hold/, () => load({ latest: "deny", probes: "deny" })],
        [/exemption/, () => load(EXEMPTED)],
      ]);
      expect(report).toMatchObject({ ...PASS, evidence: { probesRule: "lifted" } });
    });

    test("the probes rule is waited for while it denies", async () => {
      await load({ probes: "deny" });
      expect(await gate(BRIEFLY)).toMatchObject({ verdict: "timeout", cause: "exemption" });
      await load(ENFORCED);
      expect(await gate(BRIEFLY)).toMatchObject({ verdict: "timeout", cause: "exemption" });
    });

    test.each([
      ["warns about probes", { ...ENFORCED, probes: "warn" }, "enforcing", "warning"],
      ["has no probes rule", EXEMPTED, "enforcing", "lifted"],
      ["only warns", { latest: "warn", probes: "warn" }, "warning", "warning"],
    ])("a cluster that %s passes", async (_name, rules, safeguards, probesRule) => {
      await load(rules);
      expect(await gate()).toMatchObject({ ...PASS, evidence: { safeguards, probesRule } });
    });

    test("an exclusion is waited for, and one that was not declared is no pass", async () => {
      await load(ENFORCED);
      const report = await gate({ excludedNamespaces: ["shop"] }, [[/shop/, () => load(ENFORCED, ["shop"])]]);
      expect(report).toMatchObject(PASS);
      expect(await gate(BRIEFLY)).toMatchObject({ verdict: "timeout", cause: "policy-absent" });
    });

    test("another rule's refusal ends the gate", async () => {
      await load(EXEMPTED);
      const report = await gate({ subject: { image: "db:1", container: { resources: {} } } });
      expect(report).toMatchObject({
        cause: "denied",
        message: expect.stringContaining("k8sazurev1containerrequests"),
      });
    });

    test("a webhook that is down does not hide the probes rule", async () => {
      await load(ENFORCED);
      await gatekeeper.stop();
      const cause = admission === "vap" ? "exemption" : "policy-absent";
      expect(await gate(BRIEFLY).finally(gatekeeper.start)).toMatchObject({ verdict: "timeout", cause });
    });

    test("its answers are the recorded ones", async () => {
      expectRecorded(`gatekeeper-${admission}`, await answersOf(gatekeeper, plane.api, admission));
    });
  });

  describe("with a generated policy for the control rule, and Azure's Rego for the probes rule", () => {
    const load = (rules) => gatekeeper.load({ rules, inCel: ["latest"] });

    test("the probes rule is found when a webhook that was down is back", async () => {
      await load(ENFORCED);
      await gatekeeper.stop();
      const report = await gate({ settleSeconds: 5 }, [
        [/webhook to answer/, gatekeeper.start],
        [/exemption/, () => load(EXEMPTED)],
      ]);
      expect(report).toMatchObject({ ...PASS, details: [expect.any(String), expect.any(String)] });
    });

    test("a pass after a longer outage says that the webhook was not seen", async () => {
      await load(ENFORCED);
      await gatekeeper.stop();
      const report = await gate({ settleSeconds: 0.3 }).finally(gatekeeper.start);
      expect(report).toMatchObject(PASS);
      expect(report.details).toContainEqual(expect.stringContaining("webhook never answered"));
    });

    test("a webhook that hangs is no pass", async () => {
      await load(ENFORCED);
      gatekeeper.signal("SIGSTOP");
      const report = await gate({ timeoutSeconds: 8 }).finally(() => gatekeeper.signal("SIGCONT"));
      expect(report).toMatchObject({ verdict: "timeout", cause: "slow-admission" });
    });
  });

  test("the policies that it generates have the recorded names", async () => {
    expectRecorded("gatekeeper-bindings", await generatedBindings(gatekeeper, plane.api));
  });
});
