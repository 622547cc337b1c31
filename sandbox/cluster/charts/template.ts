import type { CrdFolders } from "../crds";
import type { Labels, Manifest } from "../objects";

/** A chart's files by path. */
export type ChartFiles = Record<string, string | Buffer>;

export interface Chart {
  readonly values: object;
  readonly objects: readonly (object | Conditional)[];
  /** Installed as templates, so that Helm would delete them but for the keep policy. */
  readonly crds?: { readonly definitions: readonly Manifest[]; readonly when: string; readonly keep: string };
  /** In the `crds` folder, which Helm installs once and never touches again. */
  readonly unmanagedCrds?: readonly Manifest[];
}

export type ChartBuilder = (upstreamCrds?: CrdFolders) => Chart;

interface Conditional {
  readonly when: string;
  readonly object: object;
}

/** Stands for a Helm expression anywhere in an object. */
export function helm(expression: string): string {
  return `<<${expression}>>`;
}

export const NAMESPACE = helm(".Release.Namespace");

export function chartFiles(
  name: string,
  version: string,
  { values, objects, crds, unmanagedCrds = [] }: Chart,
): ChartFiles {
  const files: ChartFiles = {
    "Chart.yaml": JSON.stringify({ apiVersion: "v2", name, version, appVersion: version }),
    "values.yaml": JSON.stringify(values),
  };
  objects.forEach((entry, index) => {
    const { when, object } = "when" in entry ? entry : { when: "true", object: entry };
    const body = JSON.stringify(object).replace(
      /"<<(.*?)>>"/g,
      (_match, expression: string) => `{{ toJson (${JSON.parse(`"${expression}"`) as string}) }}`,
    );
    files[`templates/${index}.yaml`] = `{{ if ${when} }}${body}{{ end }}`;
  });
  for (const definition of unmanagedCrds) files[`crds/${definition.metadata.name}.yaml`] = JSON.stringify(definition);
  for (const definition of crds?.definitions ?? []) {
    // Read through .Files, since the descriptions in a CRD may hold template braces.
    const { metadata } = definition;
    const kept = { ...metadata, annotations: { ...metadata.annotations, "helm.sh/resource-policy": "keep" } };
    files[`kept/${metadata.name}`] = JSON.stringify({ ...definition, metadata: kept });
    files[`plain/${metadata.name}`] = JSON.stringify(definition);
    const path = `printf "%s/${metadata.name}" (ternary "kept" "plain" ${crds?.keep})`;
    files[`templates/${metadata.name}.yaml`] = `{{ if ${crds?.when} }}{{ .Files.Get (${path}) }}{{ end }}`;
  }
  return files;
}

type Probe = "livenessProbe" | "readinessProbe";

export interface Component {
  readonly name: string;
  /** The value of its `app.kubernetes.io/name` label. */
  readonly app: string;
  readonly image: string;
  readonly probes: readonly Probe[];
  /** Probes that it has only where the value `<probe>.enabled` is true. @default none */
  readonly switchedProbes?: readonly Probe[];
  /** @default "main" */
  readonly container?: string;
  /** What its Service sends to. @default 8080 */
  readonly port?: number;
  /** Where its settings are. @default ".Values" */
  readonly values?: string;
  readonly volumes?: unknown;
}

export function component(app: string, probes: Component["probes"], rest: Partial<Component> = {}): Component {
  return { name: app, app, image: `stand-in.example/${app}:1`, probes, ...rest };
}

export const PORT = 8080;

export function selectorOf({ app }: Component): Labels {
  return { "app.kubernetes.io/name": app, "app.kubernetes.io/instance": helm(".Release.Name") };
}

export function podTemplate(component: Component, extra: object = {}): object {
  const { app, image, probes, switchedProbes = [], values = ".Values", volumes } = component;
  const setting = (key: string): string => helm(`${values}.${key}`);
  const switched = (probe: Probe): string =>
    helm(`ternary (dict "tcpSocket" (dict "port" ${PORT})) nil ${values}.${probe}.enabled`);
  const handlers = Object.fromEntries([
    ...probes.map((probe) => [probe, { tcpSocket: { port: PORT } }]),
    ...switchedProbes.map((probe) => [probe, switched(probe)]),
  ]);
  const container = { name: component.container ?? "main", image, resources: setting("resources"), ...handlers };
  const own = `dict "app.kubernetes.io/name" "${app}" "app.kubernetes.io/instance" .Release.Name`;
  const placement = ["nodeSelector", "tolerations", "affinity", "topologySpreadConstraints"];
  return {
    metadata: { labels: helm(`merge (${own}) (default (dict) ${values}.podLabels)`) },
    spec: {
      containers: [container],
      volumes,
      ...Object.fromEntries(placement.map((key) => [key, setting(key)])),
      ...extra,
    },
  };
}

/** A Deployment, StatefulSet or DaemonSet. */
export function workload(kind: string, component: Component, podSpec?: object): object {
  const labels = selectorOf(component);
  const replicas = kind === "DaemonSet" ? undefined : helm(`${component.values ?? ".Values"}.replicaCount`);
  return {
    apiVersion: "apps/v1",
    kind,
    metadata: { name: component.name, namespace: NAMESPACE, labels },
    spec: { replicas, selector: { matchLabels: labels }, template: podTemplate(component, podSpec) },
  };
}

export function deployment(component: Component, podSpec?: object): object {
  return workload("Deployment", component, podSpec);
}

export function service(component: Component, name: string, port: number, labels: Labels = {}): object {
  const selector = selectorOf(component);
  return {
    apiVersion: "v1",
    kind: "Service",
    metadata: { name, namespace: NAMESPACE, labels: { ...selector, ...labels } },
    spec: { selector, ports: [{ port, targetPort: component.port ?? PORT }] },
  };
}

export function serviceAccount(name: string): object {
  const metadata = { name, namespace: NAMESPACE, annotations: helm(".Values.serviceAccount.annotations") };
  return { apiVersion: "v1", kind: "ServiceAccount", metadata };
}

/** A role, and its binding to one of the release's service accounts. */
export function granted(kind: "Role" | "ClusterRole", name: string, account: string, rules: object[]): object[] {
  const apiGroup = "rbac.authorization.k8s.io";
  const shared = {
    apiVersion: `${apiGroup}/v1`,
    metadata: { name, namespace: kind === "Role" ? NAMESPACE : undefined },
  };
  const subjects = [{ kind: "ServiceAccount", name: account, namespace: NAMESPACE }];
  return [
    { ...shared, kind, rules },
    { ...shared, kind: `${kind}Binding`, roleRef: { apiGroup, kind, name }, subjects },
  ];
}
