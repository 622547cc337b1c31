import { selects, type Resource, type Selector } from "../objects";
import type { World } from "../world";

interface Reference {
  name: string;
  namespace?: string;
  kind?: string;
  port?: number;
  sectionName?: string;
}

interface Listener {
  name: string;
  port: number;
  protocol: string;
  hostname?: string;
  allowedRoutes?: { namespaces?: { from?: string; selector?: Selector }; kinds?: { kind: string }[] };
}

export type Gateway = Resource<{ gatewayClassName: string; listeners?: Listener[] }>;
export type Route = Resource<{
  parentRefs?: Reference[];
  hostnames?: string[];
  rules?: { backendRefs?: Reference[] }[];
}>;
type Grant = Resource<{ from: { kind: string; namespace: string }[]; to: { kind: string; name?: string }[] }>;

export interface Refusal {
  readonly reason: string;
  readonly message: string;
}

function overlap(one: string, other: string): boolean {
  const covers = (pattern: string, host: string): boolean => pattern.startsWith("*") && host.endsWith(pattern.slice(1));
  return one === other || covers(one, other) || covers(other, one);
}

function allows(world: World, gateway: Gateway, { protocol, allowedRoutes }: Listener, route: Route): boolean {
  const { from = "Same", selector = {} } = allowedRoutes?.namespaces ?? {};
  const { namespace } = route.metadata;
  const kinds = allowedRoutes?.kinds ?? [];
  if (!protocol.startsWith("HTTP") || (kinds.length > 0 && !kinds.some(({ kind }) => kind === "HTTPRoute")))
    return false;
  if (from === "Selector") return selects(selector, world.find("Namespace", namespace)?.metadata.labels);
  return from === "All" || namespace === gateway.metadata.namespace;
}

/** Why no listener of the gateway takes the route. */
export function parentRefusal(world: World, route: Route, parent: Reference, gateway: Gateway): Refusal | undefined {
  const named = (gateway.spec.listeners ?? []).filter(
    ({ name, port }) => name === (parent.sectionName ?? name) && port === (parent.port ?? port),
  );
  if (named.length === 0) return { reason: "NoMatchingParent", message: "no listener has that name and port" };
  const hosts = route.spec.hostnames?.length ? route.spec.hostnames : ["*"];
  const matching = named.filter(({ hostname = "*" }) => hosts.some((host) => overlap(host, hostname)));
  if (matching.length === 0) return { reason: "NoMatchingListenerHostname", message: "no listener has its hostnames" };
  if (matching.some((listener) => allows(world, gateway, listener, route))) return undefined;
  const message = `no listener allows an HTTPRoute from ${route.metadata.namespace}`;
  return { reason: "NotAllowedByListeners", message };
}

/** Why a backend cannot be used. Like Istio, it never asks whether the Service has the port: only requests would fail. */
export function backendRefusal(world: World, { metadata, spec }: Route): Refusal | undefined {
  const refusalOf = (backend: Reference): Refusal | undefined => {
    const { name, namespace = metadata.namespace, kind = "Service", port } = backend;
    if (kind !== "Service") return { reason: "InvalidKind", message: `the sandbox knows no backend of kind ${kind}` };
    const permits = ({ spec: { from, to } }: Grant): boolean =>
      from.some((each) => each.kind === "HTTPRoute" && each.namespace === metadata.namespace) &&
      to.some((each) => each.kind === kind && (each.name ?? name) === name);
    if (namespace !== metadata.namespace && !world.all<Grant>("ReferenceGrant", namespace).some(permits)) {
      return { reason: "RefNotPermitted", message: `no ReferenceGrant in ${namespace} permits the backend ${name}` };
    }
    if (port === undefined) return { reason: "InvalidDestination", message: `the backend ${name} names no port` };
    if (world.find("Service", name, namespace)) return undefined;
    return { reason: "BackendNotFound", message: `backend(${name}.${namespace}.svc.cluster.local) not found` };
  };
  return (spec.rules ?? []).flatMap(({ backendRefs = [] }) => backendRefs.map(refusalOf)).find(Boolean);
}
