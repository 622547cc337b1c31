import { selects, type Pod, type Resource, type Selector } from "../objects";
import type { World } from "../world";

type PeerAuthentication = Resource<{
  selector?: Selector;
  mtls?: { mode?: string };
  portLevelMtls?: Record<string, { mode?: string }>;
}>;

const INJECT = "sidecar.istio.io/inject";

/** Whether a pod's sidecar refuses a caller from outside the mesh, such as the API server, on a port. */
export function requiresMutualTls(world: Pick<World, "all" | "find">, { metadata }: Pod, port: string): boolean {
  const { namespace, labels = {}, annotations = {} } = metadata;
  const revision = labels["istio.io/rev"] ?? world.find("Namespace", namespace)?.metadata.labels?.["istio.io/rev"];
  if (!revision || (labels[INJECT] ?? annotations[INJECT]) === "false") return false;
  const excluded = annotations["traffic.sidecar.istio.io/excludeInboundPorts"]?.split(/\s*,\s*/);
  if (excluded?.includes(port) || annotations["traffic.sidecar.istio.io/includeInboundPorts"] === "") return false;
  const policies = world.all<PeerAuthentication>("PeerAuthentication", namespace).map(({ spec }) => spec);
  const own = policies.find(({ selector }) => selector && selects(selector, labels));
  const modes = [own?.portLevelMtls?.[port], own?.mtls, policies.find(({ selector }) => !selector)?.mtls];
  return modes.find((each) => each?.mode && each.mode !== "UNSET")?.mode === "STRICT";
}
