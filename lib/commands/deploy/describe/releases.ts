import type { KubeObject } from "../../../clients/kube/contract";
import { isOwnChart, objectsOf } from "../../../inventory/stack-json";
import { parseJson, unique } from "../../../records";
import { isDatabase } from "../../../runtime/cnpg";
import { counted } from "../../../text";
import { isKept } from "../../../runtime/helm-marks";
import { type Difference, differences, phrase } from "./differences";
import type { Body, Resource } from "./subjects";
import { inWords } from "./words";

/** The provider's own record, and what is compared apart. */
const NOT_SETTINGS = ["//", "depends_on", "lifecycle", "provider", "values", "postrender", "chart", "version"];
/** These only follow from the engine. */
const OF_THE_ENGINE = ["wait", "reset_values", "disable_openapi_validation"];

interface Route {
  readonly hostnames?: readonly string[];
  readonly rules?: readonly { readonly matches?: readonly { readonly path?: { readonly value?: string } }[] }[];
}

/** Where a route is reached: each of its hosts, with each of its paths. */
export function addressesOf({ kind, spec }: KubeObject): string[] {
  const { hostnames = [], rules = [] } = kind === "HTTPRoute" ? ((spec ?? {}) as Route) : {};
  const paths = rules.flatMap(({ matches = [{}] }) => matches.map(({ path }) => path?.value ?? ""));
  return unique(hostnames.flatMap((host) => paths.map((path) => host + path)));
}

export function objectsIn(body?: Body): KubeObject[] {
  return body?.values ? objectsOf({ type: "helm_release", body }) : [];
}

function nameOf(object: KubeObject): string {
  const { kind, metadata, spec } = object;
  if (addressesOf(object).length > 0) return `host ${addressesOf(object).join(", ")} of ${metadata.name}`;
  if (kind === "PeerAuthentication") return `mTLS in namespace ${metadata.namespace}`;
  if (kind === "Database") return `database ${(spec as Body | undefined)?.name}`;
  if (kind === "Certificate") return `certificate for ${(spec as Body | undefined)?.dnsNames ?? metadata.name}`;
  return `${kind === "Namespace" ? "namespace" : kind} ${metadata.name}`;
}

/** What becomes of an object that its release lets go of. */
export function fateOf(object: KubeObject): string {
  if (isKept(object)) return `${nameOf(object)} is no longer managed, and stays in the cluster`;
  return `deletes ${nameOf(object)}${object.kind === "StatefulSet" ? ", but not its disks" : ""}`;
}

/** A job and the ConfigMap of `files` are named after their content, so a new name is a change to the same thing. */
function lastingName({ kind, metadata: { name } }: KubeObject): string {
  return kind === "Job" || kind === "ConfigMap" ? name.replace(/-[\da-f]{8}$/, "") : name;
}

const keyOf = (object: KubeObject): string => `${object.kind} ${object.metadata.namespace}/${lastingName(object)}`;

/** Whether a difference only follows from a change of `replicas`, which has a phrase of its own. */
function followsReplicas({ path }: Difference, before: KubeObject, after: KubeObject): boolean {
  const [was, is] = [before, after].map(({ spec }) => (spec as Body | undefined)?.replicas);
  return /topologySpreadConstraints\[\d+\](\.minDomains)?$/.test(path) && (was !== is || is === undefined);
}

function changesIn(before: KubeObject, after: KubeObject, { entry, sensitive }: Resource): string[] {
  const [{ kind, metadata }, name] = [after, lastingName(after)];
  const found = differences(before, after);
  if (found.length === 0) return [];
  if (kind === "ConfigMap" && name === `${entry.name}-files`) return ["files changed"];
  const [was, is] = [before, after].map((object) => addressesOf(object).join(", "));
  const hosts = was === is ? [] : [phrase({ path: `host of ${metadata.name}`, before: was, after: is, hidden: false })];
  const label = entry.kind !== "platform" && name === entry.name ? kind : `${kind} ${name}`;
  const hidden = kind === "Secret" || sensitive.includes("values") || undefined;
  const isOfSecrets = ({ path }: Difference): boolean => path.endsWith(".annotations.drydock/secrets");
  const restart = kind.endsWith("Job") ? "a secret changed" : "its pods restart, as a secret changed";
  const phrases = found
    .filter((each) => !isOfSecrets(each) && !followsReplicas(each, before, after))
    .filter(({ path }) => hosts.length === 0 || !/^spec\.(hostnames|parentRefs|rules\[0\]\.matches)/.test(path))
    .filter(({ path }) => path !== "metadata.name" && !path.endsWith("volumes[drydock-files].configMap.name"))
    .map((each) => ({ ...each, hidden, path: each.path.replace(`containers[${name}]`, "containers[*]") }))
    .map((each) => inWords({ ...each, path: `${label} ${each.path}` }));
  return [
    ...hosts,
    ...phrases,
    ...(found.some(isOfSecrets) ? [restart] : []),
    ...(kind === "Job" ? ["the job runs again"] : []),
  ];
}

/** What happens to the objects of a release of drydock's own chart. Those that it lets go of come first. */
export function objectChanges(
  resource: Resource,
  before: readonly KubeObject[],
  after: readonly KubeObject[],
): string[] {
  const [old, now] = [new Map(before.map((o) => [keyOf(o), o])), new Map(after.map((o) => [keyOf(o), o]))];
  return [
    ...before.filter((object) => !now.has(keyOf(object))).map(fateOf),
    ...after.flatMap((object) => {
      const was = old.get(keyOf(object));
      return was ? changesIn(was, object, resource) : `adds ${nameOf(object)}`;
    }),
  ];
}

