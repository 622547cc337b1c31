import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import { createHash } from "node:crypto";
import type { KubeObject } from "../../lib/clients/kube/contract";
import { UserError } from "../../lib/errors";
import { DEFAULTS } from "../../lib/model/defaults";
import { RELEASE_NAMES } from "../../lib/model/names";
import { GATEWAY_NAMESPACE } from "../../lib/model/operators";
import { byName, unique } from "../../lib/records";
import type { CertManager } from "../operators/cert-manager";
import type { ExternalDns } from "../operators/external-dns";
import { Component } from "../terraform/component";
import { Manifests } from "./manifests";
import { type InClusterProps, untilCondition, Wait } from "./wait";

/** @internal */
export const GATEWAY_API = "gateway.networking.k8s.io/v1";

const GATEWAY = { name: "gateway", namespace: GATEWAY_NAMESPACE };
const ISSUER = "acme";

export interface Site {
  /** Names the route. */
  readonly name: string;
  /** Sites that share a host share its certificate. */
  readonly host: string;
  /** Prefixes, which reach the Service as they are. The longest that matches wins. @default the whole host */
  readonly paths?: readonly string[];
  readonly namespace: string;
  readonly service: string;
  readonly port: number;
  /** The host is published only after these. */
  readonly dependsOn?: ITerraformDependable[];
}

export interface IngressProps extends InClusterProps {
  /** On at most 63 hosts. */
  readonly sites: readonly Site[];
  readonly certManager: CertManager;
  /** With it, a deployment also waits for each certificate. Without, those follow the records that you make. */
  readonly externalDns?: ExternalDns;
  /** The control plane that runs the gateway. @default the newest */
  readonly istioRevision?: string;
  /** The ACME account's contact. @default none */
  readonly email?: string;
  /** @default Let's Encrypt */
  readonly acmeServer?: string;
}

/** Names a host's listener, certificate and Secret. */
function keyOf(host: string): string {
  const readable = host.replace(/[^a-z0-9]+/g, "-").slice(0, 40);
  return `${readable.replace(/^-|-$/g, "")}-${createHash("sha256").update(host).digest("hex").slice(0, 6)}`;
}

function listener(sectionName: string): object[] {
  return [{ group: "gateway.networking.k8s.io", kind: "Gateway", ...GATEWAY, sectionName }];
}

/** Azure's load balancer would ask each port for `/`, and take a redirect or a 404 for a dead gateway. */
const LOAD_BALANCER_PROBES = Object.fromEntries(
  [80, 443].flatMap((port) =>
    Object.entries({ port: "15021", protocol: "http", "request-path": "/healthz/ready" }).map(([setting, value]) => [
      `service.beta.kubernetes.io/port_${port}_health-probe_${setting}`,
      value,
    ]),
  ),
);

function hostsOf(sites: readonly Site[]): string[] {
  return unique(sites.map(({ host }) => host)).sort();
}

function selecting(namespaces: readonly string[]): object {
  const key = "kubernetes.io/metadata.name";
  const [only, ...others] = namespaces;
  return others.length > 0
    ? { matchExpressions: [{ key, operator: "In", values: namespaces }] }
    : { matchLabels: { [key]: only } };
}

function gateway(sites: readonly Site[], istioRevision?: string): KubeObject {
  const secure = hostsOf(sites).map((host) => {
    const namespaces = unique(sites.filter((site) => site.host === host).map(({ namespace }) => namespace)).sort();
    return {
      name: keyOf(host),
      hostname: host,
      port: 443,
      protocol: "HTTPS",
      tls: { mode: "Terminate", certificateRefs: [{ name: keyOf(host) }] },
      // Only its apps' own namespaces can claim a host.
      allowedRoutes: { namespaces: { from: "Selector", selector: selecting(namespaces) } },
    };
  });
  return {
    apiVersion: GATEWAY_API,
    kind: "Gateway",
    metadata: { ...GATEWAY, labels: istioRevision ? { "istio.io/rev": istioRevision } : undefined },
    spec: {
      gatewayClassName: "istio",
      infrastructure: { annotations: LOAD_BALANCER_PROBES },
      listeners: [{ name: "http", port: 80, protocol: "HTTP" }, ...secure],
    },
  };
}

