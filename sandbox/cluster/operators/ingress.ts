import { type Condition, isReady, observedCondition, type Resource } from "../objects";
import type { World } from "../world";
import { isRunning } from "./presence";
import { backendRefusal, type Gateway, parentRefusal, type Refusal, type Route } from "./routes";

type Certificate = Resource<{ secretName: string; issuerRef: { name: string; kind?: string } }>;

/** From the range that is reserved for documentation. Nothing dials it. */
const ADDRESS = "203.0.113.10";

/** cert-manager: every issuer works, and a certificate is issued once its issuer exists. */
export function runCertManager(world: World): void {
  const markReady = (issuer: Resource): Promise<void> =>
    world.setStatus(issuer, { conditions: [observedCondition(issuer, "Ready", true, "IsReady")] });
  const issue = async (certificate: Certificate): Promise<void> => {
    const { metadata, spec } = certificate;
    const { name, kind } = spec.issuerRef;
    const issuer = kind === "ClusterIssuer" ? world.find(kind, name) : world.find("Issuer", name, metadata.namespace);
    if (isReady(issuer) && !metadata.deletionTimestamp) {
      await world.ensure({
        apiVersion: "v1",
        kind: "Secret",
        metadata: { name: spec.secretName, namespace: metadata.namespace },
        type: "kubernetes.io/tls",
        stringData: { "tls.crt": "stand-in", "tls.key": "stand-in" },
      });
    }
    const ready = world.find("Secret", spec.secretName, metadata.namespace)
      ? observedCondition(certificate, "Ready", true, "Ready", "Certificate is up to date and has not expired")
      : observedCondition(certificate, "Ready", false, "DoesNotExist", "Issuing certificate as Secret does not exist");
    await world.setStatus(certificate, { conditions: [ready] });
  };

  world.control(["Certificate", "Issuer", "ClusterIssuer", "Secret", "Pod"], () => {
    if (!isRunning(world, "cert-manager")) return [];
    const issuers = [...world.all("Issuer"), ...world.all("ClusterIssuer")];
    return [...issuers.map(markReady), ...world.all<Certificate>("Certificate").map(issue)];
  });
}

/** Istio's Gateway API controller: reports on gateways and routes, and carries no traffic. */
export function runGatewayController(world: World): void {
  const program = (gateway: Gateway): Promise<void> =>
    world.setStatus(gateway, {
      addresses: [{ type: "IPAddress", value: ADDRESS }],
      conditions: ["Accepted", "Programmed"].map((type) => observedCondition(gateway, type, true)),
    });

  const attach = async (route: Route): Promise<void> => {
    const unresolved = backendRefusal(world, route);
    const before = (route.status as { parents?: Resource["status"][] } | undefined)?.parents;
    const served = (route.spec.parentRefs ?? []).flatMap((parentRef) => {
      const gateway = world.find<Gateway>("Gateway", parentRef.name, parentRef.namespace ?? route.metadata.namespace);
      return gateway?.spec.gatewayClassName === "istio" ? [{ parentRef, gateway }] : [];
    });
    const parents = served.map(({ parentRef, gateway }, index) => {
      // A route's conditions live under each parent, so the last ones are lent to it to keep their times.
      const report = (type: string, refusal?: Refusal): Condition =>
        observedCondition({ ...route, status: before?.[index] }, type, !refusal, refusal?.reason, refusal?.message);
      const refused = parentRefusal(world, route, parentRef, gateway);
      const conditions = [report("Accepted", refused), report("ResolvedRefs", unresolved)];
      return { parentRef, controllerName: "istio.io/gateway-controller", conditions };
    });
    await world.setStatus(route, { parents });
  };

  world.control(["GatewayClass", "Gateway", "HTTPRoute", "Service", "Namespace", "ReferenceGrant"], () => {
    if (!world.find("GatewayClass", "istio")) return [];
    const gateways = world.all<Gateway>("Gateway").filter(({ spec }) => spec.gatewayClassName === "istio");
    return [...gateways.map(program), ...world.all<Route>("HTTPRoute").map(attach)];
  });
}
