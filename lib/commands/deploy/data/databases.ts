import type { KubeObject } from "../../../clients/kube/contract";
import type { Stack } from "../../../clients/terraform/stack";
import type { StateResource } from "../../../clients/terraform/state";
import { deployedBy } from "../../../inventory/deployed";
import { blocksOf, objectsOf, type StackJson } from "../../../inventory/stack-json";
import { type Database, isDatabase } from "../../../runtime/cnpg";

/** The objects that the state's releases put in the cluster. */
export function objectsIn(resources: readonly StateResource[]): KubeObject[] {
  return deployedBy(resources)?.releases.flatMap(({ objects = [] }) => objects) ?? [];
}

/** The databases that the stack declares, be they from the environment file or the project's own app. */
export function wantedDatabases({ config }: Pick<Stack, "config">): Database[] {
  return blocksOf(config as StackJson)
    .flatMap(objectsOf)
    .filter(isDatabase);
}
