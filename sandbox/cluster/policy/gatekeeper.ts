import { setTimeout as sleep } from "node:timers/promises";
import { admissionRule, admissionWebhook, SYSTEM_GROUP, webhookConfiguration } from "../admission";
import type { AdmissionRequest, AdmissionResult } from "../admission";
import { until } from "../api";
import type { ControlPlane } from "../control-plane";
import type { Manifest, Resource, Service } from "../objects";
import { doubtsAbout } from "./doubts";
import { isMutable, mutate } from "./mutators";
import { judge, RULE_NAMES, type Effects, type Workload } from "./rules";
import { generatedPolicy, namespaces, policiesInEffect, UNJUDGED_NAMESPACES } from "./validating-policies";

/** What one replica has loaded. */
export interface Constraints {
  readonly rules: Effects;
  /** @default none */
  readonly excludedNamespaces?: readonly string[];
  /** Who refuses first: the webhook, or ValidatingAdmissionPolicies that Gatekeeper generates. @default "webhook" */
  readonly admission?: "webhook" | "vap";
}

const JUDGED = [
  admissionRule([""], ["pods"], ["CREATE"]),
  admissionRule(["batch"], ["jobs"], ["CREATE"]),
  admissionRule(["apps"], ["deployments", "statefulsets", "daemonsets", "replicasets"]),
  admissionRule(["", "batch", "storage.k8s.io"], ["services", "replicationcontrollers", "cronjobs", "storageclasses"]),
];

/** Gatekeeper as Azure Policy's add-on runs it. It starts with nothing loaded, and fails open. */
export class Gatekeeper {
  /** `down` drops each connection, and `slow` never answers. */
  health: "up" | "down" | "slow" = "up";
  /** How long the webhook takes to judge. The API server opens a further connection only while all others are busy. */
  latencyMs = 0;
  /** Called whenever a user submits a Pod or a workload. */
  onRequest?: () => void;
  private replicas: readonly Constraints[] = [];
  private generated: readonly Manifest[] = [];
  /** The API server's connections, numbered in the order of their first use since the last `load`. */
  private readonly connections = new Map<object, number>();

  private constructor(private readonly plane: ControlPlane) {}

  static async install(plane: ControlPlane): Promise<Gatekeeper> {
    const gatekeeper = new Gatekeeper(plane);
    await gatekeeper.register("Ignore");
    const sample = { apiVersion: "v1", kind: "Service", metadata: { name: "probe", namespace: "default" } };
    await until("Gatekeeper's webhook", async () => {
      await plane.api.dryRun({ ...sample, spec: { clusterIP: "None" } });
      return gatekeeper.connections.size > 0;
    });
    return gatekeeper;
  }

  /** In effect once it resolves. With several replicas, each connection from the API server stays with one of them. */
  async load(first: Constraints, ...others: Constraints[]): Promise<void> {
    const { api } = this.plane;
    const wanted = RULE_NAMES.flatMap((name) => {
      const effect = first.admission === "vap" && first.rules[name];
      return effect ? generatedPolicy(name, effect, first.excludedNamespaces ?? []) : [];
    });
    const stale = this.generated.filter(({ metadata }) => !wanted.some((kept) => kept.metadata.name === metadata.name));
    this.replicas = [first, ...others];
    this.connections.clear();
    await Promise.all([...wanted.map((object) => api.apply(object)), ...stale.map((object) => api.remove(object))]);
    this.generated = wanted;
    if (wanted.length + stale.length > 0) await policiesInEffect(api);
  }

  async setFailurePolicy(failurePolicy: "Ignore" | "Fail"): Promise<void> {
    await this.register(failurePolicy);
    await policiesInEffect(this.plane.api);
  }

  private async register(failurePolicy: string): Promise<void> {
    const mutation = admissionWebhook((request) => this.mutate(request));
    const validation = admissionWebhook((request, { connection }) => this.validate(request, connection));
    const mutating = { name: "mutation.gatekeeper.sh", clientConfig: this.plane.serve("/v1/mutate", mutation) };
    const validating = { name: "validation.gatekeeper.sh", clientConfig: this.plane.serve("/v1/admit", validation) };
    await this.plane.api.apply(configuration("Mutating", mutating, "Ignore"));
    await this.plane.api.apply(configuration("Validating", validating, failurePolicy));
  }

  private async mutate({ object, namespace, userInfo }: AdmissionRequest): Promise<AdmissionResult> {
    const fromUser = !userInfo.groups?.includes(SYSTEM_GROUP);
    if (fromUser && (object.kind === "Pod" || isMutable(object))) this.onRequest?.();
    if (this.health !== "up") return {};
    const effects = effectsIn(namespace, this.replicas[0]);
    const judged = fromUser && Object.keys(effects).length > 0;
    return {
      warnings: judged ? doubtsAbout(object, await this.servicesBeside(object, namespace)) : [],
      spec: isMutable(object) ? mutate(object as Workload, effects) : undefined,
    };
  }

  private async servicesBeside({ kind }: Resource, namespace?: string): Promise<Service[]> {
    return kind === "Service" ? this.plane.api.list<Service>(`/api/v1/namespaces/${namespace}/services`) : [];
  }

  private async validate({ object, namespace }: AdmissionRequest, connection: object): Promise<AdmissionResult> {
    if (this.health === "down") throw new Error("Gatekeeper is down");
    if (this.health === "slow") return new Promise(() => undefined);
    const index = this.connections.get(connection) ?? this.connections.size;
    this.connections.set(connection, index);
    if (this.latencyMs > 0) await sleep(this.latencyMs);
    if (object.metadata.deletionTimestamp) return {};

    // The webhook judges by every rule, also by those of which a policy has been generated.
    const replica = this.replicas[index % this.replicas.length];
    const services = await this.servicesBeside(object, namespace);
    const { deny, warn } = judge(object, effectsIn(namespace, replica), services, replica?.admission === "vap");
    const denial = deny.length ? { code: 403, reason: "Forbidden", message: deny.join("\n") } : undefined;
    return { warnings: warn, denial };
  }
}

function configuration(type: "Mutating" | "Validating", endpoint: object, failurePolicy: string): Manifest {
  const namespaceSelector = namespaces("NotIn", UNJUDGED_NAMESPACES);
  const webhook = { timeoutSeconds: 3, namespaceSelector, ...endpoint, rules: JUDGED, failurePolicy };
  return webhookConfiguration(type, `gatekeeper-${type.toLowerCase()}-webhook-configuration`, [webhook]);
}

function effectsIn(namespace: string | undefined, replica: Constraints | undefined): Effects {
  return !replica || replica.excludedNamespaces?.includes(namespace ?? "") ? {} : replica.rules;
}
