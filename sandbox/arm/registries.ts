import { knownResources, reaches, scopesHeld } from "./holders";
import { same } from "./ids";
import { textField } from "./protocol";
import type { ArmResource, Store } from "./store";

const REGISTRY = "Microsoft.ContainerRegistry/registries";
const PULLERS = ["AcrPull", "AcrPush", "Reader", "Contributor", "Owner"];
const ABAC_PULLERS = ["Container Registry Repository Reader", "Container Registry Repository Writer"];

function pullingRoles(store: Store, registry: ArmResource | undefined): string[] {
  // The mode of the customer's own registry cannot be known here.
  if (!registry || !store.get(registry.id)) return [...PULLERS, ...ABAC_PULLERS];
  return same(textField(registry, "properties.roleAssignmentMode"), "AbacRepositoryPermissions")
    ? ABAC_PULLERS
    : PULLERS;
}

/** Whether the container registry of this name lets a cluster's kubelet pull. */
export function mayPull(store: Store, cluster: string, name: string): boolean {
  const registry = knownResources(store, REGISTRY).find((each) => same(each.name, name));
  if (registry?.properties.anonymousPullEnabled === true) return true;
  const kubelet = textField(store.get(cluster), "properties.identityProfile.kubeletidentity.objectId");
  return scopesHeld(store, [kubelet], pullingRoles(store, registry)).some((at) => reaches(store, at, registry?.id));
}