/** ACME's challenges match an exact path, and so win over this route. */
const REDIRECT: KubeObject = {
  apiVersion: GATEWAY_API,
  kind: "HTTPRoute",
  metadata: { name: "to-https", namespace: GATEWAY.namespace },
  spec: {
    parentRefs: listener("http"),
    rules: [{ filters: [{ type: "RequestRedirect", requestRedirect: { scheme: "https", statusCode: 301 } }] }],
  },
};

function issuer({ email, acmeServer = "https://acme-v02.api.letsencrypt.org/directory" }: IngressProps): KubeObject {
  const solvers = [{ http01: { gatewayHTTPRoute: { parentRefs: listener("http"), serviceType: "ClusterIP" } } }];
  return {
    apiVersion: "cert-manager.io/v1",
    kind: "ClusterIssuer",
    metadata: { name: ISSUER },
    spec: { acme: { server: acmeServer, email, privateKeySecretRef: { name: "acme-account" }, solvers } },
  };
}

function certificate(host: string): KubeObject {
  return {
    apiVersion: "cert-manager.io/v1",
    kind: "Certificate",
    metadata: { name: keyOf(host), namespace: GATEWAY.namespace },
    spec: { secretName: keyOf(host), dnsNames: [host], issuerRef: { kind: "ClusterIssuer", name: ISSUER } },
  };
}

function route(site: Site, labels?: Readonly<Record<string, string>>): KubeObject {
  const { name, namespace, host, paths, service, port } = site;
  const matches = paths?.toSorted().map((value) => ({ path: { type: "PathPrefix", value } }));
  return {
    apiVersion: GATEWAY_API,
    kind: "HTTPRoute",
    metadata: { name, namespace, labels },
    spec: {
      parentRefs: listener(keyOf(host)),
      hostnames: [host],
      rules: [{ matches, backendRefs: [{ name: service, port }] }],
    },
  };
}

function refuseSharedPaths(scope: Construct, sites: readonly Site[]): void {
  const owners = new Map<string, string>();
  for (const { name, host, paths = ["/"] } of sites) {
    for (const address of unique(paths.map((path) => host + path.replace(/(?<=.)\/$/, "")))) {
      const next = "give each site `paths` or a host of its own";
      if (owners.has(address))
        throw new UserError(`${scope.node.path}: ${owners.get(address)} and ${name} both claim ${address}`, { next });
      owners.set(address, name);
    }
  }
}

/** Publishes Services over HTTPS through one Istio gateway, each host with a certificate from an ACME issuer. */
export class Ingress extends Component {
  /** Must exist. */
  static readonly namespace = GATEWAY.namespace;

  constructor(scope: Construct, id: string, props: IngressProps) {
    super(scope, id);
    const { cluster, certManager, externalDns, istioRevision, dependsOn = [] } = props;
    const sites = props.sites.toSorted(byName);
    refuseSharedPaths(this, sites);
    const dnsRecords = new Map(hostsOf(sites).map((host) => [host, externalDns?.recordsFor(host)]));
    const timeoutSeconds = DEFAULTS.timeoutSeconds;

    const entrance = gateway(sites, istioRevision);
    const { resource } = new Manifests(this, "Default", {
      ...GATEWAY,
      cluster,
      objects: [entrance, REDIRECT, issuer(props), ...hostsOf(sites).map(certificate)],
      dependsOn: [...dependsOn, certManager.healthy],
    });
    const programmed = untilCondition(this, cluster, resource, entrance, "Programmed");

    for (const site of sites) {
      const { name, namespace, host, service, port, dependsOn: before = [] } = site;
      // Istio accepts a route to a port that is not there, and says nothing of it.
      const backend = new Wait(this, `route-${name}_backend`, {
        cluster,
        task: { kind: "service", namespace, name: service, port, host, release: name, timeoutSeconds },
        // An upgrade of the app may rename its Service.
        trigger: before.flatMap((each) => (each instanceof Wait ? each.getStringAttribute("id") : [])).join(),
        dependsOn: [...dependsOn, ...before],
      });
      const records = dnsRecords.get(host);
      const published = new Manifests(this, `route-${name}`, {
        cluster,
        name: RELEASE_NAMES.route(name),
        namespace,
        objects: [route(site, records?.routeLabels)],
        dependsOn: [programmed, backend, ...before, ...(records ? [records.healthy] : [])],
      });
      if (externalDns) {
        published.waitUntil({ kind: "condition", object: certificate(host), condition: "Ready", timeoutSeconds: 1200 });
      }
    }
  }
}
