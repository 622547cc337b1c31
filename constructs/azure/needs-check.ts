import type { Postcondition } from "cdktf";
import { type Need, SAFEGUARDS_API, SAFEGUARDS_TYPE, type Test } from "../../lib/model/cluster-needs";
import { CLUSTER_API, resourceId } from "../../lib/model/ids";

// What a file needs of a cluster, in the two languages that can judge it without drydock.

const quoted = (text: string): string => `'${text.replaceAll("'", "''")}'`;

function refusal(cluster: string, { lack, fix }: Need, seen: string, wanted = seen): string {
  return `${cluster} ${lack(seen)}. Next: ${fix(wanted)}`;
}

/** The field's value, and that as text. A missing field is empty. */
function armField(clusterId: string, test: Pick<Test, "of" | "field">): { value: string; text: string } {
  const [id, apiVersion] =
    test.of === "cluster"
      ? [clusterId, CLUSTER_API]
      : [resourceId(clusterId, SAFEGUARDS_TYPE, "default"), SAFEGUARDS_API];
  const whole = `reference(${quoted(id)}, '${apiVersion}', 'Full')`;
  const found = test.field.split(".").reduce((owner, key) => `tryGet(${owner}, '${key}')`, whole);
  const value = "holds" in test ? `coalesce(${found}, createArray())` : `string(coalesce(${found}, ''))`;
  return { value, text: "holds" in test ? `join(${value}, ' ')` : value };
}

function armTest(clusterId: string, test: Test): string {
  const { value } = armField(clusterId, test);
  const is = (text: string): string => `equals(toLower(${value}), ${quoted(text.toLowerCase())})`;
  if ("holds" in test) return `equals(length(${armUnion(value, test.holds)}), length(${armUnion(value, [])}))`;
  if ("leastMinor" in test) return `greaterOrEquals(int(split(${value}, '.')[1]), ${test.leastMinor})`;
  return "is" in test ? is(test.is) : `not(${is(test.isNot)})`;
}

function armUnion(list: string, more: readonly string[]): string {
  return `union(${list}, createArray(${more.map(quoted).join(", ")}))`;
}

/** A template's output with the text of one of the cluster's fields. */
export function armOutput(clusterId: string, field: string): string {
  return `[${armField(clusterId, { of: "cluster", field }).text}]`;
}

/** A template's outputs, one for each need, which fail its deployment with the cause and the fix. They only read. */
export function armChecks(name: string, clusterId: string, needs: readonly Need[]): Record<string, string> {
  const checks = needs.map((need) => {
    const { id, test, given } = need;
    const { value, text } = armField(clusterId, test);
    const wanted = "holds" in test ? `join(${armUnion(value, test.holds)}, ' ')` : text;
    const passes = armTest(clusterId, test);
    const met = given ? `or(not(${armTest(clusterId, given)}), ${passes})` : passes;
    const message = `format(${quoted(refusal(name, need, "{0}", "{1}"))}, ${text}, ${wanted})`;
    return [id, `[if(${met}, 'met', fail(${message}))]`];
  });
  return Object.fromEntries(checks);
}

/** The needs that azurerm's lookup of a cluster shows, as its postconditions. Unlike a template's, every plan judges them. */
export function lookupChecks(name: string, needs: readonly Need[]): Postcondition[] {
  const running = "try(self.service_mesh_profile[0].revisions, [])";
  const hasNoMesh = `length(${running}) == 0`;
  return needs.flatMap((need) => {
    const errorMessage = `${refusal(name, need, `\${join(" ", ${running})}`)}.`;
    if (need.id === "mesh") return { condition: `\${!(${hasNoMesh})}`, errorMessage };
    if (need.id !== "revision" || !("holds" in need.test)) return [];
    const lacking = `setsubtract(${JSON.stringify(need.test.holds)}, ${running})`;
    return { condition: `\${${hasNoMesh} || length(${lacking}) == 0}`, errorMessage };
  });
}
