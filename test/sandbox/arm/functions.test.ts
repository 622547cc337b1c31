import { evaluate } from "../../../sandbox/arm/expressions";
import { PURE_FUNCTIONS } from "../../../sandbox/arm/functions";
import { cluster, CLUSTER, deployment, DEPLOYMENT, withCluster } from "./stand-in";

const valueOf = (expression) => evaluate(`[${expression}]`, { ...PURE_FUNCTIONS, thing: () => ({ inner: { a: 1 } }) });

test.each([
  ["if(true(), 'yes', fail('unused'))", "yes"],
  ["equals('a', 'A')", false],
  ["string(and(true(), not(false())))", "True"],
  ["coalesce(tryGet(tryGet(thing(), 'absent'), 'a'), 2)", 2],
  ["thing().INNER.a", 1],
  ["greaterOrEquals(int(split('1.36.4', '.')[1]), 36)", true],
  ["join(union(createArray('a', 'b'), createArray('b', 'c')), ' ')", "a b c"],
  ["contains(createArray('a'), 'A')", false],
  ["length(createArray())", 0],
])("%s is %j", (expression, value) => expect(valueOf(expression)).toEqual(value));

test.each([
  ["and(true())", "more than one argument"],
  ["or(true(), fail('evaluated'))", "evaluated"],
  ["if('true', 1, 2)", "takes a boolean"],
  ["toLower(null())", "a string was expected"],
  ["int('')", "an integer was expected"],
  ["split('1', '.')[1]", "does not exist"],
  ["if(true(), 1, unknown())", "no function 'unknown'"],
  [`'${"x".repeat(25_000)}'`, "over 24576 characters"],
])("case %# is refused", (expression, reason) => expect(() => valueOf(expression)).toThrow(reason));

describe("outputs that read a resource which the template does not deploy", () => {
  const full = `reference('${CLUSTER}', '2026-04-01', 'Full')`;
  const deploy = async (values) => {
    const { call } = await withCluster(cluster({}, { sku: { name: "Base" } }));
    const outputs = Object.entries(values).map(([name, value]) => [name, { type: "String", value: `[${value}]` }]);
    await call("PUT", DEPLOYMENT, deployment([], { outputs: Object.fromEntries(outputs) }));
    return (await call("GET", DEPLOYMENT)).body.properties;
  };

  test("see its SKU only with 'Full'", async () => {
    const { outputs } = await deploy({
      full: `${full}.sku.name`,
      plain: `string(tryGet(reference('${CLUSTER}', '2026-04-01'), 'sku'))`,
    });
    expect(outputs).toMatchObject({ full: { value: "Base" }, plain: { value: "" } });
  });

  test("fail the deployment, each with its own message", async () => {
    const { provisioningState, error } = await deploy({ a: "fail('first')", b: `${full}.location`, c: "fail('last')" });
    expect([provisioningState, error.code]).toEqual(["Failed", "DeploymentOutputEvaluationFailed"]);
    expect(error.details.map(({ message }) => message)).toEqual([
      "The template output 'a' is not valid: first.",
      "The template output 'c' is not valid: last.",
    ]);
  });
});
