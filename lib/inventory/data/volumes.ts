import type { StateResource } from "../../clients/terraform/state";
import { type AppVolume, volumesOfApp } from "../../model/volumes";
import { parseJson } from "../../records";
import type { Task } from "../../runtime/contract";
import { blocksOf, type StackJson } from "../stack-json";

/** Each app with volumes has a wait that lists them. Its release may hold values that only Terraform can read. */
function volumesIn({ triggers_replace: triggers }: Readonly<Record<string, unknown>>): AppVolume[] {
  const task = parseJson<Task>((triggers as { task?: unknown } | null | undefined)?.task);
  return task?.kind === "resize-volumes" ? volumesOfApp(task) : [];
}

/** The volumes that a stack declares, be they from the environment file or the project's own app. */
export function wantedVolumes({ config }: { readonly config: StackJson }): AppVolume[] {
  return blocksOf(config).flatMap(({ body }) => volumesIn(body));
}

export function rememberedVolumes(resources: readonly StateResource[]): AppVolume[] {
  return resources.flatMap(({ attributes }) => volumesIn(attributes));
}
