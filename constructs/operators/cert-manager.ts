import type { ITerraformDependable } from "cdktf";
import { Construct } from "constructs";
import { isBefore, VERSIONS } from "../../lib/model/versions";
import { guaranteed } from "../kubernetes/pod-parts";
import { DEFAULT_TIMEOUT_SECONDS } from "../kubernetes/release";
import { operatorChart, type OperatorProps } from "./operator";

/** cert-manager, with Gateway API support. It is healthy once its webhook answers. */
export class CertManager extends Construct {
  /** Must exist, outside the mesh. */
  static readonly namespace = "cert-manager";
  readonly healthy: ITerraformDependable;

  constructor(scope: Construct, id: string, props: OperatorProps) {
    super(scope, id);
    const { namespace } = CertManager;
    const version = props.chart?.version ?? VERSIONS.charts["cert-manager"].version;
    const chart = operatorChart(this, "cert-manager", namespace, props, {
      crds: { enabled: true, keep: true },
      // The default, kube-system, is write-protected.
      global: { leaderElection: { namespace } },
      config: {
        apiVersion: "controller.config.cert-manager.io/v1alpha1",
        kind: "ControllerConfiguration",
        // The controller stops at a key that it does not know.
        ...(isBefore(version, "v1.21.0") ? { enableGatewayAPI: true } : { gatewayAPI: { enabled: true } }),
      },
      resources: guaranteed("100m", "256Mi"),
      webhook: { resources: guaranteed("100m", "128Mi") },
      cainjector: { resources: guaranteed("100m", "256Mi") },
      // A Helm hook. The dry run below asks the same question.
      startupapicheck: { enabled: false },
    });
    const sample = {
      apiVersion: "cert-manager.io/v1",
      kind: "ClusterIssuer",
      metadata: { name: "drydock-dry-run" },
      spec: { selfSigned: {} },
    };
    this.healthy = chart.waitUntil({
      kind: "all",
      tasks: [
        chart.workloadsHealthy(),
        { kind: "admission", objects: [sample], timeoutSeconds: DEFAULT_TIMEOUT_SECONDS },
      ],
    });
  }
}
