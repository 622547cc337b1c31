import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import type { KubeObject } from "../../lib/clients/kube/contract";
import { UserError } from "../../lib/errors";
import { sortedEntries } from "../terraform/text";
import { Manifests } from "./manifests";
import type { NapPool } from "./nap-pool";
import { guaranteed, zoneSpread } from "./pod-parts";
import type { Postgres } from "./postgres";
import type { ReleaseProps } from "./release";

type Variables = Readonly<Record<string, string | { readonly secret: string; readonly key: string }>>;

export interface ImageAppProps extends ReleaseProps {
  /** Needs a tag other than `latest`, or a digest. */
  readonly image: string;
  readonly pool: NapPool;
  /** Of the container and its Service. A worker with `none` gets no Service. @default 8080 */
  readonly port?: number | "none";
  /** Only the first count, once a HorizontalPodAutoscaler scales the app. @default 2 */
  readonly replicas?: number;
  /** Request and limit. @default 100m */
  readonly cpu?: string;
  /** Request and limit. @default 128Mi */
  readonly memory?: string;
  /** An HTTP path for the probes. @default they only connect to the port */
  readonly healthPath?: string;
  /** A command for the probes. An app with no port has none without it. @default none */
  readonly healthCommand?: readonly string[];
  /** @default the image's */
  readonly command?: readonly string[];
  /** @default the image's */
  readonly args?: readonly string[];
  /** Text, or a key of a Secret in the app's namespace. @default none */
  readonly env?: Variables;
  /** Names of Secrets. @default none */
  readonly imagePullSecrets?: readonly string[];
  /** Sets DATABASE_URL and libpq's variables. The app must be among its `clients`. @default none */
  readonly database?: Postgres;
  /** The namespace's Istio revision. Pods restart when it changes, and so get the new sidecar. @default none */
  readonly istioRevision?: string;
}

const DATABASE_KEYS = {
  DATABASE_URL: "uri",
  PGHOST: "host",
  PGPORT: "port",
  PGDATABASE: "dbname",
  PGUSER: "username",
  PGPASSWORD: "password",
};

/** The kubelet expands `$(NAME)` and halves `$$`. */
function unexpanded(text: string): string {
  return text.replace(/\$(?=[$(])/g, "$$$$");
}

function variablesOf({ env, database }: ImageAppProps): object[] {
  const credentials = database
    ? Object.entries(DATABASE_KEYS).map(([name, key]) => [name, { secret: database.secretName, key }])
    : [];
  const variables: Variables = { ...Object.fromEntries(credentials), ...env };
  return sortedEntries(variables).map(([name, value]) =>
    typeof value === "string"
      ? { name, value: unexpanded(value) }
      : { name, valueFrom: { secretKeyRef: { name: value.secret, key: value.key } } },
  );
}

function probes({ healthCommand, healthPath }: ImageAppProps, port?: number): object {
  const overNetwork = port && (healthPath ? { httpGet: { path: healthPath, port } } : { tcpSocket: { port } });
  const handler = healthCommand ? { exec: { command: healthCommand.map(unexpanded) } } : overNetwork;
  if (!handler) return {};
  const check = { ...handler, timeoutSeconds: 3 };
  return {
    // Five minutes to start, before the liveness probe may end it.
    startupProbe: { ...check, periodSeconds: 2, failureThreshold: 150 },
    readinessProbe: { ...check, periodSeconds: 5 },
    livenessProbe: { ...check, periodSeconds: 10 },
  };
}

function container(props: ImageAppProps, port?: number): object {
  const { name, image, cpu = "100m", memory = "128Mi", command, args } = props;
  const env = variablesOf(props);
  return {
    name,
    image,
    command: command?.map(unexpanded),
    args: args?.map(unexpanded),
    env: env.length > 0 ? env : undefined,
    ports: port && [{ containerPort: port }],
    resources: guaranteed(cpu, memory),
    ...probes(props, port),
    securityContext: { allowPrivilegeEscalation: false },
  };
}

function objectsOf(props: ImageAppProps, port?: number): KubeObject[] {
  const { name, namespace, pool, replicas = 2, imagePullSecrets, istioRevision, timeoutSeconds } = props;
  const labels = { "app.kubernetes.io/name": name, "app.kubernetes.io/instance": name };
  const metadata = { name, namespace, labels };
  const selector = { matchLabels: labels };
  const template = {
    metadata: { labels, annotations: istioRevision && { "drydock/istio-revision": istioRevision } },
    spec: {
      ...pool.placement,
      serviceAccountName: name,
      // Otherwise a Service called `ledger` sets LEDGER_PORT=tcp://… in each pod of its namespace.
      enableServiceLinks: false,
      imagePullSecrets: imagePullSecrets?.map((secret) => ({ name: secret })),
      securityContext: { seccompProfile: { type: "RuntimeDefault" } },
      // Two zones, not three, so that pods can still be placed while one zone is down.
      topologySpreadConstraints: [
        { ...zoneSpread(labels, replicas > 1 ? 2 : 1), matchLabelKeys: ["pod-template-hash"] },
      ],
      containers: [container(props, port)],
    },
  };
  // Kubernetes would otherwise give the rollout up after ten minutes, whatever the timeout.
  const progressDeadlineSeconds = timeoutSeconds && timeoutSeconds > 600 ? Math.ceil(timeoutSeconds) : undefined;
  const service = {
    apiVersion: "v1",
    kind: "Service",
    metadata,
    spec: { selector: labels, ports: [{ port, targetPort: port }] },
  };
  return [
    { apiVersion: "v1", kind: "ServiceAccount", metadata, automountServiceAccountToken: false },
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata,
      spec: { replicas, selector, template, progressDeadlineSeconds },
    },
    ...(port ? [service] : []),
    {
      apiVersion: "policy/v1",
      kind: "PodDisruptionBudget",
      metadata,
      spec: { selector, maxUnavailable: 1, unhealthyPodEvictionPolicy: "AlwaysAllow" },
    },
  ];
}

/** A container image as a Deployment, Service, disruption budget and service account that Safeguards admits as written. */
export class ImageApp extends Construct {
  /** Of its Service, if it has one. */
  readonly port?: number;
  readonly healthy: ITerraformDependable;

  constructor(scope: Construct, id: string, props: ImageAppProps) {
    super(scope, id);
    const { pool, database, namespace, port = 8080, dependsOn = [] } = props;
    if (database && database.namespace !== namespace) {
      throw new UserError(
        `${this.node.path}: the app is in ${namespace}, and cannot read its database's Secret in ${database.namespace}`,
      );
    }
    this.port = port === "none" ? undefined : port;
    this.healthy = new Manifests(this, "Default", {
      ...props,
      objects: objectsOf(props, this.port),
      dryRun: false,
      dependsOn: [...new Set([...dependsOn, pool.ready, ...(database ? [database.healthy] : [])])],
    }).waitUntil();
  }
}
