import type { Field } from "./field";
import { podOf } from "./rules/pods";
import type { Subject } from "./subject";

/** A webhook that the API server cannot call. */
export interface MeshedWebhook {
  readonly at: Field;
  readonly message: string;
  readonly fix: string;
}

function selects(selector: Field, pod: Field): boolean {
  return selector.keys.every((key) => pod.get("metadata", "labels", key).text === selector.get(key).text);
}

/** The number of the pod's port that a port of a Service leads to. */
function targetPortOf(service: Field | undefined, port: string, pod: Field): string {
  const entry = service?.get("spec", "ports").items.find((each) => each.get("port").text === port);
  const target = entry?.get("targetPort").text || port;
  const ports = pod.get("spec", "containers").items.flatMap((container) => container.get("ports").items);
  return ports.find((each) => each.get("name").text === target)?.get("containerPort").text ?? target;
}

function bypassesSidecar(pod: Field, port: string): boolean {
  const annotation = (key: string): Field => pod.get("metadata", "annotations", key);
  const listed = (list: Field): string[] => list.text.split(",").map((each) => each.trim());
  const inject =
    pod.get("metadata", "labels", "sidecar.istio.io/inject").text || annotation("sidecar.istio.io/inject").text;
  const included = annotation("traffic.sidecar.istio.io/includeInboundPorts");
  return (
    inject === "false" ||
    pod.get("spec", "hostNetwork").value === true ||
    listed(annotation("traffic.sidecar.istio.io/excludeInboundPorts")).includes(port) ||
    (included.isSet && !listed(included).some((each) => each === "*" || each === port))
  );
}

/** A PeerAuthentication with a selector overrides that of its namespace. */
function acceptsPlainTls({ kind, object }: Subject, pod: Field, port: string): boolean {
  const spec = object.get("spec");
  const selector = spec.get("selector", "matchLabels");
  const mode = spec.get("portLevelMtls", port, "mode").text || spec.get("mtls", "mode").text;
  const applies = kind === "PeerAuthentication.security.istio.io" && selector.keys.length > 0 && selects(selector, pod);
  return applies && (mode === "PERMISSIVE" || mode === "DISABLE");
}

function isReachable(reference: Field, neighbours: readonly Subject[]): boolean {
  const service = neighbours.find(({ title }) => title === `Service/${reference.get("name").text}`)?.object;
  const selector = service?.get("spec", "selector");
  const pods = selector?.keys.length ? neighbours.map(podOf).filter((pod) => selects(selector, pod)) : [];
  const isOpen = (pod: Field): boolean => {
    const port = targetPortOf(service, reference.get("port").text || "443", pod);
    return bypassesSidecar(pod, port) || neighbours.some((each) => acceptsPlainTls(each, pod, port));
  };
  return pods.length > 0 && pods.every(isOpen);
}

/** The API server has no certificate of the mesh, so strict mTLS refuses its calls. One for each Service. */
export function meshedWebhooks(
  { kind, object }: Subject,
  subjects: readonly Subject[],
  meshed: readonly string[],
): MeshedWebhook[] {
  if (!/^(Mutating|Validating)WebhookConfiguration$/.test(kind)) return [];
  const found = object.get("webhooks").items.flatMap((webhook) => {
    const at = webhook.get("clientConfig", "service");
    const namespace = at.get("namespace").text;
    if (!meshed.includes(namespace)) return [];
    if (
      isReachable(
        at,
        subjects.filter((each) => each.namespace === namespace),
      )
    )
      return [];
    const message = `its Service ${namespace}/${at.get("name").text} is in the mesh, whose strict mTLS refuses the API server's calls`;
    const fix = `set \`namespaces: { ${namespace}: { mesh: false } }\`, or label its pods sidecar.istio.io/inject: "false"`;
    return { at, message, fix };
  });
  return found.filter(({ message }, index) => found.findIndex((each) => each.message === message) === index);
}
