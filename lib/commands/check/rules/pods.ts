import { POD_PATHS } from "../../../model/objects";
import { Field } from "../field";
import type { Subject } from "../subject";

/** The Pod, or the template of the Pods, that an object stands for. Empty for other kinds. */
export function podOf({ kind, object }: Subject): Field {
  return POD_PATHS.get(kind)?.reduce((parent, key) => parent.get(key), object) ?? new Field(undefined);
}

export function podSpecOf(subject: Subject): Field {
  return podOf(subject).get("spec");
}

export function containersOf(
  subject: Subject,
  lists = ["initContainers", "containers", "ephemeralContainers"],
): Field[] {
  return lists.flatMap((list) => podSpecOf(subject).get(list).items);
}

/** Whether it seems to run pods that no rule can see: a custom workload, a misspelt kind, or a malformed list. */
export function hidesContainers(subject: Subject): boolean {
  const spec = subject.object.get("spec");
  const declared = [spec, spec.get("template", "spec")].some((pod) => pod.get("containers").isSet);
  return declared && containersOf(subject).length === 0;
}

/** Names the container that a field lies in, or else the pod. */
export function ownerOf(field: Field, { object }: Subject): string {
  const path = field.path.slice(object.path.length);
  const list = path.findIndex((step) => /^(c|initC|ephemeralC)ontainers$/.test(String(step)));
  if (list < 0) return "the pod";
  const container = path.slice(0, list + 2).reduce((parent, step) => parent.get(step), object);
  return `container ${container.get("name").text}`;
}
