import { join } from "node:path";
import type { Fault } from "../faults/catalogue";
import type { SandboxOptions } from "../options";
import { type AddOn, installAddOns, USUAL_ADD_ONS } from "./add-ons";
import { until } from "./api";
import { type Azure, NO_AZURE } from "./azure";
import { installBuiltIns } from "./built-ins";
import { ControlPlane, type ControlPlaneOptions } from "./control-plane";
import { observeInstalls, stallInstalls } from "./helm-installs";
import { runDiskDriver } from "./nodes/disks";
import { runKarpenter } from "./nodes/karpenter";
import { runKubelet } from "./nodes/kubelet";
import { Processes } from "./nodes/processes";
import type { Manifest, Resource } from "./objects";
import { runArgoCd } from "./operators/argo-cd/operator";
import type { Reach } from "./operators/argo-cd/repo-server";
import { runArgoWorkflows } from "./operators/argo-workflows/controller";
import { execute, isStep } from "./operators/argo-workflows/executor";
import { Archives } from "./operators/cnpg/barman";
import { runCloudNativePg } from "./operators/cnpg/operator";
import { POD_ROLE } from "./operators/cnpg/types";
import { CNPG_REVIEWERS } from "./operators/cnpg/webhooks";
import { runElastic } from "./operators/elastic";
import { runExternalSecrets } from "./operators/external-secrets/operator";
import { EXTERNAL_SECRETS_REVIEWERS } from "./operators/external-secrets/webhooks";
import { runCertManager, runGatewayController } from "./operators/ingress";
import { runServiceWebhooks } from "./operators/service-webhooks";
import { PolicyAddOn, type Policy } from "./policy/add-on";
import { Gatekeeper } from "./policy/gatekeeper";
import { managedPolicies } from "./policy/validating-policies";
import { World } from "./world";

export interface ClusterOptions extends ControlPlaneOptions, Pick<SandboxOptions, "probes" | "admission" | "crds"> {
  /** The Azure region, which names the zones. */
  readonly location: string;
  /** What its Azure resource turns on. @default the mesh, the Gateway API and managed Prometheus */
  readonly addOns?: readonly AddOn[];
  /** From an app's start until it is ready. @default 0.3 */
  readonly appReadySeconds?: number;
  /** From `setAdmins` until it holds. @default 2 */
  readonly accessDelaySeconds?: number;
  /** From the first request after `setPolicy` until it holds. @default 3 */
  readonly policyDelaySeconds?: number;
  /** What backup storage holds. @default nothing */
  readonly archives?: Archives;
  /** Its registries, identities and vaults. @default none */
  readonly azure?: Azure;
  /** Where Argo CD reads a Git repository from. @default it can read none */
  readonly reach?: Reach;
  /** Called once for each Helm release, while its install is pending. The install waits for it. */
  readonly onHelmInstall?: (release: string) => Promise<void>;
  /** Told of each object that Helm creates. */
  readonly onObject?: (object: Resource) => void;
}

const SLOW_ACCESS_SECONDS = 30;

/** One AKS Automatic cluster on loopback: a real control plane, and stand-ins for all that needs a node or Azure. */
export class Cluster {
  readonly server: string;
  readonly certificateAuthorityData: string;
  private readonly stopping = new AbortController();
  private readonly faults = new Set<Fault>();
  private readonly addOn: PolicyAddOn;
  private readonly grants = new Map<string, NodeJS.Timeout>();
  private readonly admins = new Set<string>();
  private installing = Promise.resolve();
  private restarting?: Promise<void>;
  private wakeKubelet?: () => void;

  private constructor(
    private readonly options: ClusterOptions,
    private readonly plane: ControlPlane,
    private readonly addOns: Set<AddOn>,
    gatekeeper: Gatekeeper,
  ) {
    this.server = plane.server;
    this.certificateAuthorityData = plane.certificateAuthorityData;
    let excluded = "";
    this.addOn = new PolicyAddOn({
      probes: options.probes ?? "deny",
      delaySeconds: options.policyDelaySeconds ?? 3,
      signal: this.stopping.signal,
      load: async (rules, excludedNamespaces) => {
        if (excluded !== excludedNamespaces.join()) {
          await Promise.all(managedPolicies(excludedNamespaces).map((policy) => plane.api.apply(policy)));
          excluded = excludedNamespaces.join();
        }
        await gatekeeper.load({ rules, excludedNamespaces, admission: options.admission });
      },
    });
    gatekeeper.onRequest = () => this.addOn.scheduleSync();
  }

