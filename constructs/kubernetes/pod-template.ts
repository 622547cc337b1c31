import type { Construct } from "constructs";
import type { ITerraformDependable } from "cdktf";
import type { KubeObject } from "../../lib/clients/kube/contract";
import { UserError } from "../../lib/errors";
import { DEFAULTS } from "../../lib/model/defaults";
import type { ContainerSettings } from "../../lib/model/environment";
import { guaranteed } from "../../lib/model/pods";
import { sortedEntries, unique } from "../../lib/records";
import type { NapPool } from "./nap-pool";
import type { Postgres } from "./postgres";
import type { ReleaseProps } from "./release";

/** What every workload that runs an image is told, whatever controls its pods. */
export interface PodProps extends ReleaseProps, ContainerSettings {
  readonly pool: NapPool;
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

function variablesOf({ env, database }: PodProps): object[] {
  const credentials = database
    ? Object.entries(DATABASE_KEYS).map(([name, key]) => [name, { secret: database.secretName, key }])
    : [];
  const variables: NonNullable<PodProps["env"]> = { ...Object.fromEntries(credentials), ...env };
  return sortedEntries(variables).map(([name, value]) =>
    typeof value === "string"
      ? { name, value: unexpanded(value) }
      : { name, valueFrom: { secretKeyRef: { name: value.secret, key: value.key } } },
  );
}

function probes({ healthCommand, healthPath }: PodProps, port?: number): object {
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

function container(props: PodProps, port?: number): object {
  const { name, image, cpu = DEFAULTS.image.cpu, memory = DEFAULTS.image.memory, command, args } = props;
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

/** Of a workload's own objects. Its labels also select its pods. */
export function metadataOf({ name, namespace }: PodProps): Required<Omit<KubeObject["metadata"], "annotations">> {
  return { name, namespace, labels: { "app.kubernetes.io/name": name, "app.kubernetes.io/instance": name } };
}

export function serviceAccountOf(props: PodProps): KubeObject {
  return { apiVersion: "v1", kind: "ServiceAccount", metadata: metadataOf(props), automountServiceAccountToken: false };
}

/**
 * The pod of every kind of workload, which Safeguards admits as written.
 * @param spec What the kind adds, such as a spread or a restart policy.
 */
export function podTemplate(props: PodProps, port: number | undefined, spec: object): object {
  const { name, pool, imagePullSecrets, istioRevision } = props;
  return {
    metadata: {
      labels: metadataOf(props).labels,
      annotations: istioRevision && { "drydock/istio-revision": istioRevision },
    },
    spec: {
      ...pool.placement,
      serviceAccountName: name,
      // Otherwise a Service called `ledger` sets LEDGER_PORT=tcp://… in each pod of its namespace.
      enableServiceLinks: false,
      imagePullSecrets: imagePullSecrets?.map((secret) => ({ name: secret })),
      securityContext: { seccompProfile: { type: "RuntimeDefault" } },
      containers: [container(props, port)],
      ...spec,
    },
  };
}

/** What must be there before such a pod can start. */
export function podDependencies(
  scope: Construct,
  { namespace, pool, database, dependsOn = [] }: PodProps,
): ITerraformDependable[] {
  if (database && database.namespace !== namespace) {
    const summary = `${scope.node.path}: the app is in ${namespace}, and cannot read its database's Secret in ${database.namespace}`;
    throw new UserError(summary);
  }
  return unique([...dependsOn, pool.ready, ...(database ? [database.healthy] : [])]);
}
