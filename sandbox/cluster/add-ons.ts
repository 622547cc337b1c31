import { field, textField } from "../arm/protocol";
import type { ArmResource } from "../arm/store";
import type { Api } from "./api";
import { install, namespace } from "./built-ins";
import type { CrdFolders, CustomKind } from "./crds";
import type { Manifest } from "./objects";

interface Contents {
  readonly isOn: (properties: unknown) => boolean;
  readonly kinds?: readonly CustomKind[];
  readonly objects?: readonly Manifest[];
}

const hasMesh = (properties: unknown): boolean => textField(properties, "serviceMeshProfile.mode") === "Istio";
const hasGatewayApi = (properties: unknown): boolean =>
  textField(properties, "ingressProfile.gatewayAPI.installation") === "Standard";

/** What each switch of the cluster's Azure resource puts in the cluster. */
const ADD_ONS = {
  mesh: {
    isOn: hasMesh,
    kinds: [
      ...(["PeerAuthentication", "AuthorizationPolicy", "RequestAuthentication"] as const),
      ...(["DestinationRule", "ServiceEntry", "VirtualService"] as const),
    ],
    objects: ["aks-istio-system", "aks-istio-ingress", "aks-istio-egress"].map(namespace),
  },
  gatewayApi: { isOn: hasGatewayApi, kinds: ["GatewayClass", "Gateway", "HTTPRoute", "ReferenceGrant"] },
  meshGateways: {
    isOn: (properties) => hasMesh(properties) && hasGatewayApi(properties),
    objects: [
      {
        apiVersion: "gateway.networking.k8s.io/v1",
        kind: "GatewayClass",
        metadata: { name: "istio" },
        spec: { controllerName: "istio.io/gateway-controller" },
      },
    ],
  },
  prometheus: {
    isOn: (properties) => field(properties, "azureMonitorProfile.metrics.enabled") === true,
    kinds: ["PodMonitor"],
  },
  nginx: {
    isOn: (properties) =>
      !["", "None"].includes(textField(properties, "ingressProfile.webAppRouting.nginx.defaultIngressControllerType")),
    objects: [
      namespace("app-routing-system"),
      {
        apiVersion: "networking.k8s.io/v1",
        kind: "IngressClass",
        metadata: { name: "webapprouting.kubernetes.azure.com" },
        spec: { controller: "webapprouting.kubernetes.azure.com/nginx" },
      },
    ],
  },
} satisfies Record<string, Contents>;

export type AddOn = keyof typeof ADD_ONS;
export const USUAL_ADD_ONS: readonly AddOn[] = ["mesh", "gatewayApi", "meshGateways", "prometheus"];

export function addOnsOf(cluster: ArmResource | undefined): AddOn[] {
  return (Object.keys(ADD_ONS) as AddOn[]).filter((name) => ADD_ONS[name].isOn(cluster?.properties));
}

export function installAddOns(api: Api, addOns: readonly AddOn[], upstreamCrds?: CrdFolders): Promise<void> {
  const contents = addOns.map((name): Contents => ADD_ONS[name]);
  const kinds = contents.flatMap(({ kinds = [] }) => kinds);
  const objects = contents.flatMap(({ objects = [] }) => objects);
  return install(api, kinds, objects, upstreamCrds);
}
