import { diagnose } from "../../lib/clients/terraform/diagnosis";
import { withAdvice } from "../../lib/commands/deploy/advice";
import { linesOf } from "../../lib/errors";
import { Inventory } from "../../lib/inventory/inventory";

const job = { kind: "Job", metadata: { name: "seed", namespace: "tools" } };
const BLOCKS = {
  app: { chart: "web", namespace: "shop" },
  own: { chart: "assets/drydock-chart/v1", values: [JSON.stringify({ objects: [job] })] },
};
const inventory = new Inventory({ resource: { helm_release: BLOCKS } });
function explain(address, message) {
  const advised = withAdvice(inventory, { address, message, ...diagnose(message) });
  return [advised.message, ...linesOf(advised.advice ?? {})].join("\n");
}
const refusal = (kind, why) => `cannot patch "web" with kind ${kind.split(".")[0]}: ${kind} "web" is invalid: ${why}`;

test.each([
  ["Deployment.apps", 'spec.selector: Invalid value: {"matchLabels":{"a":"b"}}: field is immutable', "deployment"],
  [
    "StatefulSet.apps",
    "spec: Forbidden: updates to statefulset spec for fields other than 'replicas' are forbidden",
    "statefulset",
  ],
  ["Service", 'spec.clusterIPs[0]: Invalid value: ["None"]: may not change once set', "service"],
  ["RoleBinding.rbac.authorization.k8s.io", "roleRef: Invalid value: {}: cannot change roleRef", "rolebinding"],
])("a clash on a %s ends with the command that gets past it", (kind, why, resource) => {
  expect(explain("helm_release.app", refusal(kind, why))).toContain(`\`kubectl delete ${resource} -n shop web\``);
});

test("a dry run's refusal names the object's own namespace", () => {
  const message =
    'admission: Job seed: refused: Job.batch "seed" is invalid: spec.template: Invalid value: {}: field is immutable';
  expect(explain("terraform_data.own_preflight", message)).toContain("`kubectl delete job -n tools seed`");
});

test("deleting is never advised for what holds data, and other refusals keep their words", () => {
  const invalid = refusal("Deployment.apps", "spec.replicas: Invalid value: -1: must be greater than or equal to 0");
  const claim = refusal("PersistentVolumeClaim", "spec: Forbidden: spec is immutable after creation");
  const message = explain("helm_release.app", `${claim} && ${invalid}`);
  expect(message).toContain("put that setting of PersistentVolumeClaim web back");
  expect(message).toContain(invalid);
  expect(message).not.toContain("kubectl delete");
  expect(explain("helm_release.app", invalid)).toBe(invalid);
});
