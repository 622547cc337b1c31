import type { PlannedResource } from "../../../clients/terraform/stack";
import { DrydockError } from "../../../errors";

function objection({ change: { actions, before, after } }: PlannedResource): string | undefined {
  const found = (before?.tags ?? {}) as Record<string, string>;
  const wanted = (after?.tags ?? {}) as Record<string, string>;
  // Tags are written with the resource itself, so one without them was made by someone else.
  const key = ["project", "environment"].find((name) => name in wanted && found[name] !== wanted[name]);
  if (key) return `its tag ${key} is ${key in found ? `"${found[key]}"` : "missing"}, where ours is "${wanted[key]}"`;
  return actions.includes("delete") ? "it differs so much that Terraform would delete it and make another" : undefined;
}

/** A name alone does not show that an interrupted run made something, and `down` would delete whatever is adopted. */
export function checkOwner(
  stack: string,
  imports: ReadonlyMap<string, string>,
  planned: readonly PlannedResource[],
): void {
  const notOurs = planned.flatMap((resource) => {
    const id = imports.get(resource.address);
    const reason = id && objection(resource);
    return reason ? [`${id}: ${reason}`] : [];
  });
  if (notOurs.length === 0) return;
  throw new DrydockError(`${stack}: a name that it needs is taken by something that is not this environment's`, {
    details: notOurs,
    next: "choose another `project` or environment name; or, if it really is yours, give it those tags",
  });
}
