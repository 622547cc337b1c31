import { mkdtempSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { signIn } from "./arm/federation";
import { CLUSTER } from "./arm/ids";
import { ArmError, textField, type Json } from "./arm/protocol";
import { mayPull } from "./arm/registries";
import type { ArmResource, Store } from "./arm/store";
import { clusterAdmins } from "./arm/types/authorization";
import type { Vaults } from "./arm/vaults";
import { addOnsOf } from "./cluster/add-ons";
import type { Azure } from "./cluster/azure";
import { Cluster, type ClusterOptions } from "./cluster/cluster";
import type { Manifest } from "./cluster/objects";
import { Archives } from "./cluster/operators/cnpg/barman";
import type { ArmedFaults, Fault } from "./faults/catalogue";
import { kubeconfigOf, type KubeContext } from "./kubeconfig";
import { policyOf } from "./safeguards";

const IN_CLUSTER: Fault[] = ["helm-timeout", "api-server-restart", "database-never-ready", "slow-role-propagation"];

interface ClustersOptions extends Omit<ClusterOptions, "location" | "addOns" | "archives" | "azure"> {
  /** Where kubectl is sent while there is no cluster, since it would otherwise try port 8080. */
  readonly noCluster: string;
  readonly earlierBackups?: boolean;
  readonly vaults: Vaults;
}

/** Keeps one control plane running for each cluster resource, with the access and policy that Azure gives it. */
export class Clusters {
  /** By `resourceUID`, which tells a cluster from an earlier one of the same name. */
  private readonly running = new Map<string, { readonly id: string; readonly name: string; cluster: Cluster }>();
  private readonly archives: Archives;
  private queue: Promise<unknown> = Promise.resolve();
  private stopped = false;
  // Exemptions expire, and a late assignment appears, with no write.
  private readonly timer = setInterval(() => this.propagate(), 1000).unref();

  constructor(
    private readonly store: Store,
    private readonly faults: ArmedFaults,
    private readonly options: ClustersOptions,
  ) {
    this.archives = new Archives((folder) => !this.hasResource(storageOf(folder).account), options.earlierBackups);
    this.writeKubeconfig();
  }

  /** Resolves once what runs is what the store holds. */
  async sync(): Promise<void> {
    const wanted = this.wanted();
    if (wanted.length !== this.running.size || wanted.some((resource) => !this.running.has(uidOf(resource)))) {
      const done = this.queue.then(() => this.startAndStop());
      this.queue = done.catch(() => undefined);
      await done;
    }
    this.propagate();
    await Promise.all(
      [...this.running.values()].map(({ id, cluster }) => cluster.enable(addOnsOf(this.store.get(id)))),
    );
    this.archives.emptyWhere((folder) => !this.hasResource(storageOf(folder).container));
  }

  /** Starts a cluster that has long been there: it holds these objects, and its admins and its policy already count. */
  async startInUse(resource: ArmResource, objects: readonly Manifest[]): Promise<void> {
    await this.sync();
    await this.running.get(uidOf(resource))?.cluster.settle(objects);
  }

  /** Passes on the faults that happen inside a cluster, and withdraws one that has been cleared. */
  async forwardFaults(cleared?: Fault): Promise<void> {
    for (const { cluster } of [...this.running.values()].reverse()) {
      for (const fault of IN_CLUSTER) {
        if (fault === cleared) cluster.disarm(fault);
        else if (this.faults.take(fault)) await cluster.arm(fault);
      }
    }
  }

  kubeconfig(resource: ArmResource): Json | undefined {
    const found = this.running.get(uidOf(resource));
    return found && kubeconfigOf([contextOf(found)]);
  }

  async stop(): Promise<void> {
    this.stopped = true;
    clearInterval(this.timer);
    await this.queue;
    await this.startAndStop();
  }

  private wanted(): ArmResource[] {
    return this.stopped ? [] : this.store.list(CLUSTER);
  }

  private async startAndStop(): Promise<void> {
    const uids = this.wanted().map(uidOf);
    const gone = [...this.running].filter(([uid]) => !uids.includes(uid));
    for (const [uid] of gone) this.running.delete(uid);
    await Promise.all(gone.map(([, { cluster }]) => cluster.stop()));
    try {
      for (const resource of this.wanted()) if (!this.running.has(uidOf(resource))) await this.start(resource);
    } finally {
      if (!this.stopped) this.writeKubeconfig();
    }
  }

  private async start(resource: ArmResource): Promise<void> {
    const { id, name } = resource;
    const directory = mkdtempSync(join(this.options.directory, `${name}-`));
    try {
      const location = textField(resource, "location");
      const tenantId = textField(resource, "properties.aadProfile.tenantID");
      const { options, archives } = this;
      const cluster = await Cluster.start({
        ...options,
        directory,
        location,
        tenantId,
        archives,
        addOns: addOnsOf(resource),
        azure: this.azureFor(id),
      });
      this.running.set(uidOf(resource), { id, name, cluster });
    } catch (error) {
      this.store.delete(id);
      throw new ArmError(400, "SandboxFailure", `The control plane did not start: ${(error as Error).message}`);
    }
    await this.forwardFaults();
  }

  private azureFor(cluster: string): Azure {
    return {
      mayPull: (registry) => mayPull(this.store, cluster, registry),
      signIn: (assertion) => signIn(this.store, cluster, assertion),
      readSecret: (...request) => this.options.vaults.read(...request),
    };
  }

  private propagate(): void {
    for (const { id, cluster } of this.running.values()) {
      cluster.setAdmins(clusterAdmins(this.store, id));
      cluster.setPolicy(policyOf(this.store, id));
    }
  }

  private hasResource(idEnding: string): boolean {
    return this.store.list().some(({ id }) => id.toLowerCase().endsWith(idEnding.toLowerCase()));
  }

  private writeKubeconfig(): void {
    const { directory, noCluster } = this.options;
    const contexts = [...this.running.values()].map(contextOf);
    const config = kubeconfigOf(contexts.length > 0 ? contexts : [{ name: "no-cluster", server: noCluster }]);
    writeFileSync(join(directory, "kubeconfig.new"), JSON.stringify(config), { mode: 0o600 });
    renameSync(join(directory, "kubeconfig.new"), join(directory, "kubeconfig"));
  }
}

/** How the ids of an archive's storage account and container end. */
function storageOf(folder: string): { account: string; container: string } {
  const [, name, container] = /\/\/([^.]+)[^/]*\/([^/]+)/.exec(folder) ?? [];
  const account = `/storageAccounts/${name}`;
  return { account, container: `${account}/blobServices/default/containers/${container}` };
}

function uidOf(resource: ArmResource): string {
  return textField(resource, "properties.resourceUID");
}

function contextOf({ name, cluster }: { name: string; cluster: Cluster }): KubeContext {
  return { name, server: cluster.server, certificateAuthorityData: cluster.certificateAuthorityData };
}
