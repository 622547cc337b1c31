import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import type { KubeObject } from "../../lib/clients/kube/contract";
import { DEFAULTS } from "../../lib/model/defaults";
import { MOST_ZONES } from "../../lib/model/pods";
import { Component } from "../terraform/component";
import { type JsonObject, type Transform, transformed } from "../terraform/transform";
import { Manifests } from "./manifests";
import { zoneSpread } from "./pod-parts";
import { metadataOf, podDependencies, type PodProps, podTemplate, serviceAccountOf } from "./pod-template";

export interface ImageAppProps extends PodProps {
  /** Of the container and its Service. A worker with `none` gets no Service. @default 8080 */
  readonly port?: number | "none";
  /** Only the first count, once a HorizontalPodAutoscaler scales the app. @default 2 */
  readonly replicas?: number;
  /** Changes each of its Kubernetes objects in turn. Tell them apart by `kind`. */
  readonly transform?: Transform;
}

function objectsOf(props: ImageAppProps, port?: number): KubeObject[] {
  const { replicas = DEFAULTS.image.replicas, timeoutSeconds } = props;
  const metadata = metadataOf(props);
  const { labels } = metadata;
  const selector = { matchLabels: labels };
  const spread = zoneSpread(labels, replicas > 1 ? MOST_ZONES.app : 1);
  const topologySpreadConstraints = [{ ...spread, matchLabelKeys: ["pod-template-hash"] }];
  const template = podTemplate(props, port, { topologySpreadConstraints });
  // Kubernetes would otherwise give the rollout up after ten minutes, whatever the timeout.
  const progressDeadlineSeconds = timeoutSeconds && timeoutSeconds > 600 ? Math.ceil(timeoutSeconds) : undefined;
  const object = (apiVersion: string, kind: string, spec: object): KubeObject => ({ apiVersion, kind, metadata, spec });
  return [
    serviceAccountOf(props),
    object("apps/v1", "Deployment", { replicas, selector, template, progressDeadlineSeconds }),
    ...(port ? [object("v1", "Service", { selector: labels, ports: [{ port, targetPort: port }] })] : []),
    object("policy/v1", "PodDisruptionBudget", {
      selector,
      maxUnavailable: 1,
      unhealthyPodEvictionPolicy: "AlwaysAllow",
    }),
  ];
}

function identityOf({ apiVersion, kind, metadata }: JsonObject): string {
  return `${apiVersion} ${kind} ${metadata?.namespace}/${metadata?.name}`;
}

/** A container image as a Deployment, Service, disruption budget and service account. */
export class ImageApp extends Component {
  /** Of its Service, if it has one. */
  readonly port?: number;
  readonly healthy: ITerraformDependable;

  constructor(scope: Construct, id: string, props: ImageAppProps) {
    super(scope, id);
    const { port = DEFAULTS.image.port, transform } = props;
    const dependsOn = podDependencies(this, props);
    this.port = port === "none" ? undefined : port;
    const objects = objectsOf(props, this.port).map((object) => transformed(this, object, transform, identityOf));
    // Helm would drop a field that a transform has misspelt, in silence.
    this.healthy = new Manifests(this, "Default", {
      ...props,
      objects,
      dependsOn,
      dryRun: Boolean(transform),
    }).waitUntil();
  }
}
