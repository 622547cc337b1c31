/** Blocks that the provider repeats under a singular name, and names whose capitals cannot be guessed. */
const RENAMED = new Map([
  ...["container", "volume", "port", "toleration", "sysctl", "rule", "webhook"].map(
    (name) => [name, `${name}s`] as const,
  ),
  ["init_container", "initContainers"],
  ["topology_spread_constraint", "topologySpreadConstraints"],
  ["host_pid", "hostPID"],
  ["host_ipc", "hostIPC"],
  ["cluster_ip", "clusterIP"],
  ["external_ips", "externalIPs"],
  ["storage_provisioner", "provisioner"],
]);

/** Maps whose keys are the user's own. */
const VERBATIM = ["labels", "annotations", "node_selector", "selector"];

const camelCase = (name: string): string => name.replace(/_(\w)/g, (_, letter: string) => letter.toUpperCase());

function converted(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(converted);
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).map(([key, child]) => [
    (typeof child === "object" || key.includes("_") ? RENAMED.get(key) : undefined) ?? camelCase(key),
    VERBATIM.includes(key) ? child : converted(child),
  ]);
  return Object.fromEntries(entries);
}

/** The object that a resource of the kubernetes provider makes, as far as the rules look at it. */
export function providerObject(type: string, body: Record<string, unknown>): unknown {
  if (type === "kubernetes_manifest") return body.manifest;
  const kind = camelCase(type.replace(/^kubernetes|_v\d\w*$/g, "").replace("daemonset", "daemon_set"));
  return { ...(converted(body) as object), kind };
}
