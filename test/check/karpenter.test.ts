import { readFileSync } from "node:fs";
import { join } from "node:path";
import { judge } from "../../lib/commands/check/judge";
import { parseManifests } from "../../lib/commands/check/manifests";
import { changed, checkRefuses } from "../support/karpenter";
import { ROOT } from "../support/project";

test.each(["NodePool", "AKSNodeClass", "NodeClaim"])("a %s is refused exactly when its real CRD refused it", (kind) => {
  const recorded = JSON.parse(readFileSync(join(ROOT, "test/fixtures/karpenter", `${kind}.json`), "utf8"));
  expect(recorded.length).toBeGreaterThan(20);
  expect(recorded.map(([path, value]) => [path, value, checkRefuses(changed(kind, path, value))])).toEqual(recorded);
});

test("a kind in another case is not taken for someone else's", () => {
  expect(["Nodepool", "NodeOverlay"].map((kind) => checkRefuses(changed("NodePool", "kind", kind)))).toEqual([
    true,
    false,
  ]);
});

test("each finding names its field, on that field's line", () => {
  const manifest = `apiVersion: karpenter.sh/v1
kind: NodePool
metadata: { name: work }
spec:
  template:
    metadata:
      labels: { agentpool: work }
    spec:
      expireAfter: 30d
      requirements:
        - { key: karpenter.azure.com/sku-cpu, operator: In, values: [4] }
        - { key: tier, operator: Equals }
`;
  const findings = [...judge(parseManifests(Buffer.from(manifest), "m.yaml", "default").subjects, []).values()].flat();
  expect(findings.map(({ line, message }) => `${line} ${message.replace("spec.template.", "")}`)).toEqual([
    "7 metadata.labels.agentpool is a label that AKS reserves",
    "8 spec.nodeClassRef is required",
    "9 spec.expireAfter is not Never, or a duration in h, m and s, such as 720h",
    "11 spec.requirements[0].values[0] is not text; a number needs quotes",
    "12 spec.requirements[1].operator is not one of In, NotIn, Exists, DoesNotExist, Gt, Gte, Lt, Lte",
  ]);
});
