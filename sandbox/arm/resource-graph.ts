import { ROLE_ASSIGNMENT, same } from "./ids";
import { notModelled, textField, type Json } from "./protocol";
import type { ArmResource, Store } from "./store";

/** Resource Graph hears of a change some time after Resource Manager has made it. */
const LAG_MS = 3000;

const QUERY =
  /^authorizationresources \| where type =~ 'microsoft\.authorization\/roleassignments' \| where (.+) \| project id$/i;
const CONDITION = /^tostring\((properties\.\w+)\) (=~|endswith) '([^']*)'$/;

function testOf(condition: string): (assignment: ArmResource) => boolean {
  const [, path, operator, value = ""] = CONDITION.exec(condition) ?? [];
  if (!path) throw notModelled("this Resource Graph query");
  return (assignment) => {
    const text = textField(assignment, path);
    return same(operator === "endswith" ? text.slice(-value.length) : text, value);
  };
}

/** Answers one form of query: the ids of the role assignments that meet any of some conditions. */
export function searchGraph(store: Store, body: Json): Json {
  const [, conditions = ""] = QUERY.exec(textField(body, "query")) ?? [];
  const tests = conditions.split(/ or (?=tostring)/).map(testOf);
  const data = store
    .list(ROLE_ASSIGNMENT)
    .filter((assignment) => Date.parse(textField(assignment, "properties.createdOn")) + LAG_MS <= Date.now())
    .filter((assignment) => tests.some((test) => test(assignment)))
    .map(({ id }) => ({ id }));
  return { totalRecords: data.length, count: data.length, data, facets: [], resultTruncated: "false" };
}