/** As `objectChanges`, where the objects that go with their release to another namespace count as the same ones. */
function changesAcross(resource: Resource, before: readonly KubeObject[], after: readonly KubeObject[]): string[] {
  const [from, to] = [resource.before?.namespace, resource.after?.namespace];
  const moves = (object: KubeObject): boolean => from !== to && object.metadata.namespace === from && !isKept(object);
  const moved = before.map((object) =>
    moves(object) ? { ...object, metadata: { ...object.metadata, namespace: String(to) } } : object,
  );
  const hasDisks = before.some((object) => moves(object) && object.kind === "StatefulSet");
  return [...(hasDisks ? [`its disks stay in namespace ${from}`] : []), ...objectChanges(resource, moved, after)];
}

/** `the route of api (api.example.com)`, if that is all that the release holds. */
export function routeIn(body?: Body): string | undefined {
  const [route, ...others] = objectsIn(body);
  if (!route || others.length > 0 || addressesOf(route).length === 0) return undefined;
  return `the route of ${route.metadata.name} (${addressesOf(route).join(", ")})`;
}

/** Helm's timeout is in seconds, and the file's has a unit. */
function settingOf(body: Body, name: string): unknown {
  const value = body[name];
  if (name !== "timeout" || typeof value !== "number") return value;
  return value % 60 === 0 ? `${value / 60}m` : `${value}s`;
}

/** A local chart is copied to a folder that is named after its content. */
const isLocal = (chart: unknown): boolean => String(chart).startsWith("assets/");

function chartChanges(before: Body, after: Body, hidden?: true): string[] {
  const unpacked = (texts: unknown): unknown => {
    const all = [texts ?? []].flat().map((text) => parseJson(text) ?? text);
    return all.length > 1 ? all : all[0];
  };
  const adjustments = ({ postrender }: Body): unknown =>
    parseJson((postrender as { args?: string[] } | null | undefined)?.args?.slice(2).join(""));
  const edited = before.chart !== after.chart && isLocal(before.chart) && isLocal(after.chart);
  const inside: Difference[] = [
    ...differences(unpacked(before.values), unpacked(after.values), "values"),
    ...differences(adjustments(before), adjustments(after)).map((each) => ({
      ...each,
      path: each.path.replace(/^placement\.nodeSelector\.workload/, "pool"),
    })),
  ];
  return [
    ...(edited ? ["the chart's files changed"] : differences(before.chart, after.chart, "chart").map(phrase)),
    ...differences(before.version, after.version ?? before.version, "chart version").map(phrase),
    ...inside.map((each) => phrase({ ...each, hidden })),
  ];
}

function ownChanges(resource: Resource, ignored: readonly string[]): string[] {
  const { before = {}, after = {}, sensitive } = resource;
  const hiding = (name: string): true | undefined => sensitive.includes(name) || undefined;
  const settings = Object.keys(after)
    .filter((name) => !ignored.includes(name))
    .flatMap((name) =>
      differences(settingOf(before, name), settingOf(after, name), name).map((each) =>
        phrase({ ...each, hidden: hiding(name) ?? (name.startsWith("set") || undefined) }),
      ),
    );
  const [old, now] = [objectsIn(before), objectsIn(after)];
  // Values with an expression outside a string are no JSON until apply, and would read as if every object went.
  const isReadable = isOwnChart(after.chart) && parseJson([after.values].flat()[0]) !== undefined;
  const content = isReadable
    ? changesAcross(resource, old, now)
    : [...(isOwnChart(after.chart) ? [] : old.map(fateOf)), ...chartChanges(before, after, hiding("values"))];
  return [...settings, ...content];
}

/** What differs in a Helm release that is both in the state and in the stack. */
export function releaseChanges(resource: Resource): string[] {
  const { before, after } = resource.isCarried;
  if (!before && !after) return ownChanges(resource, NOT_SETTINGS);
  const found = ownChanges(resource, [...NOT_SETTINGS, ...OF_THE_ENGINE]);
  if (before && after) return found.length > 0 ? found : ["its Application changes; its pods keep running"];
  const move = after ? "moves to Argo CD" : "moves back to Terraform";
  return found.length > 0 ? [move, ...found] : [`${move}; its pods keep running`];
}

/** The little that a reader needs to know a new release by. */
export function summaryOf(body: Body): string[] {
  if (!isOwnChart(body.chart)) {
    return [isLocal(body.chart) ? "a local chart" : `chart ${body.chart} ${body.version ?? ""}`.trim()];
  }
  const objects = objectsIn(body);
  const namespaces = objects.flatMap(({ kind, metadata }) => (kind === "Namespace" ? metadata.name : []));
  const images = JSON.stringify(objects.filter(({ kind }) => kind !== "Secret")).matchAll(/"image":"([^"\\]+)"/g);
  const databases = objects.filter(isDatabase).map(({ spec }) => spec);
  return [
    ...(namespaces.length > 0 ? [namespaces.join(", ")] : []),
    ...[...images].map(([, image]) => `image ${image}`),
    ...databases.map((spec) => `${counted(spec?.instances ?? 1, "instance")} of ${spec?.storage?.size}`),
    ...objects.filter((object) => addressesOf(object).length > 0).map(nameOf),
  ];
}
