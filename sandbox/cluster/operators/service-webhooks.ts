import { admissionWebhook, type AdmissionRequest, type AdmissionResult } from "../admission";
import type { Egress } from "../egress";
import type { Metadata, Resource, Service } from "../objects";
import type { World } from "../world";
import { requiresMutualTls } from "./mesh";
import { endpointsOf, hasEndpoints } from "./presence";

type ServiceReference = Pick<Metadata, "name" | "namespace"> & { port?: number };
type Configuration = Resource & { webhooks?: { clientConfig: { service?: ServiceReference; caBundle?: string } }[] };

/** Decisions by webhook path. */
export type Reviewers = ReadonlyMap<string, (request: AdmissionRequest<never>) => AdmissionResult>;

const KINDS = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"] as const;
/** A ready pod still has to publish its certificate and be routed to. */
const WARM_UP_MS = 700;

function isBehindMesh(world: World, { name, namespace, port = 443 }: ServiceReference): boolean {
  const service = world.find<Service>("Service", name, namespace);
  const target = service?.spec.ports?.find((each) => each.port === port)?.targetPort ?? port;
  return endpointsOf(world, service).some((pod) => {
    const named = pod.spec.containers.flatMap(({ ports = [] }) => ports).find((each) => each.name === target);
    return requiresMutualTls(world, pod, String(named?.containerPort ?? target));
  });
}

/** Answers the webhooks that charts register, from a moment after their Service has a ready pod and only while it has. */
export function runServiceWebhooks(world: World, egress: Egress, reviewers: Reviewers): void {
  const bundles = new Map<string, Promise<string>>();
  const readySince = new Map<string, number>();

  const bundleFor = async (reference: ServiceReference): Promise<string | undefined> => {
    const { name, namespace } = reference;
    const host = `${name}.${namespace}.svc`;
    if (!hasEndpoints(world, world.find<Service>("Service", name, namespace))) return void readySince.delete(host);
    if (!readySince.has(host)) readySince.set(host, Date.now());
    if (!bundles.has(host)) {
      const webhook = admissionWebhook<never>((request, { path }) => {
        if (Date.now() < (readySince.get(host) ?? Infinity) + WARM_UP_MS) throw new Error(`${host} is not serving`);
        if (isBehindMesh(world, reference)) throw new Error(`${host} takes only mutual TLS`);
        return reviewers.get(path)?.(request) ?? {};
      });
      bundles.set(host, egress.serveHost(host, webhook));
    }
    return bundles.get(host);
  };

  const trust = async (configuration: Configuration): Promise<void> => {
    const webhooks = await Promise.all(
      (configuration.webhooks ?? []).map(async (webhook) => {
        const caBundle = webhook.clientConfig.service && (await bundleFor(webhook.clientConfig.service));
        return caBundle ? { ...webhook, clientConfig: { ...webhook.clientConfig, caBundle } } : webhook;
      }),
    );
    const { resourceVersion } = configuration.metadata;
    await world.patch(configuration, { metadata: { resourceVersion }, webhooks });
  };

  world.control([...KINDS, "Service", "Pod", "Namespace", "PeerAuthentication"], () =>
    KINDS.flatMap((kind) => world.all<Configuration>(kind).map(trust)),
  );
}
