import { readChart } from "../../../sandbox/cluster/charts/folder";
import { scratch, write } from "../../support/project";

const KEPT = ["Chart.yaml", "files/ci", "files/tests/a.yaml", "templates/a.yaml", "templates/abak"];
const LEFT_OUT = ["ci/values.yaml", "templates/.a.yaml.swp", "templates/a.bak", "templates/tests/a.yaml", "top.md"];
const RULES = ["# Chart.yaml", "", "*.bak", " ci/ ", "templates/tests", "/*.md", ".helmignore"];

test.each([
  ["plain", RULES.join("\n")],
  ["written on Windows", `\ufeff${RULES.join("\r\n")}\r\n`],
])("a chart is served without what its .helmignore lists: %s", (_name, rules) => {
  const folder = scratch();
  for (const file of [...KEPT, ...LEFT_OUT]) write(folder, file, "x");
  write(folder, ".helmignore", rules);
  expect(Object.keys(readChart(folder)).sort()).toEqual(KEPT);
});
