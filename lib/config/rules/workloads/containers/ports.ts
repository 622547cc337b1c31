import { istioRevisionOf } from "../../../../model/model";
import { type Port, portsOf, probedPort } from "../../../../model/ports";
import type { ImageWorkload } from "../../../../model/workloads";
import type { Path } from "../../../finding";
import type { Context } from "../../context";

/** Istio's sidecar listens on these, in the pod's own network. */
const SIDECAR_PORTS = [15000, 15001, 15006, 15020, 15021, 15090];

/** Where a port has no protocol, Istio takes one from the start of its name. These are not HTTP. */
const NAMES_ANOTHER_PROTOCOL = /^(https|tls|tcp|mongo|mysql|redis)(?=-|$)/;

const isUdp = ({ protocol }: Port): boolean => protocol === "udp";

function pathOf({ path }: ImageWorkload, { name }: Port): Path {
  return name === undefined ? [...path, "port"] : [...path, "ports", name];
}

export function checkPortNumbers(app: ImageWorkload, { model, report, cite }: Context): void {
  const { kind, path, namespace, settings } = app;
  if (kind !== "image") return;
  if (settings.ports && settings.port !== undefined) {
    report("conflict", [...path, "port"], `${cite([...path, "ports"])} takes its place`, "keep one of the two");
  }
  const hasSidecar = istioRevisionOf(model, namespace) !== undefined && settings.replicas !== 0;
  const ports = portsOf(settings).filter(({ port }) => port);
  for (const port of ports) {
    const first = ports.find((other) => other.port === port.port && isUdp(other) === isUdp(port)) ?? port;
    if (first !== port) {
      const message = `${port.port} is also ${cite(pathOf(app, first))}`;
      report("conflict", pathOf(app, port), message, "list each port once");
    }
    if (hasSidecar && !isUdp(port) && SIDECAR_PORTS.includes(port.port)) {
      const fix = `have the app listen on a port other than ${SIDECAR_PORTS.join(", ")}`;
      report("reserved", pathOf(app, port), `Istio's sidecar listens on ${port.port}`, fix);
    }
  }
}

/** What would speak HTTP to a port that cannot answer. */
export function checkProtocols(app: ImageWorkload, { report, cite }: Context): void {
  const { kind, path, settings } = app;
  const ports = portsOf(settings);
  const [first] = ports;
  if (kind !== "image" || !first) return;
  const speaks = (port: Port): string => `${cite(pathOf(app, port))} is ${port.protocol}`;
  if (settings.host && ["udp", "tls", "tcp"].includes(first.protocol ?? "")) {
    const message = `the gateway sends plain HTTP or gRPC to the first port, and ${speaks(first)}`;
    report("conflict", [...path, "host"], message, "put such a port first, or remove the host");
  }
  const implied = first.protocol ? undefined : NAMES_ANOTHER_PROTOCOL.exec(first.name ?? "")?.[0];
  if (settings.host && implied) {
    const message = `by its name Istio takes this port for ${implied}, and ${cite([...path, "host"])} sends it plain HTTP`;
    const fix = "give it `protocol: http` if that is what it speaks, or put such a port first";
    report("app-doubt", pathOf(app, first), message, fix, [...pathOf(app, first), "protocol"]);
  }
  const probed = probedPort(ports) ?? first;
  if (settings.healthPath && (isUdp(probed) || probed.protocol === "grpc")) {
    const message = `a probe of this path speaks HTTP/1.1, and ${speaks(probed)}`;
    report("conflict", [...path, "healthPath"], message, "put an HTTP port first, use healthCommand, or remove this");
  }
}
