import { trimPlan } from "../../lib/clients/terraform/plan-text";
import { transientCause } from "../../lib/clients/terraform/transient";
import { showPlan } from "../../lib/commands/deploy/changes";
import { scratch } from "../support/project";

const metadata = `      ~ metadata = {
          ~ values = jsonencode(
                {
                  - image = "api:1"
                }
            ) -> (known after apply)
        } -> (known after apply)
`;
const wait = `  # terraform_data.app-api_healthy must be replaced
-/+ resource "terraform_data" "app-api_healthy" {
    }

`;
const plan = (...[inRelease = "", after = ""]) => `  # helm_release.app-api will be updated in-place
  # (because of something)
  ~ resource "helm_release" "app-api" {
${inRelease}      ~ values = "api:1" -> "api:2"
    }

${after}  # terraform_data.mine will be created
  + resource "terraform_data" "mine" {}

Plan: 2 to add, 1 to change, 1 to destroy.`;

test("a plan loses the waits' differences and Helm's record, and nothing else", async () => {
  const stack = { directory: scratch(), config: {}, show: (isHidden) => trimPlan(plan(metadata, wait), isHidden) };
  expect(await showPlan(stack)).toBe(plan().trim());
});

test("the helm provider's complaint about a release that it has just fixed is tried again; another's is not", () => {
  const complaint = (address) =>
    `Provider produced inconsistent result after apply\nWhen applying changes to ${address}, provider produced an unexpected new value: .metadata.revision`;
  expect(transientCause(complaint("helm_release.app-web"), { accessTimeout: 1 })).toBeDefined();
  expect(transientCause(complaint("kubernetes_thing.web"), { accessTimeout: 1 })).toBeUndefined();
});
