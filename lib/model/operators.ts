import { ARGO_CD_VALUES, ARGO_WORKFLOWS_VALUES } from "./argo-charts";
import { IN_CLUSTER } from "./argo/application";
import { ARGO_API, ARGO_NAME, CD_NAMESPACE, WORKFLOWS_NAMESPACE } from "./argo/names";
import type { Model } from "./model";
import { guaranteed } from "./pods";
import { isBefore } from "./versions";

/** What decides whether an operator is needed. */
type Needs = Pick<Model, "environment" | "databases" | "routed" | "secrets">;

interface Oldest {
  readonly version: string;
  /** What the charts before it lack. */
  readonly lack: string;
  /** @default always */
  readonly when?: (needs: Needs) => boolean;
}

interface Sample {
  readonly apiVersion: string;
  readonly kind: string;
  readonly spec: object;
  readonly isNamespaced?: boolean;
}

/** All that is known of an operator. The file's schema, the rules, the namespaces and the stack follow from it. */
export interface OperatorDescriptor {
  /** Of its construct, and so part of its addresses in users' state. */
  readonly id: string;
  readonly namespace: string;
  readonly repository: string;
  /** As current as the table of versions. */
  readonly version: string;
  /** Completes "Installed for", in the manual. */
  readonly installedFor: string;
  readonly isNeeded: (needs: Needs) => boolean;
  /** One of its CRDs, which shows that it is installed, in whichever namespace. None, if several can run side by side. */
  readonly definition?: string;
  /** Whether it registers admission webhooks, which AKS Automatic long refused. */
  readonly hasWebhooks?: boolean;
  /** The oldest charts that take what we send, newest first. */
  readonly oldest?: readonly Oldest[];
  readonly values: (version: string) => Record<string, unknown>;
  /** Objects that a dry run must admit before the operator counts as healthy. */
  readonly samples?: readonly Sample[];
  /** Whether a file that does not need it may use its namespace, as for a copy of its own. */
  readonly sharesNamespace?: boolean;
}

const CNPG_CHARTS = "https://cloudnative-pg.github.io/charts";
const operator = (descriptor: OperatorDescriptor): OperatorDescriptor => descriptor;
const backsUp = ({ databases }: Needs): boolean => databases.some(({ settings }) => settings.backup);
const restores = ({ databases }: Needs): boolean => databases.some(({ settings }) => settings.restore);
const hasFurtherDatabases = ({ databases }: Needs): boolean =>
  databases.some(({ settings }) => settings.databases?.length);
const probed = (memory: string): object => ({
  resources: guaranteed("100m", memory),
  livenessProbe: { enabled: true },
  readinessProbe: { enabled: true },
});

const ARGO = {
  repository: "https://argoproj.github.io/argo-helm",
  installedFor: "`delivery.engine: argo`",
  isNeeded: ({ environment }: Needs): boolean => environment.delivery !== undefined,
  sharesNamespace: true,
};
const argoSample = (kind: string, spec: object): Sample => ({ apiVersion: ARGO_API, kind, spec, isNamespaced: true });