  static async start(options: ClusterOptions): Promise<Cluster> {
    const plane = await ControlPlane.start(options);
    try {
      const { addOns = USUAL_ADD_ONS, crds } = options;
      const [gatekeeper] = await Promise.all([
        Gatekeeper.install(plane),
        installBuiltIns(plane.api, crds),
        installAddOns(plane.api, addOns, crds),
      ]);
      const cluster = new Cluster(options, plane, new Set(addOns), gatekeeper);
      await observeInstalls(plane, (release) => cluster.onInstall(release), options.onObject);
      cluster.runStandIns();
      return cluster;
    } catch (error) {
      await plane.stop();
      throw error;
    }
  }

  /** Who holds the Cluster Admin role in Azure. A new holder is let in after a delay; a former one is refused at once. */
  setAdmins(users: readonly string[]): void {
    for (const [user, timer] of this.grants) {
      if (users.includes(user)) continue;
      clearTimeout(timer);
      this.grants.delete(user);
      this.admins.delete(user);
    }
    this.plane.setAdmins([...this.admins]);
    const extraSeconds = this.faults.has("slow-role-propagation") ? SLOW_ACCESS_SECONDS : 0;
    const seconds = (this.options.accessDelaySeconds ?? 2) + extraSeconds;
    for (const user of users.filter((name) => !this.grants.has(name))) {
      this.grants.set(user, setTimeout(() => this.plane.setAdmins([...this.admins.add(user)]), seconds * 1000).unref());
    }
  }

  /** Installs the add-ons that are new. One that is turned off leaves its kinds behind. */
  enable(addOns: readonly AddOn[]): Promise<void> {
    if (addOns.every((addOn) => this.addOns.has(addOn))) return this.installing;
    for (const addOn of addOns) this.addOns.add(addOn);
    return (this.installing = installAddOns(this.plane.api, [...this.addOns], this.options.crds));
  }

  /** Creates objects, and resolves once the admins and the policy that were set have taken effect. */
  async settle(objects: readonly Manifest[]): Promise<void> {
    for (const object of objects) await this.plane.api.apply(object);
    await until("its admins and its policy", async () => this.admins.size === this.grants.size && this.addOn.isSynced);
  }

  setPolicy(policy: Policy): void {
    this.addOn.set(policy);
  }

  async arm(fault: Fault): Promise<void> {
    this.faults.add(fault);
    if (fault === "helm-timeout") await stallInstalls(this.plane, () => this.faults.delete(fault));
  }

  disarm(fault: Fault): void {
    this.faults.delete(fault);
    this.wakeKubelet?.();
  }

  /** Kills the API server, and resolves when it serves again. */
  restartApiServer(): Promise<void> {
    return (this.restarting ??= this.plane
      .stopApiServer()
      .then(() => this.plane.startApiServer())
      .finally(() => (this.restarting = undefined)));
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.plane.stop();
  }

  private async onInstall(release: string): Promise<void> {
    await this.options.onHelmInstall?.(release);
    if (this.faults.delete("api-server-restart")) await this.restartApiServer();
  }

  private runStandIns(): void {
    const { directory, location, appReadySeconds, azure = NO_AZURE } = this.options;
    const world = new World(this.plane.api, join(directory, "stand-ins.log"), this.stopping.signal);
    runKarpenter(world, location);
    runDiskDriver(world, location);
    runServiceWebhooks(world, this.plane.egress, new Map([...CNPG_REVIEWERS, ...EXTERNAL_SECRETS_REVIEWERS]));
    runCloudNativePg(world, this.options.archives ?? new Archives());
    runCertManager(world);
    runExternalSecrets(world, azure);
    runElastic(world);
    runArgoCd(world, this.options, this.stopping.signal);
    runGatewayController(world);
    const steps = new Processes(isStep, (pod, stop) => execute(world.api, pod, stop), this.stopping.signal);
    runArgoWorkflows(world, (pod) => steps.terminate(pod));
    this.wakeKubelet = runKubelet(world, {
      processes: steps,
      appReadySeconds,
      mayPull: azure.mayPull,
      failsProbe: (pod) => this.faults.has("database-never-ready") && pod.metadata.labels?.[POD_ROLE] === "instance",
    });
  }
}
