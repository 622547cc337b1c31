import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { Fn, type ITerraformDependable, TerraformOutput } from "cdktf";
import type { Construct } from "constructs";
import { DataKeeper } from "../constructs/kubernetes/data-keeper";
import { GATEWAY_API, Ingress } from "../constructs/kubernetes/ingress";
import { Namespaces } from "../constructs/kubernetes/namespaces";
import { NapPool } from "../constructs/kubernetes/nap-pool";
import { PolicyGate } from "../constructs/kubernetes/policy-gate";
import type { Secret } from "../constructs/kubernetes/secret";
import { StrictMtls } from "../constructs/kubernetes/strict-mtls";
import type { ClusterAccess, InClusterProps } from "../constructs/kubernetes/wait";
import type { ExternalDns } from "../constructs/operators/external-dns";
import { describeAs } from "../constructs/terraform/describe";
import { requireTestedVersion } from "../constructs/terraform/provider-versions";
import { literal } from "../constructs/terraform/text";
import type { ServerTarget } from "../lib/clients/kube/contract";
import { fitKubelogin } from "../lib/clients/kube/kubelogin";
import { needsOf } from "../lib/model/cluster-needs";
import { CLUSTER_OUTPUT } from "../lib/model/marks";
import { istioRevisionOf, type Model, named } from "../lib/model/model";
import { clusterId } from "../lib/model/names";
import { GATEWAY_NAMESPACE } from "../lib/model/operators";
import { SECRETS_HOME } from "../lib/model/secrets";
import { TENANT_HOME, tenantOf } from "../lib/model/tenancy";
import { VERSIONS } from "../lib/model/versions";
import { sortedEntries } from "../lib/records";
import type { ClaimTask } from "../lib/runtime/contract";
import type { GateSubject } from "../lib/runtime/gate/contract";
import { addDatabases } from "./databases";
import { addApps } from "./delivery/apps";
import { type DeliveredApp, holdBack } from "./delivery/delivery";
import { LayerStack } from "./layer-stack";
import { findCluster } from "./lookups";
import { addOperators, type Operators } from "./operators";
import { addSecrets } from "./secrets";

const PROBE = { tcpSocket: { port: 5432 } };
/** What the gate asks about where no exemption is to come, and so none can be waited for. */
const WITH_PROBES: GateSubject = {
  image: VERSIONS.postgresImage,
  labels: { "sidecar.istio.io/inject": "false" },
  container: { livenessProbe: PROBE, readinessProbe: PROBE },
};

function gatewayApiFor(model: Model): ClaimTask["requires"] {
  const need = needsOf(model).find(({ id }) => id === "gateway-api");
  return need && { apiVersion: GATEWAY_API, lack: `${model.names.cluster} ${need.lack("")}`, fix: need.fix("") };
}

/** Everything inside the cluster: access, then namespaces, then the gate, then all the rest. */
export class SoftwareStack extends LayerStack {
  readonly cluster: ClusterAccess;
  readonly gate: PolicyGate;
  /** For an `ImageApp` of your own that has `volumes`. */
  readonly keeper: DataKeeper;
  private readonly pools: ReadonlyMap<string, NapPool>;
  private readonly secrets: ReadonlyMap<string, Secret>;
  private readonly apps: ReadonlyMap<string, DeliveredApp>;
  private readonly workloads: ReadonlyMap<string, { readonly healthy: ITerraformDependable }>;

