import { isReady, selects, type Pod, type Service } from "../objects";
import type { World } from "../world";

/** An operator acts only while a pod of its chart is ready. */
export function isRunning(world: World, app: string): boolean {
  return world.all<Pod>("Pod").some((pod) => pod.metadata.labels?.["app.kubernetes.io/name"] === app && isReady(pod));
}

export function endpointsOf(world: World, service: Service | undefined): Pod[] {
  const matchLabels = service?.spec.selector;
  const pods = matchLabels ? world.all<Pod>("Pod", service.metadata.namespace) : [];
  return pods.filter((pod) => selects({ matchLabels }, pod.metadata.labels) && isReady(pod));
}

export function hasEndpoints(world: World, service: Service | undefined): boolean {
  return endpointsOf(world, service).length > 0;
}
