import { run } from "../support/cli";
import { ROOT } from "../support/project";

async function complaints(file, source) {
  const args = ["eslint", "--stdin", `--stdin-filename=${file}`, "--format=json"];
  const { stdout } = await run("npx", args, { cwd: ROOT, input: source });
  return JSON.parse(stdout)[0].messages.map(({ ruleId }) => ruleId);
}

test.each([
  ["lib/commands/deploy/a.ts", 'import "../status/status";', ["drydock/directions"]],
  ["lib/commands/status/a.ts", 'void import("../deploy/up");', ["drydock/directions"]],
  ["lib/commands/status/a.ts", 'import "../../inventory/inventory";', []],
  ["lib/commands/status/a.ts", 'import "../../../sandbox/sandbox";', ["drydock/directions"]],
  ["lib/model/a.ts", 'export * from "../config/load";', ["drydock/directions"]],
  ["lib/model/a.ts", 'import "node:fs";\nvoid process.env;', ["no-restricted-imports", "no-restricted-globals"]],
  ["constructs/kubernetes/a.ts", 'import "../../lib/config/load";', ["drydock/directions"]],
  ["sandbox/a.ts", 'import "../lib/runtime/gate/decide";', ["drydock/directions"]],
  ["lib/unplanned/a.ts", 'import "../errors";', ["drydock/directions"]],
  ["lib/runtime/a.ts", 'console.log("hello");', ["no-console"]],
])("the linter judges %s with %s", async (file, source, rules) => {
  expect(await complaints(file, source)).toEqual(rules);
});
