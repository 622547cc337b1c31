import { plural } from "../../text";
import type { Backend } from "../contract";
import { type Live, ofKind } from "./objects";
import { failed, healthy, type Verdict } from "./verdict";

export type Service = Live<{
  readonly type?: string;
  readonly ports?: readonly { readonly port: number; readonly protocol?: string }[];
}>;

function tcpPorts({ spec }: Service): number[] {
  const ports = Array.isArray(spec?.ports) ? spec.ports : [];
  return ports.filter((each) => (each?.protocol ?? "TCP") === "TCP").map((each) => Number(each?.port));
}

/** An ExternalName Service is an alias, and passes on any port. */
export function serves(service: Service, port: number): boolean {
  return service.spec?.type === "ExternalName" || tcpPorts(service).includes(port);
}

/** `shop-web (port 8080), shop-admin (ports 80, 443)`, or `no Service`. */
export function listServices(services: readonly Service[]): string {
  const described = services.map((service) => {
    const ports = tcpPorts(service);
    const listed = ports.length > 0 ? `${plural(ports.length, "port")} ${ports.join(", ")}` : "no TCP port";
    return `${service.metadata.name} (${listed})`;
  });
  return described.join(", ") || "no Service";
}

/** @param objects The Services of the backend's namespace. */
export function judgeBackend({ namespace, name, port, release }: Backend, objects: readonly Live[]): Verdict {
  const services = ofKind<Service>(objects, "Service");
  const service = services.find(({ metadata }) => metadata.name === name);
  if (service && serves(service, port)) return healthy(`Service ${namespace}/${name} has port ${port}`);
  if (service) {
    const reason = `Service ${namespace}/${name} has no TCP port ${port}; there is ${listServices([service])}`;
    return failed(reason, `set the \`port\` of ${release} to one of the Service's`, 5);
  }
  const own = services.filter(({ metadata }) => metadata.annotations?.["meta.helm.sh/release-name"] === release);
  const reason = `there is no Service ${namespace}/${name}; the release ${release} has ${listServices(own)}`;
  // An operator may be about to make it.
  return failed(reason, `set the \`service\` and \`port\` of ${release} to those of a Service that exists`, 20);
}