  constructor(scope: Construct, model: Model) {
    super(scope, model, "software");
    const { environment } = model;
    const { safeguards, gate } = environment;
    const tenant = tenantOf(environment);
    const found = findCluster(this, model);
    if (!tenant) for (const each of environment.cluster.istioRevisions.toSorted()) found.requireIstioRevision(each);
    const cluster = found.access(environment.login);
    this.cluster = cluster;
    this.addProviders(cluster);
    new TerraformOutput(this, CLUSTER_OUTPUT, { value: { id: clusterId(environment), issuer: found.oidcIssuer } });

    const { meshed, unmeshed, platform } = model.namespaces;
    const used = [...meshed, ...unmeshed, ...platform];
    // The owner of a cluster also excludes namespaces that are none of ours.
    const excludedNamespaces = safeguards.excludedNamespaces.filter((name) => !tenant || used.includes(name));
    const namespaces = new Namespaces(this, "namespaces", {
      cluster,
      tenant: tenant ? { tenant, requires: gatewayApiFor(model) } : undefined,
      namespaces: Object.fromEntries([
        // The gate can confirm an exclusion only in a namespace that exists.
        ...[...platform, ...unmeshed, ...excludedNamespaces, ...(tenant ? [SECRETS_HOME] : [])].map((name) => [
          name,
          {},
        ]),
        ...meshed.map((name) => [name, { istioRevision: istioRevisionOf(model, name) }]),
      ]),
      accessTimeoutSeconds: gate.accessTimeout,
    });
    const judged = used.filter((name) => !excludedNamespaces.includes(name));
    this.gate = new PolicyGate(this, "gate", {
      cluster,
      namespaces: judged.length > 0 ? judged : [tenant ? TENANT_HOME : "default"],
      subject: tenant && !safeguards.probeExemption && model.databases.length === 0 ? WITH_PROBES : undefined,
      excludedNamespaces,
      timeoutSeconds: gate.timeout,
      accessTimeoutSeconds: gate.accessTimeout,
      settleSeconds: gate.settle,
      triggers: { probeExemption: safeguards.probeExemption },
      dependsOn: [namespaces.created],
    });

    const gated = { cluster, dependsOn: [this.gate.passed] };
    const { maintenance } = environment.cluster;
    const pools = (this.pools = new Map(
      sortedEntries(environment.pools).map(([name, settings]) => {
        const pool = new NapPool(this, `pool-${name}`, { ...settings, ...gated, name, maintenance });
        return [name, describeAs(pool, { kind: "pool", name, path: ["pools", name] })];
      }),
    ));
    const mesh = new StrictMtls(this, "mesh", { ...gated, namespaces: meshed });
    for (const each of [namespaces, mesh]) describeAs(each, { path: ["apps"] });
    const operators = addOperators(this, model, gated);
    const keeper = new DataKeeper(this, "data", { ...gated, pools: [...pools.values()], protect: environment.protect });
    this.keeper = describeAs(keeper, { path: ["databases"] });
    const base = { gated, mesh, pools, operators, keeper, projectDirectory: this.projectDirectory };
    const databases = addDatabases(this, model, base);
    const secrets = (this.secrets = addSecrets(this, model, { gated, operators, databases }));
    const { apps, record } = addApps(this, model, { ...base, databases, secrets });
    this.apps = apps;
    this.delivery = record;
    this.workloads = new Map<string, { healthy: ITerraformDependable }>([...this.apps, ...databases]);
    if (model.routed.length > 0) this.addIngress(gated, operators);
  }

  /** A pool of the environment file. */
  pool(name: string): NapPool {
    return named(this.model, "pool", this.pools, name);
  }

  /** A secret of the environment file, for the `secrets` of an app of your own. */
  secret(name: string): Secret {
    return named(this.model, "secret", this.secrets, name);
  }

  /** What to depend on, to start after an app or a database of the environment file is healthy. */
  healthy(name: string): ITerraformDependable {
    return named(this.model, "app or database", this.workloads, name).healthy;
  }

  /** Holds an app of the environment file back until these are done, such as a construct's `healthy` or `deployed`. */
  startAfter(app: string, ...earlier: ITerraformDependable[]): void {
    holdBack(named(this.model, "app", this.apps, app).construct, earlier);
  }

  private addIngress(gated: InClusterProps, operators: Operators): void {
    const { model } = this;
    const { ingress, dns } = model.environment;
    const sites = model.routed.flatMap(({ name, namespace, route: { port, ...route } }) =>
      port ? { ...route, port, name, namespace, dependsOn: [this.healthy(name)] } : [],
    );
    const externalDns = dns && (operators("external-dns") as ExternalDns);
    const istioRevision = istioRevisionOf(model, GATEWAY_NAMESPACE);
    const props = { ...gated, ...ingress, sites, certManager: operators("cert-manager"), externalDns, istioRevision };
    describeAs(new Ingress(this, "ingress", props), { path: ["ingress"] });
    const urls = sites.flatMap(({ host, paths = [""] }) => paths.map((path) => literal(`https://${host}${path}`)));
    new TerraformOutput(this, "urls", { value: urls.sort() });
  }

  private addProviders({ server: host, certificateAuthorityData, exec: plugin }: ServerTarget): void {
    const connection = { host, clusterCaCertificate: Fn.base64decode(certificateAuthorityData) };
    // A provider's settings are not kept in state, and Terraform cannot read the caller's variables by itself.
    const { apiVersion, command, args, env } = fitKubelogin(plugin);
    // As overrides, since CDKTF would turn the variables' names into snake case.
    const exec = { api_version: apiVersion, command, args, env };
    new KubernetesProvider(this, "kubernetes", connection).addOverride("exec", [exec]);
    new HelmProvider(this, "helm", { kubernetes: connection }).addOverride("kubernetes.exec", exec);
    for (const provider of ["kubernetes", "helm"] as const) requireTestedVersion(this, provider);
  }
}
