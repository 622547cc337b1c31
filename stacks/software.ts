import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { Fn, type ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import { Namespaces } from "../constructs/kubernetes/namespaces";
import { NapPool } from "../constructs/kubernetes/nap-pool";
import { PolicyGate } from "../constructs/kubernetes/policy-gate";
import { StrictMtls } from "../constructs/kubernetes/strict-mtls";
import type { ClusterAccess } from "../constructs/kubernetes/wait";
import { requireTestedVersion } from "../constructs/terraform/provider-versions";
import { sortedEntries } from "../constructs/terraform/text";
import type { ServerTarget } from "../lib/clients/kube/contract";
import { fitKubelogin } from "../lib/clients/kube/kubelogin";
import type { Environment } from "../lib/model/environment";
import { LayerStack } from "./layer-stack";
import { planNamespaces } from "./namespace-plan";
import { findCluster } from "./needs";
import { Workloads } from "./workloads";

/** Everything inside the cluster: access, then namespaces, then the gate, then all the rest. */
export class SoftwareStack extends LayerStack {
  readonly cluster: ClusterAccess;
  readonly gate: PolicyGate;
  private readonly workloads: Workloads;

  constructor(scope: Construct, environment: Environment) {
    super(scope, environment, "software");
    const { safeguards, gate } = environment;
    const { excludedNamespaces } = safeguards;
    const found = findCluster(this, environment);
    for (const revision of environment.cluster.istioRevisions.toSorted()) found.requireIstioRevision(revision);
    const cluster = found.access(environment.login);
    this.cluster = cluster;
    this.addProviders(cluster);

    const { meshed, platform } = planNamespaces(environment);
    const namespaces = new Namespaces(this, "namespaces", {
      cluster,
      namespaces: Object.fromEntries([
        // The gate can confirm an exclusion only in a namespace that exists.
        ...[...platform, ...excludedNamespaces].map((name) => [name, {}]),
        ...Object.entries(meshed).map(([name, istioRevision]) => [name, { istioRevision }]),
      ]),
      accessTimeoutSeconds: gate.accessTimeout,
    });
    const judged = [...Object.keys(meshed), ...platform].filter((name) => !excludedNamespaces.includes(name));
    this.gate = new PolicyGate(this, "gate", {
      cluster,
      namespaces: judged.length > 0 ? judged : ["default"],
      excludedNamespaces,
      timeoutSeconds: gate.timeout,
      accessTimeoutSeconds: gate.accessTimeout,
      settleSeconds: gate.settle,
      triggers: { probeExemption: safeguards.probeExemption },
      dependsOn: [namespaces.created],
    });

    const gated = { cluster, dependsOn: [this.gate.passed] };
    const { maintenance } = environment.cluster;
    const pools = sortedEntries(environment.pools).map(
      ([name, pool]) => new NapPool(this, `pool-${name}`, { ...pool, ...gated, name, maintenance }),
    );
    const mesh = new StrictMtls(this, "mesh", { ...gated, namespaces: Object.keys(meshed) });
    this.workloads = new Workloads(this, environment, { gated, pools, mesh, projectDirectory: this.projectDirectory });
  }

  /** A pool of the environment file. */
  pool(name: string): NapPool {
    return this.workloads.pool(name);
  }

  /** What to depend on, to start after an app or a database of the environment file is healthy. */
  healthy(name: string): ITerraformDependable {
    return this.workloads.healthy(name);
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