/** By the name of its chart, which is also that of its Helm release and of its key under `charts`. */
export const OPERATORS = {
  "cloudnative-pg": operator({
    id: "cnpg",
    definition: "clusters.postgresql.cnpg.io",
    namespace: "cnpg-system",
    repository: CNPG_CHARTS,
    version: "0.29.0",
    installedFor: "a database",
    isNeeded: ({ databases }) => databases.length > 0,
    hasWebhooks: true,
    oldest: [
      { version: "0.23.2", lack: "a plugin's isWALArchiver", when: backsUp },
      { version: "0.23.0", lack: "an external cluster's plugin", when: restores },
      { version: "0.23.0", lack: "the Database resource", when: hasFurtherDatabases },
      { version: "0.21.0", lack: "a Cluster's enablePDB" },
    ],
    values: () => ({ resources: guaranteed("200m", "256Mi") }),
  }),
  "plugin-barman-cloud": operator({
    id: "barman",
    definition: "objectstores.barmancloud.cnpg.io",
    namespace: "cnpg-system",
    repository: CNPG_CHARTS,
    version: "0.7.0",
    installedFor: "a backup or a restore",
    isNeeded: (needs) => backsUp(needs) || restores(needs),
    values: () => ({ resources: guaranteed("100m", "128Mi") }),
  }),
  "cert-manager": operator({
    id: "cert-manager",
    definition: "certificates.cert-manager.io",
    namespace: "cert-manager",
    repository: "https://charts.jetstack.io",
    version: "v1.21.1",
    installedFor: "a host, a backup or a restore",
    isNeeded: (needs) => needs.routed.length > 0 || backsUp(needs) || restores(needs),
    hasWebhooks: true,
    oldest: [{ version: "v1.15.0", lack: "crds.enabled and enableGatewayAPI" }],
    values: (version) => ({
      crds: { enabled: true, keep: true },
      // The default, kube-system, is write-protected.
      global: { leaderElection: { namespace: "cert-manager" } },
      config: {
        apiVersion: "controller.config.cert-manager.io/v1alpha1",
        kind: "ControllerConfiguration",
        // The controller stops at a key that it does not know.
        ...(isBefore(version, "v1.21.0") ? { enableGatewayAPI: true } : { gatewayAPI: { enabled: true } }),
      },
      resources: guaranteed("100m", "256Mi"),
      webhook: { resources: guaranteed("100m", "128Mi") },
      cainjector: { resources: guaranteed("100m", "256Mi") },
      // A Helm hook. The dry run of the sample asks the same question.
      startupapicheck: { enabled: false },
    }),
    samples: [{ apiVersion: "cert-manager.io/v1", kind: "ClusterIssuer", spec: { selfSigned: {} } }],
  }),
  "external-dns": operator({
    id: "external-dns",
    namespace: "external-dns",
    repository: "https://kubernetes-sigs.github.io/external-dns/",
    version: "1.21.1",
    installedFor: "a host when `dns` is set",
    isNeeded: ({ routed, environment }) => routed.length > 0 && environment.dns !== undefined,
    oldest: [{ version: "1.14.0", lack: "provider.name" }],
    values: () => ({
      provider: { name: "azure" },
      sources: ["gateway-httproute"],
      policy: "sync",
      triggerLoopOnEvent: true,
      resources: guaranteed("100m", "128Mi"),
    }),
  }),
  "external-secrets": operator({
    id: "external-secrets",
    definition: "externalsecrets.external-secrets.io",
    namespace: "external-secrets",
    repository: "https://charts.external-secrets.io",
    version: "2.9.0",
    installedFor: "a secret with a key from the vault",
    isNeeded: ({ secrets }) => secrets.some(({ vault, namespaces }) => vault && namespaces.length > 0),
    hasWebhooks: true,
    oldest: [{ version: "2.8.0", lack: "creationPolicy CreateOrMerge" }],
    values: () => ({
      // Without its controller a deleted CRD would hang on its objects' finalizers, and be in the way of the next install.
      crds: { annotations: { "helm.sh/resource-policy": "keep" } },
      ...probed("256Mi"),
      webhook: probed("128Mi"),
      certController: probed("256Mi"),
    }),
    samples: [
      {
        apiVersion: "external-secrets.io/v1",
        kind: "SecretStore",
        spec: { provider: { azurekv: { vaultUrl: "https://dry-run.invalid" } } },
        isNamespaced: true,
      },
    ],
    sharesNamespace: true,
  }),
  "argo-cd": operator({
    ...ARGO,
    id: "argo-cd",
    definition: "applications.argoproj.io",
    namespace: CD_NAMESPACE,
    version: "10.1.1",
    values: () => ARGO_CD_VALUES,
    samples: [
      argoSample("AppProject", {}),
      argoSample("Application", { project: ARGO_NAME, destination: { server: IN_CLUSTER } }),
    ],
  }),
  "argo-workflows": operator({
    ...ARGO,
    id: "argo-workflows",
    definition: "workflows.argoproj.io",
    namespace: WORKFLOWS_NAMESPACE,
    version: "1.0.18",
    values: () => ARGO_WORKFLOWS_VALUES,
    samples: [argoSample("WorkflowTemplate", {}), argoSample("Workflow", {})],
  }),
};

export type OperatorChart = keyof typeof OPERATORS;
export const OPERATOR_CHARTS = Object.keys(OPERATORS) as OperatorChart[];

// Not aks-istio-ingress, which is write-protected: cert-manager stalls there without a word.
export const GATEWAY_NAMESPACE = "ingress";
export const DNS_SERVICE_ACCOUNT = { namespace: "external-dns", name: "external-dns" } as const;
